"""The embedded writer and llama-server in turn, with the same model at 8 bits and the same prompts.

writer_vs_llama.py GRAPH TRAIN [SLOTS...]

Both answer ARPE's requests. Each server is timed on a second run, so that its slots hold the shared prompt already.
The embedded writer's time includes loading the model and reading that prompt; the server's includes neither.
Put a llama-server that was built for this CPU on the PATH: conda-forge's uses only SSE3, and is several times slower.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from running import ROOT, pgda, show

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
REQUESTS = 96


def questions_a_second(graph: str, train: str, requests: int, *options: object) -> float:
    with tempfile.TemporaryDirectory() as folder:
        out, report = Path(folder, "records.jsonl"), Path(folder, "report.json")
        amount = ["--recipe", "paper", "--set", f"augment.arpe.max_requests={requests}"]
        amount += ["--set", "augment.arpe.patterns=40"]
        start = time.perf_counter()
        pgda("augment", "arpe", "--graph", graph, "--train", train, "--out", out, "--report", report, *amount, *options)
        return float(json.loads(report.read_text())["written"] / (time.perf_counter() - start))


def server_side(graph: str, train: str, slots: int) -> float:
    script, threads = str(ROOT / "scripts/llama-server"), str(os.cpu_count())
    start = [script, "start", MODEL, "--parallel", str(slots), "--ctx-size", str(512 * slots), "--threads", threads]
    address = subprocess.check_output(start, text=True).strip().split("=")[1]
    try:
        options = ["--writer", address, "--writer-concurrency", slots]
        questions_a_second(graph, train, slots, *options, "--seed", 1)
        return questions_a_second(graph, train, REQUESTS, *options)
    finally:
        subprocess.run([script, "stop"], check=True)


def main(graph: str, train: str, *slots: str) -> None:
    ours = questions_a_second(graph, train, REQUESTS, "--writer", MODEL)
    for count in map(int, slots or ["8", "16", "32"]):
        theirs = server_side(graph, train, count)
        show(slots=count, embedded=ours, llama_server=theirs, ratio=ours / theirs)


if __name__ == "__main__":
    main(*sys.argv[1:])
