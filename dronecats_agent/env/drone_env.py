"""`DroneEnv`: a flight that the caller drives, one reply at a time."""

import logging
import time
from collections.abc import Callable, Generator
from concurrent.futures import Future
from typing import Self, Unpack, get_args

from ..authoring.refusals import refusals
from ..core.episode import Episode, FreeFlight, Mission, Start
from ..core.errors import Fault, InputError
from ..core.log import GroundTruth, Log, Recorder
from ..core.observation import Observation, Reply
from ..core.vehicle import Simulator, Vehicle
from ..core.verifier import Verdict, judge
from ..vehicles.connect import make_vehicle
from . import abilities
from .answers import Answer, as_reply
from .config import EnvConfig, EnvOptions
from .loop import Ending, FlightLoop
from .prompter import Prompter
from .rewards import RewardKind, Rewards
from .sensors import Capture

logger = logging.getLogger(__name__)


class DroneEnv:
    """A flight that the caller steps. `fly` is one such caller.

    The keywords are those options of `dronecats fly` that set the rules of a flight, such as
    `camera`, `history` and `sim`. Use it in a `with` block, so that the drones are always stopped.
    """

    def __init__(
        self,
        config: EnvConfig | None = None,
        *,
        reward: RewardKind = "sparse",
        vehicle: Vehicle | None = None,
        prompter_for: Callable[[str], Prompter] | None = None,
        **options: Unpack[EnvOptions],
    ) -> None:
        """Take either keywords or a checked `config`.

        `vehicle` is flown in place of the one that `sim` names; its caller has then checked that
        the episodes suit it. `prompter_for` gives the prompts and the point convention of a seat.
        """
        if config is not None and (options or not isinstance(config, EnvConfig)):
            raise InputError('give DroneEnv its options as keywords, such as camera="640x360"')
        if reward not in get_args(RewardKind):
            raise InputError(f"reward takes {' or '.join(get_args(RewardKind))}, not {reward!r}")
        self.config = config or EnvConfig.checked(options)
        self._vehicle = vehicle or make_vehicle(self.config, self.config.camera)
        self._checks_episodes = vehicle is None
        abilities.refuse_missing_senses(self.config, self._vehicle)
        self.clock = abilities.clock_for(self.config, self._vehicle)
        if prompter_for is None:
            prompter = Prompter.of(self.config)
        self._prompter_for = prompter_for or (lambda seat: prompter)
        self._reward_kind, self._has_drones_in_the_air = reward, False
        self._loop: FlightLoop | None = None
        self._steps: Generator[Observation, Future[Reply], Ending] | None = None
        self.ending: Ending | None = None  # "stopped" by a success or a limit, or "cap"
        self.reward = 0.0  # of the last step

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def reset(self, mission: Mission, recorder: Recorder | None = None) -> Observation:
        """Begin a flight of an episode, or of a free instruction, and return the first observation.

        Records and frames are stored only if a recorder is given.
        """
        if not isinstance(mission, Episode | FreeFlight):
            raise InputError('reset takes one episode, such as load_episodes("quick")[0]')
        self.close()
        if isinstance(mission, Episode):
            mission = mission.with_declarations(self.config.declarations)
        self._loop, self._mission, self.ending, self.reward = None, mission, None, 0.0
        self._has_drones_in_the_air = True  # now, since a take-off may fail half way
        starts, simulator = self._place_drones(mission)
        loop = self._loop = FlightLoop(
            mission,
            starts,
            self._vehicle,
            simulator,
            self.config,
            self.clock,
            self._prompter_for,
            recorder,
        )
        steps = loop.run()
        if (first := next(steps, None)) is None:
            raise Fault("a drone touches something at its start, which fails this episode")
        self._observation, self._steps = first, steps
        self._rewards = None
        if isinstance(mission, Episode) and loop.progress:
            self._rewards = Rewards(self._reward_kind, mission, loop.progress, loop.ticks[0])
        self._asked_at = time.perf_counter()
        return self._observation

    def step(self, answer: Answer | Future[Reply]) -> Observation:
        """Fly an answer to the last observation, and return the next observation.

        The answer is a reply's text, a `Reply`, a typed action, or a list with one action for each
        drone of a fleet. Text that cannot be read makes the drone hover, as it does for a model.
        A `Future` lets a real-time world fly on while the pilot thinks. When the flight is over,
        the last observation is returned again. A `Fault` ends the flight without a verdict.
        """
        loop, steps = self._flight, self._steps
        if steps is None:
            raise InputError("the flight is over; call reset to begin another")
        if isinstance(answer, Future):
            future = answer
        else:
            future, took_s = Future(), time.perf_counter() - self._asked_at
            future.set_result(as_reply(answer, self._observation, took_s))
        decisions_before, self._steps = len(loop.decisions), None
        try:
            self._observation, self._steps = steps.send(future), steps
        except StopIteration as end:
            self.ending = end.value
        decisions = loop.decisions[decisions_before:]
        for decision in decisions:
            for drone, move in decision.drones.items():
                logger.debug("%s at %g s: %r", drone, decision.t, move.action)
        self.reward = self._rewards.of_step(loop.ticks[-1]) if self._rewards else 0.0
        self._asked_at = time.perf_counter()
        return self._observation

    def final_observation(self) -> Observation:
        """Return what the drones see after the last step. No pilot is asked about it."""
        if self.ending is None:
            raise InputError("the flight has not ended, so it has no final observation")
        return self._flight.observe_again(self._observation.seat)

    def close(self) -> None:
        """Stop the drones. The verdict can still be read, and `reset` may follow."""
        self._steps = None
        if self._has_drones_in_the_air:
            self._has_drones_in_the_air = False
            self._vehicle.close()

    @property
    def done(self) -> bool:
        """Whether no flight is under way."""
        return self._steps is None

    @property
    def time_s(self) -> float:
        """The simulated time since the flight began."""
        return self._flight.now_s

    @property
    def flies_while_pilot_thinks(self) -> bool:
        """Whether the world runs in real time, so that `step` should be given a `Future`."""
        return self._flight.flies_while_pilot_thinks

    @property
    def log(self) -> Log:
        """The episode's records so far, as `fly` would store them. They hold ground truth."""
        loop, mission = self._flight, self._mission
        if not isinstance(mission, Episode):
            raise InputError("a free flight has no episode, and so no log to judge")
        full, camera = self.ending == "cap", self.config.camera
        return Log(mission, loop.ticks, loop.decisions, full, loop.orders, camera=camera)

    @property
    def verdict(self) -> Verdict | None:
        """The verifier's judgement, once an episode has been flown to its end."""
        if self.ending is None or not isinstance(self._mission, Episode):
            return None
        return judge(self._mission.id, self.log)

    def ground_truth(self, drone: str = "Drone1") -> GroundTruth:
        """Return the truth about a drone's last frame. It is for teachers, and not for pilots."""
        return self.capture(drone).truth

    def capture(self, drone: str = "Drone1") -> Capture:
        """Return a drone's last frame with all that was measured then, ground truth included."""
        captures = self._flight.sensors.captures
        if drone not in captures:
            raise InputError(f"the drones with a frame are {', '.join(captures)}, not {drone!r}")
        return captures[drone]

    @property
    def _flight(self) -> FlightLoop:
        if self._loop is None:
            raise InputError("no flight has begun; call reset first")
        return self._loop

    def _place_drones(self, mission: Mission) -> tuple[dict[str, Start], Simulator | None]:
        """Return where the drones start, and the simulator that knows the truth, if any."""
        if isinstance(mission, FreeFlight):
            return {"Drone1": self._vehicle.take_off(mission)}, None
        simulator = abilities.as_simulator(self._vehicle)
        if self._checks_episodes:
            abilities.refuse(refusals([mission], embedded=self.config.embedded), [mission])
            abilities.refuse_unsupported([simulator], [mission])
        simulator.reset(mission)
        return mission.drones, simulator
