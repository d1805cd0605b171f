"""Beam search in pgda and in transformers, and a whole guided answer, in turn on the same questions.

decode_vs_transformers.py PAPER_DIR GUIDED_DIR TEST [QUESTIONS]

The folders are answerers for one graph, built with the two recipes.
"""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import torch
from peft import PeftModel
from running import Record, lines, pgda, read, show, write
from transformers import AutoModelForCausalLM, AutoTokenizer

BEAM = 10


def transformers_side(folder: Path, prompts: list[str]) -> tuple[float, list[str]]:
    """The median seconds, and each prompt's best beam. The adapter is merged, which is fastest."""
    name = json.loads((folder / "adapter_config.json").read_text())["base_model_name_or_path"]
    tokenizer, base = (
        AutoTokenizer.from_pretrained(name),
        AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32),
    )
    model = PeftModel.from_pretrained(base, str(folder)).merge_and_unload().eval()
    seconds, best = [], []
    for prompt in prompts:
        start, inputs = time.perf_counter(), tokenizer(prompt, return_tensors="pt")
        with torch.inference_mode():
            beams = model.generate(
                **inputs, num_beams=BEAM, num_return_sequences=BEAM, max_new_tokens=512, do_sample=False
            )
        seconds.append(time.perf_counter() - start)
        best.append(str(tokenizer.decode(beams[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)).strip())
    return statistics.median(seconds), best


def seconds_to_start(folder: Path, question: str) -> float:
    """The whole of one `pgda ask`."""
    start = time.perf_counter()
    pgda("ask", folder, question)
    return time.perf_counter() - start


def main(paper: Path, guided: Path, records: list[Record], folder: Path) -> None:
    test = write(folder / "test.jsonl", records)
    prompts = [
        f"{example['instruction']}\n{example['input']}"
        for example in json.loads(pgda("convert", test, "--to", "alpaca"))
    ]
    theirs, their_best = transformers_side(paper, prompts)
    [free] = lines(pgda("generate", paper, "--test", test, "--beam", BEAM, "--out", folder / "beams.jsonl", "--json"))
    same = statistics.mean(
        line["beams"][:1] == [best] for line, best in zip(read(folder / "beams.jsonl"), their_best, strict=True)
    )
    [whole] = lines(pgda("eval", guided, "--test", test, "--json"))
    ours, answer = free["median_seconds"], whole["median_seconds"]
    show(transformers_seconds=theirs, free_beam_seconds=ours, ratio=theirs / ours, same_best_beam=float(same))
    show(guided_answer_seconds=answer, ratio=theirs / answer)
    show(ask_command_seconds=statistics.median(seconds_to_start(guided, record["question"]) for record in records[:5]))


if __name__ == "__main__":
    paper_folder, guided_folder, test_file = map(Path, sys.argv[1:4])
    count = int(sys.argv[4]) if len(sys.argv) > 4 else 20
    with_forms = [record for record in read(test_file) if record.get("sexpr") not in (None, "null")]
    with tempfile.TemporaryDirectory() as scratch:
        main(paper_folder, guided_folder, with_forms[:: len(with_forms) // count][:count], Path(scratch))
