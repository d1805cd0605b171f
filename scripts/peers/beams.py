"""Adds the beams of transformers to FOLDER/cases.json. Diverse groups need transformers 4, as 5 lacks them."""

import json
import sys
from pathlib import Path
from typing import Any

import torch
import transformers

PARSER = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPTS = ["The lighthouse keeper said", "List three fruits:"]


def case(
    model: Any, prompt: list[int], end: list[int], width: int, groups: int, length_penalty: float
) -> dict[str, Any]:
    """Beams that end at a full stop, as few texts reach the end token soon."""
    output = model.generate(
        torch.tensor([prompt]),
        num_beams=width,
        num_return_sequences=width,
        length_penalty=length_penalty,
        max_new_tokens=48,
        do_sample=False,
        eos_token_id=end,
        pad_token_id=end[0],
        return_dict_in_generate=True,
        output_scores=True,
        **({"num_beam_groups": groups, "diversity_penalty": 1.0} if groups > 1 else {}),
    )
    beams = [sequence[len(prompt) :].tolist() for sequence in output.sequences]
    # pgda drops a beam that has not ended by the limit.
    ended = [
        (beam, score) for beam, score in zip(beams, output.sequences_scores.tolist(), strict=True) if end[0] in beam
    ]
    assert len(ended) * 2 >= width
    search = {"width": width, "groups": groups, "length_penalty": length_penalty}
    return {
        "prompt": prompt,
        "end": end,
        "beams": [(beam[: beam.index(end[0])], score) for beam, score in ended],
        **search,
    }


def main(path: Path) -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(PARSER)
    model = transformers.AutoModelForCausalLM.from_pretrained(PARSER).float()
    searches = [(4, 4, 1.0), (6, 3, 0.5)] if transformers.__version__.startswith("4.") else [(4, 1, 1.0), (4, 1, 0.5)]
    cases = json.loads(path.read_text())
    for prompt in PROMPTS:
        tokens, end = tokenizer.encode(prompt), tokenizer.encode(".")
        cases.setdefault("beams", []).extend(case(model, tokens, end, *search) for search in searches)
    path.write_text(json.dumps(cases))


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "cases.json")
