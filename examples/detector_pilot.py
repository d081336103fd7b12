# /// script
# requires-python = ">=3.14"
# dependencies = [
#     "dronecats-agent",
#     "pillow>=13.1,<14",
#     "scipy>=1.18,<2",
#     "torch>=2.16,<3",
#     "torchvision>=0.29,<1",
#     "transformers>=5.27,<6",
# ]
# [tool.uv.sources]
# dronecats-agent = { path = "..", editable = true }
# ///
"""A pilot made of an open-vocabulary detector and some rules. It has no language model.

uv run examples/detector_pilot.py first-frames        # how often the detector finds the target
uv run examples/detector_pilot.py fly --out runs/detector none range parallax shield
"""

import argparse
import io
import re
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import OwlViTForObjectDetection, OwlViTProcessor

from dronecats_agent import DroneEnv, Finished, Go, Observation, Rotate, fly, load_episodes

MODEL = "google/owlvit-base-patch32"
SINGLE_DRONE = "*-approaching-*,*-tracking-*,*-searching-*,*-search-and-track-*"
SQUARE_PX = (768, 768)  # the size that the detector was trained on
WIDE_PX = (768, 416)  # this keeps a frame's shape, and takes half the time
# The distance is guessed from how tall such a thing is in our worlds.
HEIGHTS_M = {
    "car": 1.4,
    "SUV": 1.8,
    "cyclist": 1.9,
    "sign": 2.5,
    "lamp": 4.9,
    "ball": 1.7,
    "cube": 1.6,
}
OTHER_HEIGHT_M = 1.1
DECLARING_DEPTH_M = 3.2
VIEWS, SEARCH_TURN_DEG = 5, 72  # of one look all round
SURE_SCORE = 0.2  # a detection this good ends the search at once


@cache
def detector() -> tuple[OwlViTProcessor, OwlViTForObjectDetection]:
    """Load the detector. It is downloaded from Hugging Face on first use."""
    return OwlViTProcessor.from_pretrained(MODEL), OwlViTForObjectDetection.from_pretrained(MODEL)


@lru_cache(maxsize=10_000)  # flights with different assists begin with the same frames
def detect(
    jpeg: bytes, phrases: tuple[str, ...], size_px: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Return boxes as middle and size from 0 to 1, and each box's score for each phrase."""
    processor, model = detector()
    size = {"width": size_px[0], "height": size_px[1]}
    picture = processor.image_processor(
        Image.open(io.BytesIO(jpeg)), size=size, return_tensors="pt"
    )
    text = processor.tokenizer(list(phrases), padding=True, truncation=True, return_tensors="pt")
    with torch.inference_mode():
        output = model(**picture, **text, interpolate_pos_encoding=True)
    return output.pred_boxes[0].numpy(), output.logits[0].sigmoid().numpy()


def phrases_of(instruction: str) -> tuple[str, ...]:
    """Turn "Fly to the bench beside the red bin." into ("a bench", "a red bin")."""
    words = re.sub(r"^(Fly to|Find) | and fly to it|\.$", "", instruction)
    return tuple(re.sub(r"^the ", "a ", part) for part in words.split(" beside "))


class DetectorPilot:
    """Looks all round, flies to its best detection, and declares when that looks large."""

    identity = "1"  # change this with the code, so that an old run is not resumed

    def __init__(self) -> None:
        self._best_scores: list[float] = []  # of each view so far
        self._facing = 0  # the number of the view
        self._is_following = False

    def decide(self, observation: Observation) -> Go | Rotate | Finished:
        """Return the next action of a single drone."""
        (view,) = observation.views.values()
        if view.history and view.history[-1].blocked:  # most likely by the target itself
            return Finished()
        if len(self._best_scores) == VIEWS and (turn := self._turn_to_the_best_view()):
            return turn
        phrases = phrases_of(observation.instruction)
        boxes, all_scores = detect(view.jpeg, phrases, WIDE_PX)
        scores = all_scores[:, 0]
        if self._is_following:  # the drone now faces what it chose, so prefer the middle
            scores = scores * np.exp(-(((boxes[:, 0] - 0.5) / 0.25) ** 2))
        elif len(phrases) > 1:  # prefer what stands near the landmark
            landmark = all_scores[:, 1].argmax()
            nearness = np.exp(-(((boxes[:, 0] - boxes[landmark, 0]) / 0.15) ** 2))
            scores = np.sqrt(scores * all_scores[landmark, 1] * nearness)
        if not self._is_following and len(self._best_scores) < VIEWS and scores.max() < SURE_SCORE:
            self._best_scores.append(scores.max())
            if len(self._best_scores) < VIEWS:
                return self._turn(1)
            if turn := self._turn_to_the_best_view():
                return turn
        self._is_following = True
        x, y, _, height = boxes[scores.argmax()].tolist()
        known_m = (each for noun, each in HEIGHTS_M.items() if noun in phrases[0].split())
        camera = observation.camera
        depth_m = next(known_m, OTHER_HEIGHT_M) * camera.focal_px / (height * camera.height_px)
        if depth_m < DECLARING_DEPTH_M or height > 0.9:
            return Finished()
        return Go(point=(round(1000 * x), round(1000 * y)), depth_m=round(depth_m, 1))

    def _turn_to_the_best_view(self) -> Rotate | None:
        views_to_the_right = (int(np.argmax(self._best_scores)) - self._facing) % VIEWS
        if views_to_the_right == 0:
            return None
        return self._turn(1 if views_to_the_right <= VIEWS // 2 else -1)

    def _turn(self, views: int) -> Rotate:
        self._facing += views
        return Rotate(angle_deg=views * SEARCH_TURN_DEG)


def print_first_frames(size_px: tuple[int, int]) -> None:
    """Count the first frames of approaching and tracking in which the top box is the target's."""
    episodes = load_episodes("benchmark", only=["*-approaching-*,*-tracking-*"])
    centred = overlapping = 0
    with DroneEnv() as env:
        for episode in episodes:
            jpeg = env.reset(episode).views["Drone1"].jpeg
            boxes, scores = detect(jpeg, phrases_of(episode.instruction)[:1], size_px)
            middle, size = 1000 * boxes[scores.argmax()].reshape(2, 2)
            low, high = np.reshape(env.ground_truth().box, (2, 2))
            common = np.minimum(middle + size / 2, high) - np.maximum(middle - size / 2, low)
            shared = common.clip(0).prod()
            centred += bool(np.all((low <= middle) & (middle <= high)))
            overlapping += bool(shared / (size.prod() + (high - low).prod() - shared) > 0.5)
    print(f"At {size_px}, of {len(episodes)} frames: centred {centred}, IoU over 0.5 {overlapping}")


def print_score(assist: str, out: Path) -> None:
    """Fly the single-drone episodes of `benchmark`, with one declaration each."""
    score = fly(
        "benchmark",
        only=SINGLE_DRONE,
        pilot=DetectorPilot,
        assist=() if assist == "none" else assist,
        declarations=1,
        out=out / assist,
    )
    won = sum(flight.status == "success" for flight in score.flights)
    entered = sum(bool(flight.entered_radius) for flight in score.flights)
    print(
        f"Assist {assist}: won {won}, and entered the radius in {entered}, of {len(score.flights)}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("job", choices=["first-frames", "fly"])
    parser.add_argument("assists", nargs="*", default=["none"], help="one run is flown for each")
    parser.add_argument("--out", type=Path, default=Path("runs/detector"))
    arguments = parser.parse_intermixed_args()
    if arguments.job == "first-frames":
        for each_size_px in (SQUARE_PX, WIDE_PX):
            print_first_frames(each_size_px)
    else:
        for each_assist in arguments.assists:
            print_score(each_assist, arguments.out)
