"""AirSim behind the Simulator protocol.

Time is read from AirSim's own clock, which slows down under load. The world is paused for each
capture, so the frame, the pose, the depth and the detection are all of one instant, and a slow GPU
costs the flight no time.
"""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from ...core.camera import PAPER_CAMERA, Camera
from ...core.controller import MOVE_S, Setpoint
from ...core.episode import Episode, FreeFlight, Mission, Start
from ...core.errors import Fault, Finding, InputError, SimulatorLost
from ...core.geometry import Pose, Vec3, add
from ...core.log import GroundTruth
from ...core.pictures import Image
from ...core.vehicle import DepthImage, Frame, Points
from ..names import SERVED_PREFIX
from . import images, lidar, probe, time_of_day, wire
from .dialects import AIRSIM
from .drone import AirSimDrone
from .inspector import Inspector, Shape
from .rpc import Address, Connection, Unsupported, connect
from .scenery import Scenery, Textures, actor_pose
from .settings import FLEET, settings_of
from .support import unsupported_reason
from .target import StagedTarget, check_shapes

DEADLINE_S = 20.0
_CLOSING_DEADLINE_S = 3.0
_POLL_S = 0.005  # much less than the 60 ms after which a drone without a command starts to drift
_DRAW_S = 0.1  # for a teleport to show in the frames
_PLACING_TRIES = 10  # a teleport soon after a reset can be ignored
_SETTLE_S = 0.5
_PARKED = Pose((0.0, 0.0, -1000.0))  # above its spawn point, where it is less than a pixel


class AirSimSimulator:
    """A simulator that flies in an AirSim server. It makes new connections for each flight.

    The server's forward cameras must match `camera`. That is checked before the first flight.
    """

    def __init__(
        self,
        address: Address,
        textures: Textures,
        deadline_s: float = DEADLINE_S,
        camera: Camera = PAPER_CAMERA,
    ) -> None:
        self.address, self._textures, self._deadline_s = address, textures, deadline_s
        self._camera, self._real_time = camera, True
        self._truths: dict[str, GroundTruth] = {}
        # For each drone with a frame of this instant: a function that fetches its depth once.
        self._depth_readers: dict[str, Callable[[], NDArray[np.float64]]] = {}
        self._opened = contextlib.ExitStack()
        self._examined = (0, False)  # for how many drones, and whether for paint
        self._shapes: dict[str, Shape] = {}  # of the assets that have been looked at
        self._target: StagedTarget | None = None
        self._vehicles: dict[str, AirSimDrone] = {}
        self.dialect = AIRSIM  # until a connection shows another

    def _connect(self) -> contextlib.closing[Connection]:
        rpc = connect(self.address, self._deadline_s)
        self.dialect = rpc.dialect
        return contextlib.closing(rpc)

    def _open(self, level: str | None = None) -> None:
        self.close()
        self._rpc = self._opened.enter_context(self._connect())
        self._rpc.call("simPause", False)
        self._paused = False
        self._settings = settings = settings_of(self._rpc)
        # At another speed a second of the model's time is not a second of flight.
        self._real_time = settings.clock_speed == 1
        levels = settings.levels
        # Only `dronecats serve` loads maps. Keep a loaded one: the user may have spawned things.
        if level and levels:
            wanted = level if level in levels.all else levels.home
            if wanted != levels.loaded:
                self._rpc.call("simLoadLevel", wanted)
                levels.loaded = wanted
        self._scenery = Scenery(self._rpc, self._textures)
        self._opened.callback(self._scenery.close)
        self._scenery.clear()

    def examine(self, drones: int = len(FLEET), paint: bool = True) -> Iterator[Finding]:
        """Check how the server is set up, and yield the findings that `probe` prints."""
        try:
            self._open()
            yield from probe.examine(self._rpc, self._scenery, self._camera, drones, paint)
        except Unsupported as error:
            yield Finding("dialect", False, str(error))
        finally:
            self.close()

    def name(self) -> str:
        """Ask the server what it is, and return the name that runs and tables give it."""
        with self._connect() as rpc:
            prefix = SERVED_PREFIX if settings_of(rpc).levels else ""
            return prefix + rpc.dialect.name

    def runs_in_real_time(self) -> bool:
        """Return whether the server's clock goes at the wall clock's pace."""
        return self._real_time

    def catalogue(self) -> tuple[str | None, list[str], list[str]]:
        """Return the map's name if it is one of ours, its assets and its actors.

        This changes nothing on the server.
        """
        with self._connect() as rpc:
            levels = settings_of(rpc).levels
            level = levels.loaded if levels else None
            return level, sorted(rpc.call("simListAssets")), rpc.call("simListSceneObjects", ".*")

    def locate(self, name: str) -> tuple[Pose, bool]:
        """Return the pose of an actor or a drone, and whether it is a drone on the ground."""
        with self._connect() as rpc:
            if name not in rpc.call("listVehicles"):
                return actor_pose(rpc, name), False
            state = rpc.read(wire.MultirotorState, "getMultirotorState", name)
            return actor_pose(rpc, name), state.landed_state == 0

    def unsupported_reasons(self, episodes: Sequence[Episode]) -> dict[str, str]:
        """Return, by id, why episodes cannot be flown here.

        Raise `InputError` if the server is set up wrongly, for example with another camera.
        """
        paint = any(p.colour or p.text for episode in episodes for p in episode.spawned)
        self._examine_once(max(len(episode.starts) for episode in episodes), paint)
        return {
            episode.id: why for episode in episodes if (why := self._unsupported_reason(episode))
        }

    def _examine_once(self, drones: int, paint: bool) -> None:
        if drones <= self._examined[0] and paint <= self._examined[1]:
            return
        if wrong := [
            f"  {f.subject}: {f.detail}\n" for f in self.examine(drones, paint) if not f.ok
        ]:
            options = f"--sim {self.address}"
            if self._camera != PAPER_CAMERA:
                options += f" --camera {self._camera.name}"
            raise InputError(
                f"{self.address} is not set up for these flights:\n{''.join(wrong)}"
                f"`dronecats probe {options}` prints the settings.json to use"
            )
        self._examined = max(self._examined[0], drones), self._examined[1] or paint

    def _unsupported_reason(self, episode: Episode) -> str | None:
        return unsupported_reason(episode, self.address, self._settings, self._scenery)

    def reset(self, episode: Episode) -> None:
        """Set the scene, leave each drone hovering at its start, and start the clock at zero."""
        self.unsupported_reasons([episode])
        self._open(episode.map)
        if why := self._unsupported_reason(episode):
            raise Fault(why)
        rpc, scenery = self._rpc, self._scenery
        self._begin(episode)
        self._wait(0.1)  # a reset before a new vehicle's first step would freeze the physics
        rpc.call("reset")
        self._wait(0.1)
        listed = rpc.call("listVehicles")
        self._vehicles = {name: AirSimDrone(rpc, name) for name in FLEET if name in listed}
        self._opened.callback(self._stop_drones)
        for name, vehicle in self._vehicles.items():
            vehicle.take_control(episode.drone_scale if name in episode.drones else 1.0)
        self._park_spare_drones(episode)
        self._place_drones(episode)  # first, since a wall that is spawned over a drone traps it
        self._park_spare_drones(episode)  # again, now that teleports are known to work

        self._set_sky(episode)
        inspector = Inspector(
            rpc, scenery, self._vehicles[FLEET[0]], self._camera, self._draw_and_pause
        )
        check_shapes(episode, inspector, self._shapes)
        # Before the props, which may hide the target on purpose.
        target = StagedTarget(rpc, self._camera, episode, scenery, inspector, self._shapes)
        if inspector.moved_drone:
            self._place_drones(episode)
        self._wait(0.0)  # the inspector leaves the world paused
        for prop in episode.props:
            scenery.spawn(prop)
        self._open_cameras(target)
        self._place_drones(episode)
        self._start_clock()
        self._target = target

    def _set_sky(self, episode: Episode) -> None:
        """Set the weather and the sun. A reset clears neither, and a killed run leaves both."""
        hour = episode.conditions.hour
        if hour is not None or episode.weather != "clear":
            self._opened.callback(self._restore_sky)
        self._scenery.set_weather(episode.weather)
        if hour is None:
            self._restore_sun()
        else:
            time_of_day.set_hour(self._rpc, self._settings, hour)

    def _restore_sun(self) -> None:
        if self._settings.utc_offset_h is not None:  # or else no flight can have moved it
            time_of_day.restore(self._rpc, self._settings)

    def _restore_sky(self) -> None:
        self._rpc.deadline_s = _CLOSING_DEADLINE_S
        with contextlib.suppress(Fault):
            self._scenery.set_weather("clear")
            self._restore_sun()

    def _park_spare_drones(self, episode: Episode) -> None:
        for name, vehicle in self._vehicles.items():
            if name not in episode.drones:
                vehicle.teleport_local(_PARKED)

    def _draw_and_pause(self) -> None:
        self._wait(_DRAW_S)
        self.pause()

    def _present_start(self) -> Start:
        pose, landed = self.locate(FLEET[0])
        start = Start(position=pose.position, yaw_deg=pose.yaw_deg)
        if landed:
            return start
        # The ground below is not known. Take it to be the origin's, unless the drone is lower.
        height_m = max(-pose.position[2], start.height_m)
        return Start(
            position=add(pose.position, (0, 0, height_m)), yaw_deg=pose.yaw_deg, height_m=height_m
        )

    def take_off(self, flight: FreeFlight) -> Start:
        """Bring Drone1 to a hover where it is, and return the ground under it."""
        start = self._present_start()
        self._examine_once(1, paint=False)
        self._open()
        self._begin(flight)
        vehicle = self._vehicles[FLEET[0]] = AirSimDrone(self._rpc, FLEET[0])
        self._opened.callback(self._stop_drones)
        vehicle.take_control(1.0)
        vehicle.find_origin()
        vehicle.hold_present_height()
        climb_m = start.hover.position[2] - vehicle.pose().position[2]
        vehicle.command([Setpoint(kind="move", duration_s=MOVE_S, down_mps=climb_m / MOVE_S)])
        self._wait(MOVE_S + _SETTLE_S)
        self._open_cameras(None)
        self._start_clock()
        return start

    def _begin(self, mission: Mission) -> None:
        self._mission = mission
        self._flying = list(mission.drones) if isinstance(mission, Episode) else [FLEET[0]]
        self._target, self._vehicles = None, {}

    def _open_cameras(self, target: StagedTarget | None) -> None:
        # One connection for each camera: a large frame would delay the calls behind it.
        self._camera_rpcs = {
            drone: self._opened.enter_context(self._connect()) for drone in self._flying
        }
        self._pool = self._opened.enter_context(futures.ThreadPoolExecutor(len(self._camera_rpcs)))
        for drone, rpc in self._camera_rpcs.items():
            if target:
                images.set_detection_filter(rpc, drone, target.name)
            images.frame(rpc, drone, self._camera)  # a camera draws only once it has been asked

    def _start_clock(self) -> None:
        self.pause()
        for drone in self._flying:
            self._vehicles[drone].find_origin()
            self._vehicles[drone].collision()
        self._zero_ns = self._clock_ns()
        self._now_s = 0.0

    def _place_drones(self, episode: Episode) -> None:
        goals = {self._vehicles[name]: start.hover for name, start in episode.drones.items()}
        misplaced = [vehicle for vehicle, goal in goals.items() if not vehicle.hovers_at(goal)]
        for _ in range(_PLACING_TRIES):
            for vehicle in misplaced:
                vehicle.teleport(goals[vehicle])
            self._wait(_SETTLE_S)
            if not (misplaced := [v for v, goal in goals.items() if not v.hovers_at(goal)]):
                return
        raise Fault(
            f"{misplaced[0].name} does not stay at its start {goals[misplaced[0]].position}; "
            "is the episode's map the one that is loaded?"
        )

    def _clock_ns(self) -> int:
        return self._rpc.read(wire.MultirotorState, "getMultirotorState", FLEET[0]).timestamp

    def _wait(self, duration_s: float) -> None:
        self._zero_ns = self._clock_ns()
        self._now_s = 0.0
        self.advance(duration_s)

    def command(self, drone: str, setpoints: Sequence[Setpoint]) -> None:
        """Replace what a drone is flying. The next `advance` sends the setpoints."""
        self._vehicles[drone].command(setpoints)

    def advance(self, t_s: float) -> None:
        """Let the world run, and steer the drones and the target until the clock reaches `t_s`."""
        if self._paused:
            self._rpc.call("simPause", False)
            self._paused = False
            self._depth_readers.clear()
        changed_at = time.monotonic()
        while True:
            now_s = (self._clock_ns() - self._zero_ns) / 1e9
            if now_s > self._now_s:
                self._now_s, changed_at = now_s, time.monotonic()
            elif time.monotonic() - changed_at > self._deadline_s:
                raise SimulatorLost(f"the clock of {self.address} has stopped")
            for vehicle in self._vehicles.values():
                vehicle.steer(now_s)
            if self._target:
                self._target.move(now_s)
            if now_s >= t_s:
                return
            time.sleep(_POLL_S)

    def pause(self) -> None:
        """Stop the world until the next `advance`."""
        if not self._paused:
            self._wait_for_sent_moves()
            self._rpc.call("simPause", True)
            self._paused = True

    def _wait_for_sent_moves(self) -> None:
        sent = [vehicle.preempted for vehicle in self._vehicles.values()]
        sent.append(self._target.last_move if self._target else None)
        futures.wait([pending for pending in sent if pending], timeout=0.5)

    def pose(self, drone: str) -> Pose:
        """Return where a drone is now."""
        return self._vehicles[drone].pose()

    def contact(self, drone: str) -> str | None:
        """Name what a drone has touched since the last call."""
        return self._vehicles[drone].contact()

    def target_position(self) -> Vec3 | None:
        """Return where the target's origin is now, or None in a free flight."""
        return self._target.bounds(self._now_s).pose.position if self._target else None

    def observe(self, drones: Sequence[str]) -> list[Frame]:
        """Pause the world, and take a frame for each of these drones in parallel."""
        self.pause()
        target = self._target
        bounds = target.bounds(self._now_s) if target else None

        def capture(drone: str) -> Frame:
            rpc, vehicle = self._camera_rpcs[drone], self._vehicles[drone]
            frame = images.frame(rpc, drone, self._camera)
            depth_m = self._depth_readers[drone] = cache(partial(images.depth_m, rpc, drone))
            box = position = extent = None
            if target and bounds:  # now, since detection works only straight after a frame
                box = target.box_in_frame(rpc, drone, frame.pose(vehicle.origin), bounds, depth_m)
                position, extent = bounds.pose.position, bounds.extent
            pose = vehicle.drawn_pose()
            self._truths[drone] = GroundTruth.of(pose, position, box, extent)
            return Frame(frame.image, pose)

        return list(self._pool.map(capture, drones))

    def ground_truth(self, drone: str) -> GroundTruth:
        """Return the truth about the last frame that `observe` took for this drone."""
        return self._truths[drone]

    def depth_m(self, drone: str) -> DepthImage:
        """Return the depth along the optical axis at each pixel of the drone's last frame.

        Call this before the next `advance`: AirSim can draw only the present instant.
        """
        if drone not in self._depth_readers:
            raise Fault(f"{drone} has no frame of this instant; call observe before depth_m")
        return images.depth_at_frame_size(self._depth_readers[drone](), self._camera)

    def scan(self, drone: str) -> tuple[Image, Points]:
        """Pause, and take the downward camera's frame and the LiDAR's points in the world."""
        self.pause()
        return lidar.scan(self._camera_rpcs[drone], self._vehicles[drone])

    def sees_target(self, drones: Sequence[str]) -> list[bool]:
        """Return whether each drone sees the target. Detection needs new frames, so take them."""
        self.observe(drones)
        return [self._truths[drone].visible for drone in drones]

    def _stop_drones(self) -> None:
        """Command zero velocity, because AirSim keeps flying a move after we disconnect."""
        self._rpc.deadline_s = _CLOSING_DEADLINE_S
        with contextlib.suppress(Fault):
            self._rpc.call("simPause", False)
            for _ in range(2):  # again, in case it overtook a move that was just before it
                for vehicle in self._vehicles.values():
                    vehicle.stop()
                    vehicle.steer(self._now_s)
                self._wait_for_sent_moves()
            for name, vehicle in self._vehicles.items():
                if name not in self._flying:
                    vehicle.teleport_local(Pose((0.0, 0.0, 0.0)))
                elif isinstance(self._mission, Episode) and self._mission.drone_scale != 1:
                    vehicle.take_control(1.0)

    def close(self) -> None:
        """Stop the drones, remove our props, restore the sky, and disconnect."""
        self._depth_readers.clear()
        self._opened.close()
