"""`pgda train` and PyTorch with PEFT, in turn on the same machine.

same-work RECORDS [--model M] [--steps N] [--device cuda]  examples a second, peak memory and held-out loss
same-result RECORDS --graph G [--epochs N]                 the time to the peer's best held-out exact match
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from running import PGDA, Record, lines, pgda, show, write

HELD_OUT = 96
# On a GPU, loading and the first calls of its libraries would outweigh a short run.
UNTIMED_GPU_STEPS = 5


def start(out: Path, *options: object) -> subprocess.Popen[bytes]:
    return subprocess.Popen([PGDA, "train", "--out", str(out), *map(str, options)], stderr=subprocess.DEVNULL)


def follow(out: Path) -> Iterator[tuple[float, Record]]:
    """Each step as it is logged, with the seconds since the log was opened, which is before the model loads."""
    deadline = time.perf_counter() + 120
    while not (out / "loss.jsonl").exists():
        if time.perf_counter() > deadline:
            raise SystemExit("pgda train did not start")
        time.sleep(0.02)
    began = time.perf_counter()
    with (out / "loss.jsonl").open() as log:
        while True:
            is_over = (out / "answerer.json").exists()
            if line := log.readline():
                yield time.perf_counter() - began, json.loads(line)
            elif is_over:
                return
            else:
                time.sleep(0.005)


def peak_megabytes(process: subprocess.Popen[bytes]) -> float:
    return os.wait4(process.pid, 0)[2].ru_maxrss / 1024


@contextmanager
def gpu_megabytes(device: str) -> Iterator[list[float]]:
    """Filled at the end with samples of the memory in use on the GPU, which nothing else may use."""
    samples: list[float] = []
    if device == "cpu":
        yield samples
        return
    query = "nvidia-smi --id=0 --query-gpu=memory.used --format=csv,noheader,nounits --loop-ms=100"
    with subprocess.Popen(query.split(), stdout=subprocess.PIPE) as watcher:
        try:
            yield samples
        finally:
            watcher.terminate()
        samples += map(float, watcher.communicate()[0].split())


def peer(out: Path, *settings: object) -> tuple[list[Record], float]:
    """The peer's epochs on the texts that pgda made, and its peak memory."""
    command = [
        sys.executable,
        Path(__file__).with_name("peft_side.py"),
        next(out.glob("train-*/examples.json")),
        *settings,
    ]
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE)
    assert process.stdout
    return lines(process.stdout.read().decode()), peak_megabytes(process)


def same_work(folder: Path, records: Path, model: str, steps: int, device: str) -> None:
    batch, rate, untimed = 16, 5e-4, 0 if device == "cpu" else UNTIMED_GPU_STEPS
    sound = [record for record in lines(pgda("convert", records)) if "error" not in record]
    steps = min(steps, (len(sound) - HELD_OUT) // batch)
    if steps < untimed + 2:
        raise SystemExit(f"{records} has too few records with a form: {(untimed + 2) * batch + HELD_OUT} are needed")
    sample = write(folder / "sample.jsonl", random.Random(0).sample(sound, steps * batch + HELD_OUT))
    options = f"--recipe paper --rank 16 --modules all-linear --dropout 0 --template none --epochs 1 --batch {batch}"
    options += f" --lr {rate} --warmup 0.05 --schedule linear --holdout {HELD_OUT / (steps * batch + HELD_OUT)}"
    with gpu_megabytes(device) as samples:
        process = start(folder / "out", "--train", sample, "--model", model, "--device", device, *options.split())
        log = list(follow(folder / "out"))
        memory = peak_megabytes(process)
    # The last step's line comes only after the held-out examples are scored.
    seconds = log[-2][0] - (log[untimed - 1][0] if untimed else 0)
    speed, loss = (steps - 1 - untimed) * batch / seconds, log[-1][1]["held_out"]["loss"]

    with gpu_megabytes(device) as their_samples:
        [theirs], their_memory = peer(folder / "out", model, 1, batch, rate, device, untimed)
    memory, their_memory = max(samples, default=memory), max(their_samples, default=their_memory)
    their_speed, work = (steps - untimed) * batch / theirs["seconds"], theirs["gflop"] / (steps * batch)
    show(side="pgda", examples_a_second=speed, megabytes=memory, held_out_loss=loss, gflops=speed * work)
    show(
        side="peft",
        examples_a_second=their_speed,
        megabytes=their_memory,
        held_out_loss=theirs["loss"],
        bf16=theirs["bf16"],
    )
    show(speed_ratio=speed / their_speed, memory_ratio=memory / their_memory, loss_ratio=loss / theirs["loss"])
    if device == "cpu":
        show(f32_limit=theirs["limit"], share_of_f32_limit=speed * work / theirs["limit"])


def same_result(folder: Path, records: Path, graph: Path, model: str, epochs: int) -> None:
    # The same seed and share hold out the same questions under both recipes.
    options = ["--train", records, "--graph", graph, "--model", model, "--holdout", 0.2, "--patience", 100]
    process = start(folder / "texts", *options, "--recipe", "paper")
    next(follow(folder / "texts"))
    process.kill()
    theirs, _ = peer(folder / "texts", model, epochs, 8, 1e-3, "cpu", 0)
    best = max(theirs, key=lambda epoch: epoch["exact_match"])
    show(
        side="peft",
        exact_match=best["exact_match"],
        seconds=best["seconds"],
        by_epoch=[round(e["exact_match"], 3) for e in theirs],
    )

    began, process = time.perf_counter(), start(folder / "out", *options)
    for _, step in follow(folder / "out"):
        exact_match, seconds = step.get("held_out", {}).get("exact_match"), time.perf_counter() - began
        if exact_match is not None:
            show(side="pgda", exact_match=exact_match, seconds=seconds)
            if exact_match >= best["exact_match"] - 1e-6:
                show(time_ratio=best["seconds"] / seconds)
                break
    process.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["same-work", "same-result"])
    parser.add_argument("records", type=Path)
    parser.add_argument("--graph", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--epochs", type=int, default=6)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if given.measure == "same-work":
            same_work(Path(folder), given.records, given.model, given.steps, given.device)
        else:
            same_result(Path(folder), given.records, given.graph, given.model, given.epochs)


if __name__ == "__main__":
    main()
