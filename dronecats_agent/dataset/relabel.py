"""Labelling the states of a stored run, which are the states that its pilot really gets into."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.camera import Camera
from ..core.episode import Episode
from ..core.geometry import Pose
from ..core.history import History
from ..core.log import TICK_S, Decision, Log, Move
from ..core.observation import Observation, Rules, View
from ..core.pictures import CameraImage
from ..core.vehicle import DepthImage, Vehicle
from ..env.sensors import Capture
from ..files import reading
from ..flight.logs import frame_file, read_log
from ..flight.own_files import restore_files
from ..flight.reflight import prompter_of_run
from ..pilots.teacher import Teacher
from ..runs.folder import RunFolder
from ..runs.plan import Plan, Planned
from ..runs.replies import ReplyFiles
from ..runs.simple_jobs import SimpleJob
from ..runs.workers import Ending, JobLog
from ..vehicles.names import EMBEDDED
from ..vehicles.staging import spawned_by_name, stage
from ..world.render.renderer import Renderer
from .rows import RowWriter


@dataclass(frozen=True)
class StoredFlight(SimpleJob):
    """One flight of a run, as a job that writes rows."""

    id: str
    folder: Path
    plan: Plan
    planned: Planned

    def run(self, world: Vehicle, log: JobLog, replies: ReplyFiles) -> Ending:
        """Write a row for each step, with the frames and the prompt that the pilot had."""
        restore_files(RunFolder(self.folder))
        flight, prompter = (
            read_log(RunFolder(self.folder), self.plan, self.planned),
            prompter_of_run(self.plan),
        )
        episode, config = flight.episode, prompter.config
        teacher, writer = (
            Teacher(episode, config.camera, config.history),
            RowWriter(self.id, episode, log),
        )
        depths = (
            _Depths(episode, config.camera) if self.plan.settings["simulator"] == EMBEDDED else None
        )
        histories = {drone: History(config.history) for drone in episode.drones}
        frames: dict[str, list[CameraImage]] = defaultdict(list)
        for decision in flight.decisions:
            views, captures = {}, {}
            for drone, move in decision.drones.items():
                frame, pose = self._frame(move), move.capture.pose
                earlier = frames[drone][-config.past_frames :] if config.past_frames else []
                views[drone] = View(frame, histories[drone].at(decision.t, pose), tuple(earlier))
                frames[drone] = [*earlier, frame]
                depth_m = depths.at(drone, decision) if depths else None
                captures[drone] = Capture(decision.t, frame.bgr, pose, depth_m, move.capture)
            rules = Rules.of(episode, decision.stage or 0)
            observation = Observation(
                episode.instruction, views, prompter, reasoning=decision.reasoning_on, rules=rules
            )
            writer.write(
                observation, captures, teacher.labels(observation, captures), decision.prompt
            )
            _remember(decision, flight, histories)
        return "stopped"

    def _frame(self, move: Move) -> CameraImage:
        with reading(f"{self.folder}: {self.planned.id}: {move.frame}"):
            if (file := frame_file(RunFolder(self.folder), self.planned.id, move.frame)) is None:
                raise ValueError("this frame is missing")
            return CameraImage.of_jpeg(file.read_bytes())


class _Depths:
    """Draws the depth images of an embedded flight again, since a run stores none."""

    def __init__(self, episode: Episode, camera: Camera) -> None:
        self._world = stage(episode, Renderer(camera))
        self._movers = {
            name: prop for name, prop in spawned_by_name(episode).items() if prop.motion
        }

    def at(self, drone: str, decision: Decision) -> DepthImage:
        scene = self._world.scene
        for name, prop in self._movers.items():
            scene.move(name, prop.pose_at(decision.t))
        for name, move in decision.drones.items():
            scene.move(name, move.capture.pose)
        with np.errstate(divide="ignore"):
            return np.reciprocal(self._world.look(drone).nearness)


def _remember(decision: Decision, flight: Log, histories: dict[str, History]) -> None:
    """Put a decision into the histories, with any contact before the next one."""
    later_s = (each.t for each in flight.decisions if each.t > decision.t)
    first, last = int(decision.reply_t / TICK_S), int(next(later_s, decision.t) / TICK_S)
    for drone, move in decision.drones.items():
        # Under the step clock an action begins on a tick. Otherwise this is the tick before it.
        state = flight.ticks[min(first, len(flight.ticks) - 1)].drones[drone]
        notes = tuple(note.text for note in move.assists or ())
        pose = Pose(state.position, state.yaw_deg)
        histories[drone].begin(move.action, move.setpoints, decision.reply_t, pose, notes)
        if any(tick.drones[drone].contact for tick in flight.ticks[first + 1 : last + 1]):
            histories[drone].record_contact()
