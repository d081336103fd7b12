"""`fly --say`: a free instruction, flown unscored until the pilot declares that it is done."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ..core import loop
from ..core.actions import Finished
from ..core.episode import Errand
from ..core.errors import InputError
from ..core.log import Decision
from ..core.protocols import Simulator
from ..runs.folder import RunFolder
from ..runs.plan import Planned, new_plan
from ..runs.play import in_this_process
from ..runs.progress import Watcher
from ..runs.replies import ReplyFiles
from ..runs.schedule import Recorder, Resumption, Schedule
from . import simulators
from .options import Options
from .piloting import Piloting

KIND = "say"


class Outcome(NamedTuple):
    ending: Literal["finished", "cap", "error"]
    detail: str
    run: Path


@dataclass
class _Job:
    errand: Errand
    options: Options
    piloting: Piloting
    watcher: Watcher
    id: str = KIND
    resumption: Resumption = "starts over"
    last: Decision | None = None
    ending: Literal["cap", "stopped"] | None = None

    def header(self) -> dict[str, Any]:
        return {"errand": self.errand.model_dump(mode="json")}

    def _heard(self, decision: Decision) -> bool:
        self.last = decision
        (action,) = (move.action for move in decision.drones.values())
        self.watcher.say(f"{decision.t:6.1f} s  {action.model_dump_json(exclude_none=True)}")
        return isinstance(action, Finished)

    def play(
        self, worker: Simulator, recorder: Recorder, replies: ReplyFiles
    ) -> Literal["cap", "stopped"]:
        crew = self.piloting.crew(self.errand, str(self.options.seed))
        try:
            worker.take_up(self.errand)
            self.ending = loop.fly(
                self.errand, worker, crew, self.options.timing, recorder, self._heard
            )
        finally:
            worker.close()
        return self.ending


def say(instruction: str, watcher: Watcher | None = None, **given: Any) -> Outcome:
    """From the drone's present pose in AirSim, or from an embedded map's default start."""
    options = Options.checked(given)
    if options.pilot in (None, "oracle") and not options.model:
        raise InputError("--say needs --model or --pilot: the oracle has no target to be told of")
    if options.repeats > 1 or options.only or options.ray or options.full or len(options.sim) > 1:
        raise InputError(
            "--say flies one drone once: leave out --repeats, --only, --ray and --full"
        )
    if not instruction.strip() or (options.map and not options.embedded):
        raise InputError("--say needs some words, and takes --map only on the embedded simulator")
    (simulator,) = simulators.pool(options, 1)
    folder = RunFolder(options.out)
    with contextlib.closing(Piloting(options)) as piloting:
        place = options.map or "residential"
        errand = Errand(instruction=instruction.strip(), map=place, start=simulator.present(place))
        if folder.holds_a_run():
            raise InputError(f"{folder.path} holds a run already; choose another --out")
        settings = piloting.settings | {"simulator": simulator.name()} | options.settings
        planned = [Planned(id=KIND, task="free")]
        plan = new_plan(KIND, options.label, settings, piloting.models.inputs, planned)
        job = _Job(errand, options, piloting, watcher or Watcher())
        with folder.claim(plan) as stored:
            piloting.join_run(folder, stored, in_this_process)
            replies = ReplyFiles(folder.replies_path, stored.run_id)
            schedule = Schedule(folder, stored, [job], replies, lambda _: None, lambda *_: None)
            schedule.play([simulator], cancel=piloting.close)
    if job.ending is None or job.last is None:
        return Outcome("error", str(schedule.last_fault), folder.path)
    x, y, z = job.last.drones["Drone1"].capture.position
    where = f"{job.last.t:g} s, at north {x:.1f}, east {y:.1f}, down {z:.1f} m"
    return Outcome("finished" if job.ending == "stopped" else "cap", where, folder.path)
