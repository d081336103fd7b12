"""The control loop: tick at 2 Hz, ask each seat that is free, fly each answer when it is due.

The loop is a generator. It yields each observation and is sent the pilot's answer, so that
`DroneEnv` can hand every step to its caller.
"""

import threading
import time
from collections.abc import Callable, Generator, Mapping
from concurrent import futures
from dataclasses import dataclass, replace
from typing import Literal

from ..core import controller
from ..core.actions import Action, Finished, Think
from ..core.conditions import Conditions
from ..core.episode import Episode, Mission, Start
from ..core.errors import Fault
from ..core.log import TICK_S, Decision, Move, Orders, Recorder, Tick
from ..core.observation import COMMANDER, Observation, Reply, Rules
from ..core.orders import COMMANDER_PERIOD_S, ActiveOrders
from ..core.progress import Progress
from ..core.vehicle import PacesSteps, SeveralGoals, TimeControl, TruthSource, Vehicle
from .assistance import Assistance
from .calls import Call, ShownFrame
from .clock import Clock
from .config import EnvConfig
from .prompter import Prompter
from .seats import seats_of
from .sensors import Sensors

POLL_S = 0.02  # how often a real-time world looks for an answer
WITHHELD_INSTRUCTION = "Fly to the target."
_SLACK_S = 1e-9  # sums of durations must not miss their tick by a rounding error

Ending = Literal["cap", "stopped"]


@dataclass(eq=False)
class _Seat:
    """Where a seat is in its round of capture, call and action."""

    name: str
    drones: tuple[str, ...]
    prompter: Prompter
    call: Call | None = None
    free_s: float = 0.0
    reasoning: bool = False

    def is_free(self, now_s: float) -> bool:
        return self.call is None and self.free_s <= now_s + _SLACK_S


class FlightLoop:
    """One flight, on a vehicle whose drones hover at their starts."""

    def __init__(
        self,
        mission: Mission,
        starts: Mapping[str, Start],
        vehicle: Vehicle,
        truth: TruthSource | None,
        config: EnvConfig,
        clock: Clock,
        prompter_for: Callable[[str], Prompter],
        recorder: Recorder | None,
    ) -> None:
        """Without a recorder no JPEG is made and nothing is stored."""
        self._mission, self._starts, self._vehicle = mission, starts, vehicle
        self._config, self._clock, self._recorder = config, clock, recorder
        conditions = mission.conditions if isinstance(mission, Episode) else Conditions()
        self.sensors = Sensors(vehicle, list(starts), config, truth, conditions)
        self._assistance = Assistance(config, mission, starts, self.sensors)
        self.ticks: list[Tick] = []
        self.decisions: list[Decision] = []
        self.orders: list[Orders] = []
        self.now_s = 0.0
        self.progress = Progress(mission) if isinstance(mission, Episode) else None
        self._seats = [
            _Seat(name, drones, prompter_for(name))
            for name, drones in seats_of(list(starts), config.crew).items()
        ]
        self._commander = next((seat for seat in self._seats if seat.name == COMMANDER), None)
        self._active_orders = ActiveOrders()
        self._time_control = vehicle if isinstance(vehicle, TimeControl) else None
        self._pacer = vehicle if isinstance(vehicle, PacesSteps) else None
        self._in_real_time = self._time_control is None or self._time_control.runs_in_real_time()
        # Otherwise the world waits for the answer and then plays the time that it is charged.
        self.flies_while_pilot_thinks = self._in_real_time and clock.measures

    def run(self) -> Generator[Observation, futures.Future[Reply], Ending]:
        """Fly until the stop rule holds, or until the time cap."""
        last_tick = round(self._mission.limits.time_cap_s / TICK_S)
        try:
            for tick in range(last_tick + 1):
                while seat := self._run_until(tick * TICK_S):
                    if (decision := self._apply_reply(seat)) and self._ends_flight(decision):
                        return "stopped"
                self._record(self.ticks, self.sensors.tick(self.now_s, self._stage))
                if self._ends_flight(self.ticks[-1]):
                    return "stopped"
                if tick < last_tick:
                    # This comes first, since the assists' frame is also the one that is shown.
                    is_ready = self._is_ready_for_step()
                    self._assistance.watch(self.ticks[-1])
                    if is_ready:
                        yield from self._ask_free_seats()
            self._log_last_replies()
        except Fault:
            # The other seats' calls are paid for, and a resumed flight can use their replies. In a
            # real-time world, stopping the drones comes first.
            if not self._in_real_time:
                futures.wait([seat.call.answer for seat in self._seats if seat.call])
            raise
        return "cap"

    def observe_again(self, seat_name: str) -> Observation:
        """Return a seat's observation of the present moment, without asking or logging it."""
        (seat,) = (seat for seat in self._seats if seat.name == seat_name)
        return self._observe(seat, self._instruction)

    @property
    def _instruction(self) -> str:
        withheld = self._config.withhold == "instruction"
        return WITHHELD_INSTRUCTION if withheld else self._mission.instruction

    @property
    def _stage(self) -> int | None:
        """The index of the present goal, if the episode has more than one."""
        has_stages = isinstance(self._mission, Episode) and self._mission.stages
        return self.progress.stage if self.progress and has_stages else None

    def _ends_flight(self, record: Tick | Decision) -> bool:
        """Apply the episode's rules to a new record. A free flight ends at any declaration."""
        if self.progress is None:
            moves = record.drones.values() if isinstance(record, Decision) else ()
            return any(isinstance(move.action, Finished) for move in moves)
        stage = self.progress.stage
        self.progress.add(record)
        if self.progress.stage != stage and isinstance(self._vehicle, SeveralGoals):
            self._vehicle.select_goal(self.progress.stage)
        has_succeeded = self.progress.outcome == "success"
        return self.progress.has_failed or (has_succeeded and not self._config.full)

    def _is_ready_for_step(self) -> bool:
        if self._pacer is None:
            return True
        has_free_seat = any(seat.is_free(self.now_s) for seat in self._seats)
        return has_free_seat and self._pacer.is_ready_for_step()

    def _ask_free_seats(self) -> Generator[Observation, futures.Future[Reply]]:
        commander = self._commander
        if commander and commander.is_free(self.now_s):
            commander.free_s = self.now_s + COMMANDER_PERIOD_S
            yield from self._ask(commander, self._instruction)
            if self._run_until(self.now_s):  # it took no time, so this tick's steps follow it
                self._apply_reply(commander)
        for seat in self._seats:
            if seat is commander or not seat.is_free(self.now_s):
                continue
            if commander is None:
                yield from self._ask(seat, self._instruction)
            elif order := self._active_orders.take_step(seat.drones[0]):
                yield from self._ask(seat, order)

    def _observe(self, seat: _Seat, instruction: str) -> Observation:
        self.sensors.capture(seat.drones, self.now_s)
        size_px, notes = seat.prompter.jpeg_size_px, None
        views = {drone: self.sensors.view(seat.name, drone, size_px) for drone in seat.drones}
        if seat is self._commander:
            orders, notes = self._active_orders.orders, self._active_orders.notes
            views = {drone: replace(view, order=orders.get(drone)) for drone, view in views.items()}
        camera, rules = self._config.camera, Rules.of(self._mission, self._stage or 0)
        return Observation(
            instruction, views, seat.prompter, seat.name, camera, seat.reasoning, notes, rules
        )

    def _ask(self, seat: _Seat, instruction: str) -> Generator[Observation, futures.Future[Reply]]:
        observation, frames = self._observe(seat, instruction), {}
        suffix = "-commander" if seat is self._commander else ""
        for drone, view in observation.views.items():
            path = f"frames/{round(self.now_s / TICK_S):04d}-{drone}{suffix}.jpg"
            frames[drone] = ShownFrame(path, self.sensors.captures[drone])
            if self._recorder and self._config.keeps_frames:
                self._recorder.attach(path, view.jpeg)
        stalled = threading.Event()
        answer = yield replace(observation, stalled=stalled.set)
        seat.call = Call(self.now_s, frames, seat.reasoning, stalled, answer)

    def _run_until(self, t_s: float) -> _Seat | None:
        """Let the world run to this time, or only to the first answer that is due by then."""
        while True:
            until_s, first = t_s, None
            for seat in reversed(self._seats):  # so that a tie goes to the first seat
                if (call := seat.call) is None:
                    continue
                if call.due_s is None:
                    self._look_for_answer(call)
                if call.due_s is None:
                    if self.now_s + POLL_S < until_s:
                        until_s, first = self.now_s + POLL_S, None
                elif call.due_s <= until_s + _SLACK_S:
                    until_s, first = min(call.due_s, until_s), seat
            if until_s > self.now_s:
                self._advance(until_s)
            if first or self.now_s >= t_s:
                return first

    def _advance(self, until_s: float) -> None:
        began = time.monotonic()
        self._vehicle.advance(until_s)
        # A simulated vehicle that cannot be paused may still run faster than the wall clock. It
        # must not use up the flight's time while its pilot thinks.
        if self._time_control is None:
            left_s = until_s - self.now_s - (time.monotonic() - began)
            calls = [seat.call for seat in self._seats if seat.call and seat.call.due_s is None]
            futures.wait([call.answer for call in calls], max(left_s, 0), futures.FIRST_COMPLETED)
        self.now_s = until_s

    def _look_for_answer(self, call: Call) -> None:
        if not call.answer.done():
            waits_out_a_fault = call.stalled.is_set() and self._time_control is not None
            if self.flies_while_pilot_thinks and not waits_out_a_fault:
                return
            self._pause()
        call.wait_for_answer(self._clock, self.now_s)

    def _pause(self) -> None:
        if self._time_control:
            self._time_control.pause()

    def _log_last_replies(self) -> None:
        """Wait for the open calls: a frame from within the cap counts, however late its answer."""
        self._pause()
        for seat in self._seats:
            if seat.call:
                seat.call.wait_for_answer(self._clock, self.now_s)
                if (decision := self._apply_reply(seat, fly=False)) and self.progress:
                    self.progress.add(decision)

    def _apply_reply(self, seat: _Seat, fly: bool = True) -> Decision | None:
        """Act on a seat's answer, and log it. A commander's answer is no decision."""
        call, seat.call = seat.call, None
        assert call is not None
        if seat is self._commander:
            self._record(self.orders, self._give_orders(seat, call))
            return None
        decision = self._command_drones(seat, call, fly)
        self._record(self.decisions, decision)
        return decision

    def _record[Entry: (Tick, Decision, Orders)](self, kept: list[Entry], record: Entry) -> None:
        kept.append(record)
        if self._recorder:
            self._recorder.write(record)

    def _give_orders(self, seat: _Seat, call: Call) -> Orders:
        parsed = seat.prompter.read_orders(call.reply, seat.drones)
        self._active_orders.receive(parsed)
        return Orders(
            **call.exchange(),
            frames={drone: frame.path for drone, frame in call.frames.items()},
            orders=parsed.orders,
            unusable=parsed.unusable,
        )

    def _command_drones(self, seat: _Seat, call: Call, fly: bool) -> Decision:
        answered = seat.prompter.read_actions(call.reply, len(seat.drones))
        moves = {
            drone: self._command_drone(drone, action, frame, fly)
            for action, (drone, frame) in zip(answered, call.frames.items(), strict=True)
        }
        actions = [move.action for move in moves.values()]
        busy_s = controller.duration_s if self._clock.mode == "step" else controller.turning_s
        seat.free_s = self.now_s + max(busy_s(move.setpoints) for move in moves.values())
        seat.reasoning = any(isinstance(action, Think) for action in actions)
        if self._commander and any(isinstance(action, Finished) for action in actions):
            self._commander.free_s = self.now_s
        return Decision(**call.exchange(), drones=moves, stage=self._stage)

    def _command_drone(self, drone: str, proposed: Action, frame: ShownFrame, fly: bool) -> Move:
        capture, current = frame.capture, self._vehicle.pose(drone)
        action, notes = self._assistance.revise(drone, proposed, capture, self.now_s, current)
        setpoints: tuple[controller.Setpoint, ...] = ()
        if fly:
            limits, ground_z = self._mission.limits, self._starts[drone].position[2]
            camera, texts = self._config.camera, tuple(note.text for note in notes)
            setpoints = controller.plan(action, capture.pose, current, limits, ground_z, camera)
            self._vehicle.command(drone, setpoints)
            self.sensors.histories[drone].begin(action, setpoints, self.now_s, current, texts)
        return Move(
            frame=frame.path,
            capture=capture.truth,
            action=action,
            setpoints=setpoints,
            proposed=None if action == proposed else proposed,
            assists=notes or None,
        )
