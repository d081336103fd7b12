"""Each baseline's result on `quick`. A change here means that `PROTOCOL` must be raised."""

import pytest

from dronecats_agent import fly

# The pilot, its successes, and its steps. One that never looks can have small frames.
PINNED = [
    ("oracle", {}, 10, 59),
    ("colour", {}, 7, 418),
    ("random", {"camera": "64x36"}, 0, 1103),
    ("stop", {"camera": "64x36"}, 0, 10 * 120),  # each of its steps takes 2.5 s of 300
]


@pytest.mark.parametrize(("pilot", "options", "successes", "steps"), PINNED)
def test_a_baselines_score_on_quick(pilot, options, successes, steps, tmp_path):
    flights = fly("quick", pilot=pilot, out=tmp_path, **options).flights
    assert [flight.status for flight in flights].count("success") == successes
    assert sum(flight.steps for flight in flights) == steps
