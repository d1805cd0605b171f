"""How often an answerer declines what it should, what that costs, and what typos cost.

declining.py DIR GRAPH TEST [--misses]

Entities, facts and a relation are really taken out of the graph, and the same adapter is built on what is left.
"""

import gzip
import json
import random
import re
import string
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from pyoxigraph import NamedNode, Quad, RdfFormat, parse, serialize
from running import Record, lines, pgda, read, show, write

OWN = json.loads(Path(__file__).with_name("unanswerable.json").read_text())
FIRST_HOP = re.compile(r"\(JOIN (?:\(R ([^ ()]+)\)|([^ ()]+)) ([^ ()]+)\)")
MOST = 80


def local(term: object) -> str:
    return re.split("[/#]", term.value)[-1] if isinstance(term, NamedNode) else str(term)


def mistype(name: str, rng: random.Random) -> str:
    """One letter dropped, added, changed, or swapped with the next."""
    at = rng.choice([at for at in range(len(name) - 1) if name[at].isalpha()] or [0])
    letter = rng.choice(string.ascii_lowercase.replace(name[at], ""))
    return (
        name[:at]
        + rng.choice([name[at + 1], letter + name[at : at + 2], letter + name[at + 1], name[at + 1] + name[at]])
        + name[at + 2 :]
    )


class Bench:
    def __init__(self, answerer: Path, graph: Path, test: Path, folder: Path) -> None:
        self.answerer, self.folder, self.records, self.rng = answerer, folder, read(test), random.Random(0)
        data = graph.read_bytes()
        self.triples = list(parse(gzip.decompress(data) if graph.suffix == ".gz" else data, RdfFormat.TURTLE))
        self.named = [
            record
            for record in self.records
            if len(record["entities"]) == 1
            and self.label(record) in record["question"].lower()
            and FIRST_HOP.search(record["sexpr"])
        ]

    @staticmethod
    def label(record: Record) -> str:
        return str(next(iter(record["entities"].values()))).lower()

    def evaluate(
        self, records: list[Record], *options: str, answerer: Path | None = None
    ) -> tuple[Record, list[Record]]:
        numbered = [{"answers": [], **record, "id": str(number)} for number, record in enumerate(records)]
        test, out = write(self.folder / "test.jsonl", numbered), self.folder / "out.jsonl"
        return lines(pgda("eval", answerer or self.answerer, "--test", test, "--out", out, "--json", *options))[
            0
        ], read(out)

    def declined(self, kind: str, questions: list[str], answerer: Path | None = None) -> None:
        _, replies = self.evaluate([{"question": question} for question in questions], answerer=answerer)
        statuses = Counter(reply["status"] for reply in replies)
        show(
            kind=kind, questions=len(replies), declined=1 - statuses["answered"] / len(replies), statuses=dict(statuses)
        )
        self.tell([reply for reply in replies if reply["status"] == "answered"])

    def tell(self, misses: list[Record]) -> None:
        for reply in misses if "--misses" in sys.argv else []:
            print("   ", reply["status"], reply["question"], [(text, round(p, 4)) for text, p in reply["beams"][:3]])

    def without(self, is_removed: Callable[[Quad], bool]) -> Path:
        serialize(
            (triple for triple in self.triples if not is_removed(triple)), self.folder / "less.nt", RdfFormat.N_TRIPLES
        )
        pgda("build", "--graph", self.folder / "less.nt", "--adapter", self.answerer, "--out", self.folder / "less")
        return self.folder / "less"

    def about_some_entities(self) -> list[Record]:
        """The questions on a third of the names, so that most of the graph stays."""
        labels = sorted({self.label(record) for record in self.named})
        chosen = set(self.rng.sample(labels, min(MOST, len(labels) // 3)))
        return [record for record in self.named if self.label(record) in chosen]

    def unknown_entities(self) -> None:
        records = self.about_some_entities()
        labels = {self.label(record) for record in records}
        gone = {triple.subject for triple in self.triples if getattr(triple.object, "value", "").lower() in labels}
        less = self.without(lambda triple: triple.subject in gone or triple.object in gone)
        self.declined("unknown entity", [record["question"] for record in records], less)

    def missing_facts(self) -> None:
        """A fact goes with every other triple between the same two nodes, such as its inverse."""
        records = [record for record in self.about_some_entities() if "COUNT" not in record["sexpr"]]
        hops = {(entity, out or back) for record in records for out, back, entity in FIRST_HOP.findall(record["sexpr"])}
        relations, cut = {relation for _, relation in hops}, defaultdict(set)
        for triple in (triple for triple in self.triples if local(triple.predicate) in relations):
            if any((local(end), local(triple.predicate)) in hops for end in (triple.subject, triple.object)):
                cut[triple.subject].add(triple.object)
        less = self.without(
            lambda triple: triple.object in cut.get(triple.subject, ()) or triple.subject in cut.get(triple.object, ())
        )
        self.declined("missing fact", [record["question"] for record in records], less)

    def absent_relations(self) -> None:
        labels = [self.label(record) for record in self.named]
        self.declined(
            "relation never in the graph", [text.replace("X", self.rng.choice(labels)) for text in OWN["relations"] * 3]
        )
        used = Counter(out or back for record in self.named for out, back, _ in FIRST_HOP.findall(record["sexpr"]))
        gone = {relation for relation, _ in used.most_common(8)[1::3]}
        questions = [record["question"] for record in self.named if gone & set(re.split("[ ()]", record["sexpr"]))]
        self.declined(
            "relation taken out", questions[:MOST], self.without(lambda triple: local(triple.predicate) in gone)
        )

    def other_questions(self) -> None:
        self.declined("off topic", OWN["off_topic"])
        sample = [record["question"].rstrip("?") for record in self.rng.sample(self.named, 8)]
        self.declined(
            "table or arithmetic",
            [text.replace("Q", question) for text in OWN["tables_and_arithmetic"] for question in sample],
        )

    def costs(self) -> None:
        report, replies = self.evaluate(self.records)
        # Only a declined question can gain from being answered.
        declined = [
            record for record, reply in zip(self.records, replies, strict=True) if reply["status"] != "answered"
        ]
        gain = self.evaluate(declined, "--always-answer")[0]["f1"] * len(declined) / len(replies) if declined else 0.0
        show(**report, cost_of_declining=gain)
        self.tell([reply for reply in replies if reply["f1"] < 1])

        mistyped = []
        for record in self.records:
            question = record["question"]
            for label in (label for label in record["entities"].values() if len(label) > 1):
                question = re.sub(
                    rf"\b{re.escape(label)}(?!\w)",
                    lambda found: mistype(found[0], self.rng),
                    question,
                    count=1,
                    flags=re.I,
                )
            mistyped.append({**record, "question": question})
        worse, typed_replies = self.evaluate(mistyped)
        changed = sum(a["question"] != b["question"] for a, b in zip(mistyped, self.records, strict=True))
        show(kind="typos", questions_changed=changed, f1=worse["f1"], cost=report["f1"] - worse["f1"])
        self.tell([typed for typed, clean in zip(typed_replies, replies, strict=True) if typed["f1"] < clean["f1"]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), Path(scratch))
        for measure in (
            bench.costs,
            bench.unknown_entities,
            bench.missing_facts,
            bench.absent_relations,
            bench.other_questions,
        ):
            measure()
