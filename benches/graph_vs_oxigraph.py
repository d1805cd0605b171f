"""The store beside Oxigraph: time and memory to build, disk, and time to run forms.

    pip install pyoxigraph
    cargo build --release -p pgda-benches --bin graph_side
    python benches/graph_vs_oxigraph.py WORK --generate 5000000
    python benches/graph_vs_oxigraph.py WORK --graph graph.ttl.gz --records test.jsonl

Oxigraph is compacted before its disk is measured and its queries run; that is not counted in its
build time. Both sides must give the same answers. WORK keeps everything, so --steps can split a run.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import pyoxigraph

SIDE = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parent.parent / "target")) / "release/graph_side"
PASSES = 2
# Oxigraph's first pass stops after this long, and the forms that it reached are compared.
PEER_SECONDS = 20
BULK_LOAD = """
import gzip, sys, pyoxigraph
source, store = sys.argv[1], pyoxigraph.Store(sys.argv[2])
if source.endswith(".gz"):
    store.bulk_load(gzip.open(source).read(), pyoxigraph.RdfFormat.from_extension(source.split(".")[-2]))
else:
    store.bulk_load(path=source)
"""


def side(*arguments: object) -> str:
    return subprocess.run([SIDE, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True).stdout


def measure(command: list[object]) -> tuple[float, float]:
    """A command's seconds, and its peak resident memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def megabytes(path: Path) -> float:
    return sum(file.stat().st_size for file in ([path] if path.is_file() else path.iterdir())) / 1e6


def report(what: str, unit: str, ours: float, theirs: float) -> None:
    print(
        f"{what:<22} pgda {ours:>10.2f} {unit:<3} Oxigraph {theirs:>10.2f} {unit:<3} ratio {theirs / ours:6.1f}",
        flush=True,
    )


def build(graph: Path, store: Path, peer: Path) -> None:
    shutil.rmtree(peer, ignore_errors=True)
    seconds, memory = measure([SIDE, "index", graph, store])
    peer_seconds, peer_memory = measure([sys.executable, "-c", BULK_LOAD, graph, peer])
    report("build", "s", seconds, peer_seconds)
    report("peak memory", "MB", memory, peer_memory)
    report("disk as loaded", "MB", megabytes(store), megabytes(peer))


def compact(store: Path, peer: Path) -> None:
    pyoxigraph.Store(str(peer)).optimize()
    report("disk once compacted", "MB", megabytes(store), megabytes(peer))


def peer_answers(peer: pyoxigraph.Store, sparql: str) -> tuple[float, list[str]]:
    start = time.perf_counter()
    solutions = peer.query(sparql)
    assert isinstance(solutions, pyoxigraph.QuerySolutions)
    terms = [solution[0] for solution in solutions]
    return time.perf_counter() - start, sorted(term.value for term in terms)


def query(store: Path, peer_folder: Path, records: Path) -> None:
    opening, *forms = map(json.loads, side("time", store, records).splitlines())
    peer = pyoxigraph.Store.read_only(str(peer_folder))
    best: list[float] = []
    for form in forms:
        seconds, answers = peer_answers(peer, form["sparql"])
        if answers != sorted(form["answers"]):
            sys.exit(f"the answers differ for\n{form['sparql']}")
        best.append(seconds)
        if sum(best) > PEER_SECONDS:
            break
    for _ in range(PASSES):
        best = [min(seconds, peer_answers(peer, form["sparql"])[0]) for seconds, form in zip(best, forms, strict=False)]
    ours = [form["seconds"] for form in forms[: len(best)]]
    print(f"opened in {opening['open_seconds'] * 1e3:.2f} ms; {len(best)} of {len(forms)} forms, with equal answers")
    report("mean form", "us", statistics.mean(ours) * 1e6, statistics.mean(best) * 1e6)
    report("median form", "us", statistics.median(ours) * 1e6, statistics.median(best) * 1e6)
    ratios = statistics.quantiles((theirs / own for own, theirs in zip(ours, best, strict=True)), n=10)
    print(f"ratio by form: tenth percentile {ratios[0]:.1f}, median {ratios[4]:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path, help="a folder for the graph and both stores")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--generate", type=int, metavar="TRIPLES", help="use a generated graph of this size")
    source.add_argument("--graph", type=Path, help="use this RDF file")
    parser.add_argument("--records", type=Path, help="the forms to run on --graph")
    parser.add_argument("--steps", default="build,compact,query")
    arguments = parser.parse_args()
    if arguments.graph and not arguments.records:
        parser.error("--graph needs --records")

    work, steps = arguments.work, arguments.steps.split(",")
    work.mkdir(parents=True, exist_ok=True)
    graph, store, peer = arguments.graph or work / f"{arguments.generate}.nt", work / "graph.store", work / "oxigraph"
    if arguments.generate and not graph.exists():
        side("generate", arguments.generate, graph)
    if "build" in steps:
        build(graph, store, peer)
    if "compact" in steps:
        compact(store, peer)
    if "query" in steps:
        records = arguments.records or work / "forms.jsonl"
        if arguments.generate:
            records.write_text(side("draw", store))
        query(store, peer, records)


if __name__ == "__main__":
    main()
