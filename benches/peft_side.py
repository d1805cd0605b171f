"""PyTorch with PEFT at its best, on the texts in an `examples.json` of pgda's. Prints a JSON line for each epoch.

peft_side.py EXAMPLES MODEL EPOCHS BATCH RATE DEVICE UNTIMED_STEPS
"""

import json
import math
import random
import sys
import time
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, get_linear_schedule_with_warmup

Tokens = tuple[list[int], list[int]]
IGNORED = -100
BATCHES_SORTED_TOGETHER = 50


def grouped_by_length(examples: list[Tokens], size: int, rng: random.Random) -> list[list[Tokens]]:
    order, batches = rng.sample(examples, len(examples)), []
    for start in range(0, len(order), size * BATCHES_SORTED_TOGETHER):
        group = sorted(order[start : start + size * BATCHES_SORTED_TOGETHER], key=lambda pair: len(pair[0] + pair[1]))
        batches += [group[at : at + size] for at in range(0, len(group), size)]
    return rng.sample(batches, len(batches))


def forward(model: Any, batch: list[Tokens]) -> tuple[Any, torch.Tensor]:
    """Padding comes last, where no real token sees it, so attention needs no mask."""
    longest = max(len(prompt + target) for prompt, target in batch)
    inputs = torch.tensor([(prompt + target + [0] * longest)[:longest] for prompt, target in batch])
    labels = torch.tensor(
        [([IGNORED] * len(prompt) + target + [IGNORED] * longest)[:longest] for prompt, target in batch]
    )
    inputs, labels = inputs.to(model.device), labels.to(model.device)
    with torch.autocast("cuda", torch.bfloat16, enabled=inputs.is_cuda):
        return model(input_ids=inputs, labels=labels, use_cache=False), labels[:, 1:]


def now() -> float:
    """The time, once a GPU has done what it was given."""
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def held_out_scores(model: Any, examples: list[Tokens]) -> dict[str, float]:
    loss, exact = 0.0, 0
    with torch.no_grad():
        for batch in grouped_by_length(examples, 8, random.Random(0)):
            output, labels = forward(model, batch)
            loss += float(output.loss) * int((labels != IGNORED).sum())
            exact += int(((output.logits[:, :-1].argmax(-1) == labels) | (labels == IGNORED)).all(-1).sum())
    return {"loss": loss / sum(len(target) for _, target in examples), "exact_match": exact / len(examples)}


def product_limit() -> float:
    """The machine's GFLOP/s on large f32 matrices."""
    matrix, times = torch.rand(2048, 2048), []
    for _ in range(8):
        start = time.perf_counter()
        matrix @ matrix
        times.append(time.perf_counter() - start)
    return 2 * 2048**3 / min(times) / 1e9


def needed_gflop(model: Any, examples: list[Tokens]) -> float:
    """The products with frozen weights that an epoch needs: both passes, less the prompts' common beginning."""
    prompts = sorted(prompt for prompt, _ in examples)
    common = next(at for at, (a, b) in enumerate(zip(prompts[0], prompts[-1], strict=False)) if a != b)
    layers = sum(weight.numel() for weight in model.model.layers.parameters())
    work = sum((len(p + t) - 1 - common) * layers + len(t) * model.lm_head.weight.numel() for p, t in examples)
    return float(4 * work / 1e9)


def main(texts: Path, name: str, epochs: int, size: int, rate: float, device: str, untimed: int) -> None:
    torch.manual_seed(0)
    tokenizer, course = AutoTokenizer.from_pretrained(name), json.loads(texts.read_text())

    def tokens(example: dict[str, str]) -> Tokens:
        target = tokenizer.encode(example["target"], add_special_tokens=False)
        return tokenizer.encode(example["prompt"]), [*target, tokenizer.eos_token_id]

    train, held_out = ([tokens(example) for example in course[part]] for part in ("repeated", "held_out"))
    has_bf16 = device != "cpu" or "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    base = AutoModelForCausalLM.from_pretrained(name, dtype=torch.bfloat16 if has_bf16 else torch.float32).to(device)
    facts = {"bf16": has_bf16, "limit": product_limit(), "gflop": needed_gflop(base, train)}
    model = get_peft_model(base, LoraConfig(r=16, lora_alpha=32, target_modules="all-linear"))
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, lr=rate, weight_decay=0.0, fused=True)
    steps = epochs * math.ceil(len(train) / size)
    schedule = get_linear_schedule_with_warmup(optimizer, math.ceil(0.05 * steps), steps)

    seconds, rng = 0.0, random.Random(0)
    for _ in range(epochs):
        for step, batch in enumerate(grouped_by_length(train, size, rng)):
            if step == untimed:
                start = now()
            forward(model, batch)[0].loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        seconds += now() - start
        print(json.dumps({"seconds": seconds, **held_out_scores(model, held_out), **facts}), flush=True)


if __name__ == "__main__":
    file, model_name, epoch_count, batch_size, peak_rate, place, first_timed = sys.argv[1:]
    main(Path(file), model_name, int(epoch_count), int(batch_size), float(peak_rate), place, int(first_timed))
