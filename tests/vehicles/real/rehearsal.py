"""Flights against a stand-in of the test's own, on loopback, with its true path on record.

They run in real time and mostly wait, so a test flies many of them at once.
"""

import contextlib
import itertools
import json
import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from dronecats_agent.core.camera import Camera
from dronecats_agent.flight.config import FlyConfig
from dronecats_agent.flight.real_flight import fly_real_drone
from dronecats_agent.runs.progress import Watcher
from dronecats_agent.servers.drones.airframe import Airframe
from dronecats_agent.servers.drones.choose import FIRMWARES
from dronecats_agent.servers.drones.mavlink import MavlinkStandIn
from dronecats_agent.servers.drones.tello import TelloStandIn
from dronecats_agent.vehicles.config import RealDroneConfig
from dronecats_agent.vehicles.real.connect import make_real_drone

KINDS = ("tello", "px4", "ardupilot")
SMALL = {
    "tello": Camera(96, 72, 56.4, (0, 0, 0), -12.6),
    "mavlink": Camera(128, 72, 70.0, (0, 0, 0)),
}


def until(condition, most_s=60):
    deadline_s = time.monotonic() + most_s
    while not condition():
        assert time.monotonic() < deadline_s, "waited in vain"
        time.sleep(0.03)


class Rehearsal:
    """It is also the flight's operator, who agrees to the take-off."""

    def __init__(self, kind, folder, loss=0.0):
        folder.mkdir(parents=True)
        self.kind, self.folder, self.events, self.path = kind, folder, [], []
        self.airframe = Airframe("open", SMALL["tello" if kind == "tello" else "mavlink"])
        if kind == "tello":
            self.stand_in = TelloStandIn(self.airframe, 0, loss, self.events.append)
        else:
            self.stand_in = MavlinkStandIn(
                self.airframe, 0, loss, self.events.append, FIRMWARES[kind]
            )
        self.agrees, self.drone, self.messages = lambda: True, None, []
        step = self.stand_in.step
        self.stand_in.step = lambda dt_s: (step(dt_s), self.path.append(self.airframe.position))

    def arguments(self, **limits):
        """The options of `fly` and `probe`."""
        lines = [f"{key} = {json.dumps(value)}" for key, value in limits.items()]
        lines.append(f'camera = "{self.airframe.camera.name}"')
        (self.folder / "drone.toml").write_text("\n".join(lines))
        return [*self.stand_in.options, "--vehicle-file", str(self.folder / "drone.toml")]

    def make_drone(self, **limits):
        given = dict(itertools.batched(self.arguments(**limits), 2, strict=True))
        config = RealDroneConfig(
            vehicle=given["--vehicle"],
            video=given.get("--video"),
            vehicle_file=given["--vehicle-file"],
        )
        self.drone = make_real_drone(config, None, self.messages.append)
        return self.drone

    def fly(self, pilot, **limits):
        """`pilot` is a function, or a test endpoint."""
        who = pilot.options if hasattr(pilot, "options") else {"pilot": pilot}
        config = FlyConfig.checked(who | {"out": self.folder / "run"})
        with contextlib.closing(self.make_drone(**limits).journal):
            return fly_real_drone("Fly.", config, self.drone, self, Watcher())

    def confirm(self, drone, findings):
        return self.agrees()

    def controls(self, drone):
        return contextlib.nullcontext()

    def in_mid_move(self, act):
        """Do something once the drone is well under way on a move over the ground."""

        def wait_and_act():
            until(lambda: self.speed_mps > 0.3)
            self.acted_at, self.events_before = self.airframe.position, len(self.events)
            act()

        threading.Thread(target=wait_and_act, daemon=True).start()

    @property
    def speed_mps(self):
        return math.hypot(*self.airframe.body.velocity_mps[:2])

    @property
    def flown_on_m(self):
        """How far it went over the ground after `in_mid_move` acted."""
        return math.dist(self.acted_at[:2], self.airframe.position[:2])

    @property
    def has_landed(self):
        stand_in = self.stand_in
        motors_run = stand_in.is_flying if self.kind == "tello" else stand_in.firmware.is_armed
        return self.airframe.is_on_ground and not motors_run

    @property
    def has_flown(self):
        return any(down_m < -0.1 for _, _, down_m in self.path)

    @property
    def moves(self):
        """The `go` commands over the ground that a Tello was sent."""
        return [each for each in self.events if each.startswith("go ") and each.split()[1] != "0"]

    def used_failsafe(self):
        return any("failsafe" in event for event in self.events)


def rehearse_at_once(cases, folder, subtests):
    """Each case is a function of a `Rehearsal`, a kind, and any further arguments."""

    def run(rehearsal, function, arguments):
        with rehearsal.stand_in:
            try:
                function(rehearsal, *arguments)
            except BaseException as error:
                error.add_note(f"stand-in: {rehearsal.events}\nuser: {rehearsal.messages}")
                raise

    rehearsals = [Rehearsal(case[1], folder / str(n)) for n, case in enumerate(cases)]
    with ThreadPoolExecutor(len(cases)) as pool:
        futures = []
        for rehearsal, (function, _, *arguments) in zip(rehearsals, cases, strict=True):
            futures.append(pool.submit(run, rehearsal, function, arguments))
            time.sleep(0.15)
    for (function, kind, *arguments), future in zip(cases, futures, strict=True):
        with subtests.test(" ".join([function.__name__, kind, *map(str, arguments)])[:80]):
            future.result()
