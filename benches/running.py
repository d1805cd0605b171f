"""What the benchmark scripts share: running pgda, and reading and writing records."""

import gzip
import json
import os
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PGDA = os.environ.get("PGDA", str(ROOT / "target/release/pgda"))

Record = dict[str, Any]


def pgda(*arguments: object) -> str:
    """The output of a command that must succeed."""
    done = subprocess.run([PGDA, *map(str, arguments)], capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout


def lines(text: str) -> list[Record]:
    return [json.loads(line) for line in text.splitlines()]


def read(path: Path) -> list[Record]:
    """JSON lines, or a gzipped JSON array."""
    records: list[Record] = (
        json.loads(gzip.decompress(path.read_bytes())) if path.suffix == ".gz" else lines(path.read_text())
    )
    return records


def write(path: Path, records: list[Record]) -> Path:
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def show(**figures: object) -> None:
    print(
        json.dumps({name: round(value, 4) if isinstance(value, float) else value for name, value in figures.items()}),
        flush=True,
    )
