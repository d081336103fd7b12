# /// script
# requires-python = ">=3.14"
# dependencies = [
#     "dronecats-agent",
#     "num2words>=0.5.14,<1",
#     "peft>=0.22,<1",
#     "pillow>=13.1,<14",
#     "torch>=2.16,<3",
#     "torchvision>=0.29,<1",
#     "transformers[serving]>=5.27,<6",
#     "trl>=1.21,<2",
# ]
# [tool.uv.sources]
# dronecats-agent = { path = "..", editable = true }
# ///
"""Fine-tune a vision-language model on an export with LoRA and TRL, then serve it and fly it.

uv run examples/fine_tune.py train DATASET tuned --steps 2000 --batch 16
uv run examples/fine_tune.py fly tuned quick --camera 640x360

`fly` passes its other arguments on to `dronecats fly`. Give it the settings of the data card.
"""

import argparse
import socket
import subprocess
import sys
import time
from pathlib import Path

import torch
from datasets import load_dataset
from peft import LoraConfig
from transformers import AutoModelForImageTextToText, AutoProcessor
from trl import SFTConfig, SFTTrainer

# The attention and feed-forward layers of the language model. The vision encoder stays as it is.
TUNED_LAYERS = r".*(text_model|language_model).*\.(q|k|v|o|gate|up|down)_proj"


def train(arguments: argparse.Namespace) -> None:
    """Train an adapter, and save the model with the adapter merged into it."""
    data = load_dataset("imagefolder", data_dir=str(arguments.dataset)).shuffle(seed=0)
    data = data.select_columns(["images", "prompt", "completion"])
    processor = AutoProcessor.from_pretrained(arguments.model)
    if hasattr(processor.image_processor, "do_image_splitting"):
        processor.image_processor.do_image_splitting = False  # SmolVLM would make 13 tiles
    has_gpu = torch.cuda.is_available()
    dtype = torch.bfloat16 if has_gpu else torch.float32
    trainer = SFTTrainer(
        AutoModelForImageTextToText.from_pretrained(arguments.model, dtype=dtype),
        SFTConfig(
            output_dir=str(arguments.folder),
            max_steps=arguments.steps,
            per_device_train_batch_size=1,
            per_device_eval_batch_size=1,
            gradient_accumulation_steps=arguments.batch,
            learning_rate=5e-4,
            max_length=None,  # cutting a row short would drop its answer
            completion_only_loss=True,
            bf16=has_gpu,
            gradient_checkpointing=has_gpu,
            logging_steps=max(arguments.steps // 20, 1),
            save_strategy="no",
            report_to="none",
        ),
        train_dataset=data["train"],
        eval_dataset=data["validation"].take(min(arguments.check_rows, len(data["validation"]))),
        processing_class=processor,
        peft_config=LoraConfig(r=16, lora_alpha=32, target_modules=TUNED_LAYERS),
    )
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    print(f"Validation loss: {before:.3f} before, {trainer.evaluate()['eval_loss']:.3f} after")
    trainer.model.merge_and_unload().save_pretrained(arguments.folder)
    processor.save_pretrained(arguments.folder)


def serve_and_fly(folder: Path, fly_arguments: list[str]) -> int:
    """Serve a model on loopback for as long as `dronecats fly` runs, and return its exit status."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve = [sys.executable, "-m", "transformers.cli.transformers", "serve", str(folder)]
    with subprocess.Popen([*serve, "--host", "127.0.0.1", "--port", str(port)]) as server:
        try:
            while not is_listening(port):
                if server.poll() is not None:
                    sys.exit("The server has stopped; its messages are above.")
                time.sleep(1)
            model = ["--model", str(folder), "--base-url", f"http://127.0.0.1:{port}/v1"]
            return subprocess.call(
                [sys.executable, "-m", "dronecats_agent", "fly", *model, *fly_arguments]
            )
        finally:
            server.terminate()


def is_listening(port: int) -> bool:
    """Return whether a server accepts connections on this loopback port."""
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    jobs = parser.add_subparsers(dest="job", required=True)
    training, flying = jobs.add_parser("train"), jobs.add_parser("fly")
    training.add_argument("dataset", type=Path)
    training.add_argument("folder", type=Path)
    training.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    training.add_argument("--steps", type=int, default=30)
    training.add_argument("--batch", type=int, default=1)
    training.add_argument("--check-rows", type=int, default=8, help="for the validation loss")
    flying.add_argument("folder", type=Path)
    flying.add_argument("fly_arguments", nargs=argparse.REMAINDER)
    given = parser.parse_args()
    if given.job == "train":
        train(given)
    else:
        sys.exit(serve_and_fly(given.folder, given.fly_arguments))
