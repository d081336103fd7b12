"""Level ground, props, and drones that fly among them and bump into them."""

import math
from typing import NamedTuple

import numpy as np

from ..core.conditions import Conditions
from ..core.episode import TERRAIN, Fixture, Map, Prop
from ..core.geometry import Pose, Vec3, add, dot, scaled, subtract
from .assets.props import GROUND
from .assets.surfaces import Look, surface
from .cache import cached
from .catalogue import is_model
from .daylight import Daylight, daylight
from .kernel import Singles
from .own_files.store import pin
from .physics import contact, rays
from .physics.dynamics import Body, Goal
from .render.renderer import Renderer, Rendering
from .scene import Actor, Paint, Scene, bounds
from .terrain import Relief

GROUND_NAME = "Ground"
_GROUND_SIZE_M = 60_000.0  # past the horizon, from anywhere that an episode can be
_UP: Vec3 = (0.0, 0.0, -1.0)
_CONTACT_ROUNDS = 4  # a corner pushes from three sides
_GRAZING_SLOPE = 0.05  # about 3 degrees: a command this near to parallel does not press on it
_TERRAIN_WIDTH_M = 20.0  # a model that is this long and this wide is taken to be a whole scene
_FLOOR_GAP_M = 0.005  # so that the level ground does not flicker through a model's floor


class Touch(NamedTuple):
    """What a drone touched, and the unit normal of the surface there."""

    name: str
    normal: Vec3


class Hit(NamedTuple):
    """What a ray met first, and how far away it is."""

    name: str
    distance_m: float


def actor_of(prop: Prop) -> Actor:
    """Return an actor with a prop's shape and pose, but without its paint."""
    if not is_model(prop.asset):
        return Actor(prop.asset, prop.pose, prop.scale)
    asset = pin(prop.asset)
    is_wide = (2 * bounds(asset)[1] * prop.scale)[:2].min() >= _TERRAIN_WIDTH_M
    is_terrain = bool(is_wide) or (isinstance(prop, Fixture) and prop.name == TERRAIN)
    return Actor(asset, prop.pose, prop.scale, is_terrain=is_terrain)


def _grazes(velocity_mps: Vec3, normal: Vec3) -> bool:
    """Return whether a commanded velocity leads along a surface or away from it."""
    return -dot(velocity_mps, normal) < _GRAZING_SLOPE * math.hypot(*velocity_mps)


@cached
def _paint_of(look: Look) -> Paint:
    picture = surface(look)
    return Paint() if picture is None else Paint.of(picture)


class World:
    """A map's scene, the drones that fly in it, and the renderer that draws their views."""

    def __init__(
        self, place: Map, ground_z: float | None = None, camera: Renderer | None = None
    ) -> None:
        """Build a map. `ground_z` lowers or raises all of it. `camera` is the renderer to use."""
        self.ground_z = place.ground_z if ground_z is None else ground_z
        self.weather = "clear"
        self.conditions = Conditions()
        self.scene = Scene()
        self.bodies: dict[str, Body] = {}
        self.camera = camera or Renderer()
        self._has_models = False
        size = (_GROUND_SIZE_M, _GROUND_SIZE_M, 1.0)
        ground = Actor(GROUND + place.ground, Pose((0, 0, self.ground_z)), size, solid=False)
        self.scene.spawn(GROUND_NAME, ground)
        for fixture in place.props:
            self.add_prop(fixture.name, fixture, lowered_m=self.ground_z - place.ground_z)

    @property
    def daylight(self) -> Daylight:
        """The sun, the sky and the air that the weather and the conditions give."""
        return daylight(self.weather, self.conditions)

    @property
    def relief(self) -> Relief:
        """The uneven ground of the scene as it is now."""
        return Relief(self.scene, self.ground_z)

    def add_prop(self, name: str, prop: Prop, lowered_m: float = 0.0) -> None:
        """Put a painted prop into the scene, under this name."""
        actor = actor_of(prop)
        actor.paint = _paint_of(Look.of(prop))
        if lowered_m:
            actor.pose = actor.pose._replace(position=add(prop.position, (0, 0, lowered_m)))
        if is_model(actor.asset):
            self._has_models = True
            self.scene.actors[GROUND_NAME].pose = Pose((0, 0, self.ground_z + _FLOOR_GAP_M))
        self.scene.spawn(name, actor)

    def add_drone(self, name: str, pose: Pose) -> None:
        """Put a drone into the world, at rest at this pose."""
        self.bodies[name] = Body(pose.position, pose.yaw_deg)
        self.scene.spawn(name, Actor("drone", pose, solid=False, moves=True))

    def show_drones(self) -> None:
        """Bring the drones' actors to where their bodies are."""
        for name, body in self.bodies.items():
            self.scene.move(name, body.pose)

    def fly(self, drone: str, goal: Goal | None, dt_s: float) -> Touch | None:
        """Fly one step, and return what the drone touched.

        A drone that flies into something stops where it first touches, and does not slide along
        it. On AirSim, friction holds a drone in the same way. It can still turn, and fly away
        or along the surface.
        """
        body = self.bodies[drone]
        climb_mps = max(abs(body.velocity_mps[2]), abs(goal.velocity_mps[2]) if goal else 0.0)
        if self._has_models and climb_mps * dt_s > 0.8 * contact.HULL_HALF_HEIGHT_M:
            # In one step the hull's centre could pass a model's roof, which has no thickness.
            earlier = self.fly(drone, goal, dt_s / 2)
            return self.fly(drone, goal, dt_s / 2) or earlier
        before = body.position
        body.step(goal, dt_s)
        if (found := self.overlap(drone)) is None:
            return None
        touch, shift = found
        travel = subtract(body.position, before)
        inward_m = -dot(travel, touch.normal)
        if goal and _grazes(goal.velocity_mps, touch.normal):
            inward_mps = min(dot(body.velocity_mps, touch.normal), 0.0)
            body.velocity_mps = subtract(body.velocity_mps, scaled(touch.normal, inward_mps))
        elif inward_m > 0:
            free_share = max(0.0, 1 - dot(shift, touch.normal) / inward_m)
            body.position = add(before, scaled(travel, free_share))
            body.velocity_mps = (0.0, 0.0, 0.0)
        self._push_free(drone)
        return touch

    def _push_free(self, drone: str) -> None:
        """Move a drone out of whatever still reaches into it, such as a target that moves."""
        body = self.bodies[drone]
        for _ in range(_CONTACT_ROUNDS):
            if (found := self.overlap(drone)) is None:
                return
            body.position = add(body.position, found[1])

    def overlap(self, drone: str) -> tuple[Touch, Vec3] | None:
        """Return something that overlaps the drone's hull, and the shift that frees the drone."""
        centre = self.bodies[drone].position
        sunk_m = centre[2] + contact.HULL_HALF_HEIGHT_M - self.ground_z
        if sunk_m > 1e-9:
            return Touch(GROUND_NAME, _UP), scaled(_UP, sunk_m)
        packed = self.scene.packed
        row, gap = contact.deepest_contact(packed, centre)
        if row >= 0:
            shift, normal = contact.push_apart(gap, contact.HULL_RADIUS_M)
            return Touch(packed.names[row], normal), shift
        for name, other in self.bodies.items():
            if name == drone or math.dist(centre, other.position) > 2 * contact.HULL_RADIUS_M:
                continue
            gap = contact.stretched(subtract(centre, other.position))
            if dot(gap, gap) < (2 * contact.HULL_RADIUS_M - 1e-6) ** 2:
                shift, normal = contact.push_apart(gap, 2 * contact.HULL_RADIUS_M)
                return Touch(name, normal), shift
        return None

    def cast(self, origin: Vec3, direction: Vec3, ignore: str | None = None) -> Hit | None:
        """Return the first actor along a ray, other than the one to ignore."""
        packed = self.scene.packed
        rows = np.flatnonzero(np.arange(len(packed.names)) != packed.row(ignore))
        hit = rays.first_hit(packed, rows, origin, direction)
        return Hit(packed.names[hit.row], hit.distance_m) if hit else None

    def look(
        self, drone: str, mount: Pose | None = None, depth_buffer: Singles | None = None
    ) -> Rendering:
        """Render a drone's view: from its forward camera, or from the world pose `mount`."""
        pose = mount or self._camera_pose(drone)
        return self.camera.render(
            self.scene.packed, pose, self.daylight, hidden=drone, depth_buffer=depth_buffer
        )

    def sees(self, drone: str, actor: str) -> bool:
        """Return whether an actor would have a pixel in a drone's view that fog does not hide."""
        pose = self._camera_pose(drone)
        return self.camera.shows(self.scene.packed, pose, actor, drone, self.daylight.sight_m)

    def _camera_pose(self, drone: str) -> Pose:
        return self.camera.camera.pose(self.scene.actors[drone].pose)
