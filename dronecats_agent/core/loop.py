"""The control loop: tick at 2 Hz, ask each seat that is free, fly each answer when it is due."""

import threading
from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass
from typing import Literal

from . import controller
from .actions import Finished, Think
from .crew import Call, Clock, Crew, Seat
from .episode import Mission
from .errors import Fault
from .history import History
from .log import TICK_S, Decision, Move, Orders
from .orders import COMMANDER_PERIOD_S, Standing
from .protocols import Capture, Observation, Recorder, Simulator, View

POLL_S = 0.02  # how often a live world looks for an answer
_SLACK_S = 1e-9  # sums of durations must not miss their tick by a rounding error


def fly(
    episode: Mission,
    simulator: Simulator,
    crew: Crew,
    clock: Clock,
    recorder: Recorder,
    stop: Callable[[Decision], bool],
    log_visibility: bool = False,
) -> Literal["cap", "stopped"]:
    """Fly one episode on a simulator that has been reset to it."""
    flight = _Flight(episode, simulator, crew, clock, recorder)
    last_tick = round(episode.limits.time_cap_s / TICK_S)
    try:
        for tick in range(last_tick + 1):
            while turn := flight.run_until(tick * TICK_S):
                if (decision := flight.hear(turn)) and stop(decision):
                    return "stopped"
            flight.log_tick(log_visibility)
            if tick < last_tick:
                flight.ask_free_seats()
        flight.hear_last_answers()
    except Fault:
        # The other seats' calls are paid for, and a resumed flight can use their replies. In a
        # live world, stopping the drones comes first.
        if not simulator.live:
            futures.wait([turn.call.answer for turn in flight.turns if turn.call])
        raise
    return "cap"


@dataclass(eq=False)
class _Turn:
    """Where a seat is in its round of capture, call and action."""

    seat: Seat
    call: Call | None = None
    free_s: float = 0.0
    reasoning: bool = False

    def is_free(self, now_s: float) -> bool:
        return self.call is None and self.free_s <= now_s + _SLACK_S


class _Flight:
    def __init__(
        self, episode: Mission, simulator: Simulator, crew: Crew, clock: Clock, recorder: Recorder
    ) -> None:
        self.episode, self.simulator = episode, simulator
        self.clock, self.recorder = clock, recorder
        self.pilots = [_Turn(seat) for seat in crew.seats]
        self.commander = crew.commander and _Turn(crew.commander)
        self.turns = [self.commander, *self.pilots] if self.commander else self.pilots
        self.standing = Standing()
        self.histories = {drone: History() for drone in episode.drones}
        self.captures: dict[str, Capture] = {}  # of this tick
        self.now_s = 0.0
        # Otherwise the world waits for the answer and then plays the time that it is charged.
        self.overlap = simulator.live and clock.measures

    def log_tick(self, visibility: bool) -> None:
        tick = self.simulator.tick(self.now_s)
        if visibility:
            seen = zip(tick.drones.items(), self.simulator.sees(list(tick.drones)), strict=True)
            drones = {name: w.model_copy(update={"visible": sees}) for (name, w), sees in seen}
            tick = tick.model_copy(update={"drones": drones})
        self.recorder.write(tick)
        for drone, whereabouts in tick.drones.items():
            if whereabouts.contact is not None:
                self.histories[drone].touch()

    def ask_free_seats(self) -> None:
        self.captures = {}
        if self.commander and self.commander.is_free(self.now_s):
            self.commander.free_s = self.now_s + COMMANDER_PERIOD_S
            self._ask(self.commander, self.episode.instruction)
            if self.run_until(self.now_s):  # it took no time, so this tick's steps follow it
                self.hear(self.commander)
        for turn in (turn for turn in self.pilots if turn.is_free(self.now_s)):
            if not self.commander:
                self._ask(turn, self.episode.instruction)
            elif order := self.standing.take_step(turn.seat.drones[0]):
                self._ask(turn, order)

    def _ask(self, turn: _Turn, instruction: str) -> None:
        seat, commands, views, shots = turn.seat, turn is self.commander, {}, []
        if unseen := [drone for drone in seat.drones if drone not in self.captures]:
            self.captures |= zip(unseen, self.simulator.capture(unseen), strict=True)
        for drone in seat.drones:
            image, sighting = self.captures[drone]
            jpeg = seat.encode(image)
            path = f"frames/{round(self.now_s / TICK_S):04d}-{drone}{'-commander' * commands}.jpg"
            self.recorder.attach(path, jpeg)
            truth = sighting if seat.sees_truth else None
            order = self.standing.orders.get(drone) if commands else None
            history = self.histories[drone].at(self.now_s, sighting.pose)
            views[drone] = View(jpeg, history, truth, order)
            shots.append((path, sighting))
        notes = self.standing.notes if commands else None
        turn.call = Call(self.now_s, Observation(instruction, views, turn.reasoning, notes), shots)
        if self.overlap or seat.remote:
            threading.Thread(target=turn.call.ask, args=(seat.pilot,), daemon=True).start()
        else:
            turn.call.ask(seat.pilot)

    def run_until(self, t_s: float) -> _Turn | None:
        """Let the world run to this time, or only to the first answer due by then."""
        while True:
            until_s, first = t_s, None
            for turn in reversed(self.turns):  # so that a tie goes to the first seat
                if (call := turn.call) is None:
                    continue
                if call.due_s is None:
                    self._look_for_answer(call)
                if call.due_s is None:
                    if self.now_s + POLL_S < until_s:
                        until_s, first = self.now_s + POLL_S, None
                elif call.due_s <= until_s + _SLACK_S:
                    until_s, first = min(call.due_s, until_s), turn
            if until_s > self.now_s:
                self.simulator.advance(until_s)
                self.now_s = until_s
            if first or self.now_s >= t_s:
                return first

    def _look_for_answer(self, call: Call) -> None:
        if not call.answer.done():
            if self.overlap and not call.stalled.is_set():
                return
            self.simulator.pause()
        call.settle(self.clock, self.now_s)

    def hear_last_answers(self) -> None:
        """A frame captured within the cap counts, however late its answer comes."""
        self.simulator.pause()
        for turn in self.turns:
            if turn.call:
                turn.call.settle(self.clock, self.now_s)
                self.hear(turn, flown=False)

    def hear(self, turn: _Turn, flown: bool = True) -> Decision | None:
        call, turn.call = turn.call, None
        assert call is not None
        if turn is self.commander:
            self.recorder.write(self._orders(turn.seat, call))
            return None
        decision = self._decision(turn, call, flown)
        self.recorder.write(decision)
        return decision

    def _orders(self, seat: Seat, call: Call) -> Orders:
        briefing = seat.read_orders(call.reply)
        self.standing.receive(briefing)
        return Orders(
            **call.exchange(),
            frames={drone: shot[0] for drone, shot in zip(seat.drones, call.shots, strict=True)},
            orders=briefing.orders,
            unusable=briefing.unusable,
        )

    def _decision(self, turn: _Turn, call: Call, flown: bool) -> Decision:
        seat, limits, moves = turn.seat, self.episode.limits, {}
        actions = seat.read(call.reply)
        for drone, action, (frame, seen) in zip(seat.drones, actions, call.shots, strict=True):
            setpoints: tuple[controller.Setpoint, ...] = ()
            if flown:
                current, ground = self.simulator.pose(drone), self.episode.drones[drone].position
                setpoints = controller.plan(action, seen.pose, current, limits, ground[2])
                self.simulator.command(drone, setpoints)
                self.histories[drone].begin(action, setpoints, self.now_s, current)
            moves[drone] = Move(frame=frame, capture=seen, action=action, setpoints=setpoints)
        busy_s = controller.duration_s if self.clock.mode == "step" else controller.turning_s
        turn.free_s = self.now_s + max(busy_s(move.setpoints) for move in moves.values())
        turn.reasoning = any(isinstance(action, Think) for action in actions)
        if self.commander and any(isinstance(action, Finished) for action in actions):
            self.commander.free_s = self.now_s
        return Decision(**call.exchange(), drones=moves)
