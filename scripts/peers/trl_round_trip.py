"""Trains with TRL on what `pgda convert --to alpaca` writes, and answers through `pgda build --adapter`.

trl_round_trip.py PGDA FOLDER
"""

import json
import subprocess
import sys
from pathlib import Path

import torch
from datasets import Dataset
from peft import LoraConfig
from transformers import AutoModelForCausalLM
from trl import SFTConfig, SFTTrainer

PARSER = "HuggingFaceTB/SmolLM2-135M-Instruct"
FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
# Two plain kinds of question, which a short run can learn.
FORMS = ("(JOIN (R population) ", "(JOIN (R captain) ")


def main(program: str, folder: Path) -> None:
    def pgda(*arguments: object) -> str:
        return subprocess.run([program, *map(str, arguments)], stdout=subprocess.PIPE, text=True, check=True).stdout

    lines = (FIXTURES / "train.jsonl").read_text().splitlines()
    few = folder / "few.jsonl"
    few.write_text(
        "\n".join(line for line in lines if json.loads(line)["sexpr"].startswith(FORMS) and line.count("JOIN") == 1)
    )
    chats = [
        {
            "prompt": [{"role": "user", "content": f"{example['instruction']}\n{example['input']}"}],
            "completion": [{"role": "assistant", "content": example["output"]}],
        }
        for example in json.loads(pgda("convert", few, "--graph", FIXTURES / "world.ttl", "--to", "alpaca"))
    ]
    settings = SFTConfig(
        output_dir=str(folder / "trl"),
        max_steps=30,
        per_device_train_batch_size=2,
        learning_rate=1e-3,
        use_cpu=True,
        bf16=False,
        gradient_checkpointing=False,
        report_to="none",
        disable_tqdm=True,
    )
    model = AutoModelForCausalLM.from_pretrained(PARSER, dtype=torch.float32)
    lora = LoraConfig(r=16, lora_alpha=32, target_modules="all-linear", task_type="CAUSAL_LM")
    trainer = SFTTrainer(model=model, args=settings, train_dataset=Dataset.from_list(chats), peft_config=lora)
    trainer.train()
    trainer.save_model()

    answerer = folder / "from-trl"
    pgda(
        "build", "--graph", FIXTURES / "world.ttl", "--adapter", folder / "trl", "--template", "chat", "--out", answerer
    )
    reply = json.loads(pgda("ask", answerer, "How many people live in Wren's End?", "--json"))
    assert reply["answers"] == [{"id": "310", "label": "310"}], reply
    report = json.loads(pgda("generate", answerer, "--test", few, "--json"))
    assert report["exact_match"] >= 0.8, report
    print("pgda answers with an adapter from TRL")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
