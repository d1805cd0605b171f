"""Beam search in pgda and in transformers, and a whole guided answer, in turn on the same questions.

The folders are answerers for one graph, built with the two recipes.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

import torch
from peft import PeftModel
from running import Record, lines, pgda, read, show, write
from transformers import AutoModelForCausalLM, AutoTokenizer

BEAM = 10


def transformers_side(folder: Path, prompts: list[str], device: str) -> tuple[float, list[str]]:
    """The median seconds, and each prompt's best beam. The adapter is merged, which is fastest."""
    name = json.loads((folder / "adapter_config.json").read_text())["base_model_name_or_path"]
    tokenizer, dtype = AutoTokenizer.from_pretrained(name), torch.float32 if device == "cpu" else torch.bfloat16
    base = AutoModelForCausalLM.from_pretrained(name, dtype=dtype).to(device)
    model = PeftModel.from_pretrained(base, str(folder)).merge_and_unload().eval()
    seconds, best = [], []
    for prompt in prompts:
        start, inputs = time.perf_counter(), tokenizer(prompt, return_tensors="pt").to(device)
        with torch.inference_mode():
            beams = model.generate(
                **inputs, num_beams=BEAM, num_return_sequences=BEAM, max_new_tokens=512, do_sample=False
            )
        seconds.append(time.perf_counter() - start)
        best.append(str(tokenizer.decode(beams[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)).strip())
    return statistics.median(seconds), best


def seconds_to_start(folder: Path, question: str, device: str) -> float:
    """The whole of one `pgda ask`."""
    start = time.perf_counter()
    pgda("ask", folder, question, "--device", device)
    return time.perf_counter() - start


def main(paper: Path, guided: Path, records: list[Record], device: str, folder: Path) -> None:
    test = write(folder / "test.jsonl", records)
    prompts = [
        f"{example['instruction']}\n{example['input']}"
        for example in json.loads(pgda("convert", test, "--to", "alpaca"))
    ]
    theirs, their_best = transformers_side(paper, prompts, device)
    options = ["--test", test, "--device", device, "--json"]
    [free] = lines(pgda("generate", paper, "--beam", BEAM, "--out", folder / "beams.jsonl", *options))
    same = statistics.mean(
        line["beams"][:1] == [best] for line, best in zip(read(folder / "beams.jsonl"), their_best, strict=True)
    )
    [whole] = lines(pgda("eval", guided, *options))
    ours, answer = free["median_seconds"], whole["median_seconds"]
    show(transformers_seconds=theirs, free_beam_seconds=ours, ratio=theirs / ours, same_best_beam=float(same))
    show(guided_answer_seconds=answer, ratio=theirs / answer)
    commands = [seconds_to_start(guided, record["question"], device) for record in records[:5]]
    show(ask_command_seconds=statistics.median(commands))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("paper", "guided", "test"):
        parser.add_argument(name, type=Path)
    parser.add_argument("questions", type=int, nargs="?", default=20)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    given = parser.parse_args()
    with_forms = [record for record in read(given.test) if record.get("sexpr") not in (None, "null")]
    chosen = with_forms[:: len(with_forms) // given.questions][: given.questions]
    with tempfile.TemporaryDirectory() as scratch:
        main(given.paper, given.guided, chosen, given.device, Path(scratch))
