"""What transformers, PEFT and sentence-transformers compute, for the Rust tests to compare with.

record FILE    a sample of the real models' outputs, small enough to keep with the tests
write FOLDER   every logit, and tiny random models of each architecture with PEFT adapters
verify FOLDER  loads in PEFT the adapters that the Rust tests saved there
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from sentence_transformers import SentenceTransformer
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, AutoTokenizer

PARSER = "HuggingFaceTB/SmolLM2-135M-Instruct"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TEXT = "Which ship from Kettlewick is longer than 52.5 metres? Ask Zoë."
CHAT = [{"role": "user", "content": "Name a bird."}]
SENTENCES = ["place of birth", "Who commands the Dandelion, and since when?"]

LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}
ARCHITECTURES: dict[str, tuple[str, dict[str, Any]]] = {
    "llama2": ("llama", {"num_key_value_heads": 4}),
    "llama3": ("llama", {"rope_parameters": LLAMA3_ROPE, "tie_word_embeddings": True}),
    "linear-rope": ("llama", {"rope_parameters": {"rope_type": "linear", "rope_theta": 1e4, "factor": 2.0}}),
    "mistral": ("mistral", {"sliding_window": 5}),
    "qwen2": ("qwen2", {}),
    "qwen3": ("qwen3", {"head_dim": 16}),
}


def logits(model: Any, tokens: list[int]) -> torch.Tensor:
    with torch.no_grad():
        output: torch.Tensor = model.eval()(torch.tensor([tokens])).logits[0]
    return output


def rounded(values: torch.Tensor) -> list[float]:
    return [round(value, 5) for value in values.flatten().tolist()]


def logits_case(model: Any, name: str, stride: int, adapter: Path | None = None) -> dict[str, Any]:
    tokens = AutoTokenizer.from_pretrained(PARSER)(TEXT)["input_ids"]
    sample = rounded(logits(model, tokens).flatten()[::stride])
    return {"model": name, "adapter": adapter and str(adapter), "tokens": tokens, "stride": stride, "logits": sample}


def adapter_case(model: Any, name: str, folder: Path, config: LoraConfig) -> dict[str, Any]:
    adapted = get_peft_model(model, config)
    for key, weight in adapted.named_parameters():
        if "lora_B" in key:
            torch.nn.init.normal_(weight, std=0.02)
    # One adapter is in PyTorch's own format, as older releases of PEFT saved them.
    adapted.save_pretrained(str(folder), safe_serialization="llama2" not in name)
    return logits_case(adapted, name, 7, folder)


def load(name: str) -> Any:
    return AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)


def real_cases(stride: int) -> dict[str, Any]:
    tokenizer = AutoTokenizer.from_pretrained(PARSER)
    chat = tokenizer.apply_chat_template(CHAT, add_generation_prompt=True, tokenize=False)
    vectors = SentenceTransformer(ENCODER).encode(SENTENCES, convert_to_tensor=True)
    return {
        "text": TEXT,
        "logits": [logits_case(load(PARSER), PARSER, stride)],
        "chat": {"text": CHAT[0]["content"], "tokens": tokenizer(chat)["input_ids"]},
        "sentences": [
            {"text": text, "vector": rounded(vector)} for text, vector in zip(SENTENCES, vectors, strict=True)
        ],
    }


def tiny_cases(folder: Path, name: str) -> list[dict[str, Any]]:
    model_type, options = ARCHITECTURES[name]
    tokenizer = AutoTokenizer.from_pretrained(PARSER)
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 3, "num_attention_heads": 4}
    options = {"num_key_value_heads": 2, "vocab_size": len(tokenizer), **sizes, **options}
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(model_type, **options))
    # Norms start at one and biases at zero, which would hide a mistake in either.
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    path = folder / name
    model.save_pretrained(path, max_shard_size="4MB")
    tokenizer.save_pretrained(path)
    plain = logits_case(model, str(path), 7)
    config = LoraConfig(r=4, lora_alpha=12, use_rslora=True, target_modules=["q_proj", "v_proj", "up_proj"])
    return [plain, adapter_case(model, str(path), folder / f"{name}-adapter", config)]


def tiny_encoder_cases(folder: Path) -> list[dict[str, Any]]:
    """Encoders in SimCSE's layout (a bare vocabulary, PyTorch's own format), pooled as its tool does."""
    cases = []
    for name, source in [
        ("unsup-simcse-roberta", "FacebookAI/roberta-base"),
        ("sup-simcse-bert", "google-bert/bert-base-uncased"),
    ]:
        sizes = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4}
        tokenizer, config = AutoTokenizer.from_pretrained(source), AutoConfig.from_pretrained(source, **sizes)
        model = AutoModel.from_config(config).eval()
        for weight in model.parameters():
            torch.nn.init.normal_(weight, std=0.3)
        config.save_pretrained(folder / name)
        tokenizer.backend_tokenizer.model.save(str(folder / name))
        torch.save(model.state_dict(), folder / name / "pytorch_model.bin")
        for text in [TEXT, *SENTENCES]:
            output = model(**tokenizer(text, return_tensors="pt"))
            vector = output.last_hidden_state[0, 0] if "unsup" in name else output.pooler_output[0]
            cases.append({"model": str(folder / name), "text": text, "vector": rounded(vector / vector.norm())})
    return cases


def write(folder: Path) -> None:
    torch.manual_seed(0)
    cases = real_cases(stride=1)
    config = LoraConfig(r=8, lora_alpha=16, target_modules="all-linear")
    cases["logits"].append(adapter_case(load(PARSER), PARSER, folder / "parser-adapter", config))
    for name in ARCHITECTURES:
        cases["logits"] += tiny_cases(folder, name)
    cases["sentences"] += tiny_encoder_cases(folder)
    (folder / "cases.json").write_text(json.dumps(cases))


def verify(folder: Path) -> None:
    cases = json.loads((folder / "cases.json").read_text())["logits"]
    for case in filter(lambda case: case["adapter"], cases):
        model = PeftModel.from_pretrained(load(case["model"]), case["adapter"] + "-saved")
        actual = logits(model, case["tokens"]).flatten()[:: case["stride"]]
        torch.testing.assert_close(actual, torch.tensor(case["logits"]), atol=1e-3, rtol=0)
        print(f"PEFT reads our adapter for {Path(case['model']).name}")


def record(file: Path) -> None:
    file.write_text(json.dumps(real_cases(stride=997)) + "\n")


if __name__ == "__main__":
    command, place = sys.argv[1:]
    {"record": record, "write": write, "verify": verify}[command](Path(place).resolve())
