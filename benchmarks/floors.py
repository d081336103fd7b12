"""Flies the baselines on every shipped suite, stores their floors, and prints the manual's tables.

uv run python benchmarks/floors.py

Run it after any change to a suite, a baseline or the protocol. It takes about 20 minutes.
"""

import json
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from dronecats_agent import Score, fly, load_episodes
from dronecats_agent.core.verifier import Judged
from dronecats_agent.flight.floors import FLOORS_FILE
from dronecats_agent.flight.logs import episode_digest
from dronecats_agent.runs.fingerprint import PROTOCOL

SUITES = ("challenge", "benchmark", "sum", "portable")  # `quick` is a part of `benchmark`
FLOOR_PILOTS = ("blind", "salient", "colour", "random")


def flown(suite: str, pilot: str) -> Score:
    """Fly a suite with the default settings, and throw its frames away."""
    folder = Path(tempfile.mkdtemp())
    try:
        return fly(suite, pilot=pilot, out=folder)
    finally:
        shutil.rmtree(folder)


def successes(verdicts: Sequence[Judged]) -> int:
    """Count the successes."""
    return sum(verdict.status == "success" for verdict in verdicts)


def print_row(pilot: str, score: Score, tasks: list[str]) -> None:
    """Print a pilot's successes by task. With pairs, each cell is pairs and then flights."""
    cells = []
    for chosen in (*([task] for task in tasks), tasks):
        flights = successes([each for each in score.flights if each.task in chosen])
        pairs = successes([each for each in score.pairs if each.task in chosen])
        cells.append(f"{pairs} ({flights})" if score.pairs else str(flights))
    first = sum(flight.by_rule["first"] == "success" for flight in score.flights)
    print(f"| `{pilot}` | {' | '.join(cells)} | {first} |", flush=True)


def main() -> None:
    """Fly everything, and write the floors."""
    winners: dict[str, list[str]] = defaultdict(list)
    for suite in SUITES:
        episodes = load_episodes(suite)
        tasks = list(dict.fromkeys(episode.task for episode in episodes))
        print(f"\n{suite}\n| Pilot | {' | '.join(tasks)} | All | First declaration |")
        for pilot in ("oracle", *FLOOR_PILOTS):
            score = flown(suite, pilot)
            assert score.complete
            print_row(pilot, score, tasks)
            for episode, flight in zip(episodes, score.flights, strict=True):
                names = winners[episode_digest(episode)]
                if flight.status == "success" and pilot in FLOOR_PILOTS:
                    names.append(pilot)
    lines = ",\n".join(f'    "{key}": {json.dumps(names)}' for key, names in winners.items())
    head = f'  "protocol": {PROTOCOL},\n  "pilots": {json.dumps(FLOOR_PILOTS)},\n'
    FLOORS_FILE.write_text(f'{{\n{head}  "winners": {{\n{lines}\n  }}\n}}\n', "utf-8")


if __name__ == "__main__":
    main()
