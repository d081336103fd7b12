"""Each baseline's result on `quick`. A change here means that `PROTOCOL` must be raised."""

import pytest

from dronecats_agent import fly, load_episodes
from dronecats_agent.authoring.load import suites
from dronecats_agent.flight.floors import stored_floors
from dronecats_agent.flight.logs import episode_digest
from dronecats_agent.runs.fingerprint import PROTOCOL

# The pilot, its successes, and its steps. Small frames keep the long flights quick.
PINNED = [
    ("oracle", {}, 10, 59),
    ("blind", {"camera": "64x36"}, 8, 387),
    ("salient", {"camera": "320x180"}, 10, 201),
    pytest.param("colour", {}, 7, 418, marks=pytest.mark.long),
    ("random", {"camera": "64x36"}, 0, 1103),
    ("stop", {"camera": "64x36"}, 0, 10 * 120),  # each of its steps takes 2.5 s of 300
]


@pytest.mark.parametrize(("pilot", "options", "successes", "steps"), PINNED)
def test_a_baselines_score_on_quick(pilot, options, successes, steps, tmp_path):
    score = fly("quick", pilot=pilot, out=tmp_path, **options)
    flights = score.flights
    assert [flight.status for flight in flights].count("success") == successes
    assert sum(flight.steps for flight in flights) == steps
    if not options:  # as the floors were flown
        assert pilot == "oracle" or score.floors[pilot].success_rate == successes / 10


def test_every_shipped_episode_has_its_floors():
    stored = stored_floors()
    digests = {episode_digest(each) for suite in suites() for each in load_episodes(suite)}
    assert (stored.protocol, stored.winners.keys()) == (PROTOCOL, digests)
