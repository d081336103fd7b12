# /// script
# requires-python = ">=3.14"
# dependencies = ["dronecats-agent", "torch>=2.16,<3"]
# [tool.uv.sources]
# dronecats-agent = { path = "..", editable = true }
# ///
"""A small network that learns to fly one drone from an export, with no GPU.

uv run examples/small_network.py train DATASET network.pt
uv run examples/small_network.py fly network.pt benchmark --out runs/network

It sees the frame and the instruction's words, and has no memory. For each cell of the frame it says
whether the target is there, how far away it is, and whether that is near enough to declare.
"""

import argparse
import hashlib
import json
import re
import time
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from dronecats_agent import Finished, Go, Observation, Rotate, fly, load_episodes

SIZE_PX, CELLS = (256, 144), (32, 18)
BATCH, LEARNING_RATE = 48, 4e-3
EXPLORING_DEPTH_M = 30.0  # the teacher's depth for a step that aims at nothing
SEARCH_TURN_DEG = 72
SEARCH, GO, FINISHED = range(3)
# The channels of the network's output.
IS_TARGET, IS_NEAR, LOG_DEPTH, OFFSET = 0, 1, 2, slice(3, 5)


class Block(nn.Module):
    """A convolution whose channels the instruction scales and shifts (FiLM, arXiv 1709.07871)."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
        self.norm, self.film = nn.BatchNorm2d(outputs), nn.Linear(64, 2 * outputs)

    def forward(self, features: Tensor, instruction: Tensor) -> Tensor:
        """Return the next features."""
        scale, shift = self.film(instruction)[..., None, None].chunk(2, dim=1)
        result = torch.addcmul(shift, self.norm(self.convolution(features)), 1 + scale).relu()
        return result + features if result.shape == features.shape else result


class Network(nn.Module):
    """From frames and bags of words to five numbers for each cell."""

    def __init__(self, vocabulary: list[str]) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.embedding = nn.Sequential(nn.Linear(len(vocabulary), 64), nn.LayerNorm(64))
        self.early = nn.ModuleList([Block(3, 16, 2), Block(16, 32, 2), Block(32, 46, 2)])
        self.late = nn.ModuleList(Block(48, 48, dilation=each) for each in (1, 2, 4, 6))
        self.head = nn.Conv2d(48, 5, 1)
        # Where a thing stands in the frame says much about how far away it is.
        axes = (torch.linspace(-1, 1, count) for count in CELLS)
        self.register_buffer("places", torch.stack(torch.meshgrid(*axes, indexing="xy"))[None])

    def words(self, instruction: str) -> Tensor:
        """Return which words of the vocabulary an instruction has."""
        used = words_of(instruction)
        return torch.tensor([float(word in used) for word in self.vocabulary])

    def forward(self, frames: Tensor, words: Tensor) -> Tensor:
        """Take frames as rows, columns and BGR. Return channels by cells, for each frame."""
        features, instruction = frames.permute(0, 3, 1, 2) / 64 - 2, self.embedding(words)
        for block in self.early:
            features = block(features, instruction)
        features = torch.cat([features, self.places.expand(len(frames), -1, -1, -1)], dim=1)
        features = features.contiguous(memory_format=torch.channels_last)
        for block in self.late:
            features = block(features, instruction)
        return self.head(features).flatten(2)


def words_of(instruction: str) -> set[str]:
    """Return the words of an instruction, in lower case."""
    return set(re.findall(r"\w+", instruction.lower()))


def shrunk(jpeg: bytes) -> np.ndarray:
    """Decode a frame at the network's size."""
    frame = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    return cv2.resize(frame, SIZE_PX, interpolation=cv2.INTER_AREA)


def log_chances(output: Tensor) -> Tensor:
    """Return the log of the chance that the target is in each cell, and lastly in none."""
    return functional.pad(output[:, IS_TARGET] - 6, (0, 1)).log_softmax(dim=1)


class Example(NamedTuple):
    """One row of an export, as the network needs it."""

    frame: np.ndarray
    instruction: str
    kind: int
    point: list[float]
    depth_m: float


def read_examples(folder: Path) -> list[Example]:
    """Read the single-drone rows of a split. The export must have the default `--points`."""
    examples = []
    for line in (folder / "metadata.jsonl").read_bytes().splitlines():
        row = json.loads(line)
        if len(row["actions"]) > 1:
            continue
        action = json.loads(row["completion"][0]["content"][0]["text"])
        kind = {"rotate": SEARCH, "go": GO, "finished": FINISHED}[action["action"]]
        if action.get("depth_m") == EXPLORING_DEPTH_M:
            kind = SEARCH
        instruction = re.search(r"Instruction: (.*)", row["prompt"][-1]["content"][-1]["text"])[1]
        frame = shrunk((folder / row["file_names"][-1]).read_bytes())
        point, depth_m = action.get("point", [500, 500]), action.get("depth_m", 1.0)
        examples.append(Example(frame, instruction, kind, point, depth_m))
    return examples


def loss_of(network: Network, batch: list[Example], mirrored: bool) -> Tensor:
    """Return the mean loss of some examples."""
    frames = torch.from_numpy(np.stack([each.frame for each in batch]))
    points = torch.tensor([each.point for each in batch]).clamp(0.5, 999.5) / 1000
    if mirrored:
        frames, points[:, 0] = frames.flip(2), 1 - points[:, 0]
    output = network(frames, torch.stack([network.words(each.instruction) for each in batch]))
    chances, kinds = log_chances(output), torch.tensor([each.kind for each in batch])

    # A GO teaches the cells around its point: their offset to it, its depth, and that it is far.
    axes = (torch.arange(count) + 0.5 for count in CELLS)
    middles = torch.stack(torch.meshgrid(*axes, indexing="xy")).flatten(1)
    offsets = (points * torch.tensor(CELLS))[..., None] - middles
    log_depths = torch.tensor([each.depth_m for each in batch]).log()[:, None]
    spread = (6 / log_depths.exp()).clamp(0.6, 1.5)  # in cells; a near target is larger
    weights = (-offsets.square().sum(1) / (2 * spread**2)).softmax(dim=1)
    errors = (
        -chances[:, :-1]
        - 2 * functional.logsigmoid(-output[:, IS_NEAR])
        + 3 * (output[:, LOG_DEPTH] + 2 - log_depths).abs()
        + 0.3 * (output[:, OFFSET] - offsets).abs().sum(1)
    )
    # A FINISHED has no point, so it only says that some cell holds a target that is near.
    near = (chances[:, :-1] + functional.logsigmoid(output[:, IS_NEAR])).logsumexp(dim=1)
    losses = torch.stack([-chances[:, -1], (weights * errors).sum(1), -2 * near])
    return losses.gather(0, kinds[None]).mean()


def train(dataset: Path, file: Path, epochs: int) -> None:
    """Train a network on an export, and save it."""
    began, rng = time.monotonic(), np.random.default_rng(0)
    torch.manual_seed(0)
    examples = read_examples(dataset / "train")
    vocabulary = sorted({word for each in examples for word in words_of(each.instruction)})
    network = Network(vocabulary).to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    batches = len(examples) // BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, LEARNING_RATE, epochs * batches, pct_start=0.1
    )
    for epoch in range(1, epochs + 1):
        total = 0.0
        for chosen in np.array_split(rng.permutation(len(examples)), batches):
            loss = loss_of(network, [examples[n] for n in chosen], mirrored=rng.random() < 0.5)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            total += loss.item()
        minutes = (time.monotonic() - began) / 60
        print(f"epoch {epoch}: loss {total / batches:.2f}, after {minutes:.1f} min", flush=True)
    torch.save({"vocabulary": vocabulary, "weights": network.state_dict()}, file)


class NetworkPilot:
    """Flies to the likeliest cell, or turns if the target is probably in none."""

    def __init__(self, file: Path) -> None:
        self.identity = hashlib.sha256(file.read_bytes()).hexdigest()
        saved = torch.load(file)
        self._network = Network(saved["vocabulary"]).eval()
        self._network.load_state_dict(saved["weights"])

    @torch.inference_mode()
    def decide(self, observation: Observation) -> Go | Rotate | Finished:
        """Return the next action of a single drone."""
        (view,) = observation.views.values()
        frames = torch.from_numpy(shrunk(view.jpeg))[None]
        output = self._network(frames, self._network.words(observation.instruction)[None])
        chances, output = log_chances(output)[0].exp(), output[0]
        if chances[-1] > 0.5:
            return Rotate(angle_deg=SEARCH_TURN_DEG)
        if chances[:-1] @ output[IS_NEAR].sigmoid() > 0.7:
            return Finished()
        cell = int(chances[:-1].argmax())
        row, column = divmod(cell, CELLS[0])
        point = (torch.tensor([column, row]) + 0.5 + output[OFFSET, cell]) / torch.tensor(CELLS)
        x, y = (1000 * point.clamp(0, 1)).round().tolist()
        return Go(point=(x, y), depth_m=round(float((output[LOG_DEPTH, cell] + 2).exp()), 1))


def print_score(file: Path, suite: str, out: Path | None) -> None:
    """Fly the single-drone episodes of a suite, with one declaration for each goal."""
    ids = [episode.id for episode in load_episodes(suite) if len(episode.starts) == 1]
    score = fly(suite, only=ids, pilot=NetworkPilot(file), declarations=1, out=out)
    won = sum(flight.status == "success" for flight in score.flights)
    print(f"Won {won} of {len(ids)} flights. For more: dronecats verify {score.run}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    jobs = parser.add_subparsers(dest="job", required=True)
    training, flying = jobs.add_parser("train"), jobs.add_parser("fly")
    training.add_argument("dataset", type=Path)
    training.add_argument("file", type=Path)
    training.add_argument("--epochs", type=int, default=8)
    flying.add_argument("file", type=Path)
    flying.add_argument("suite")
    flying.add_argument("--out", type=Path)
    arguments = parser.parse_args()
    if arguments.job == "train":
        train(arguments.dataset, arguments.file, arguments.epochs)
    else:
        print_score(arguments.file, arguments.suite, arguments.out)
