"""The assets that the embedded simulator ships with. Letter case is ignored."""

from collections.abc import Callable
from functools import partial

from ...cache import cached
from ..mesh import Mesh, ball, box, in_ned, lathe, moved
from . import bathroom, building, furniture, garage, kitchen, living, people, scenery, vehicles
from .materials import paint

_PLAIN = paint((190, 190, 190), gloss=0.05)

ASSETS: dict[str, Callable[[], Mesh]] = {
    # As Unreal's basic shapes are: 1 m across, with the origin at the centre.
    "Cube": lambda: box((0, 0, 0), (1, 1, 1), _PLAIN),
    "Sphere": lambda: ball((0, 0, 0), (0.5, 0.5, 0.5), _PLAIN._replace(gloss=0.35), 36),
    "Cylinder": lambda: lathe([(-0.5, 0.5), (0.5, 0.5)], _PLAIN, 36),
    "car": vehicles.car,
    "suv": vehicles.suv,
    "drone": vehicles.drone,
    "skateboard": vehicles.skateboard,
    "person": people.person,
    "cyclist": people.cyclist,
    "bench": furniture.bench,
    "bin": furniture.wheelie_bin,
    "trash_can": furniture.trash_can,
    "sofa": furniture.sofa,
    "chair": furniture.chair,
    "lamp": furniture.lamp,
    "street_lamp": furniture.street_lamp,
    "sign": furniture.sign,
    "plate": furniture.plate,
    "paint_can": furniture.paint_can,
    "duffel_bag": furniture.duffel_bag,
    "fence": furniture.fence,
    "house": scenery.house,
    "bungalow": partial(scenery.house, storeys=1),
    "hall": scenery.hall,
    "wall": scenery.wall,
    "pine": scenery.pine,
    "hedge": scenery.hedge,
    "junction": scenery.junction,
    "tree": scenery.tree,
    "bush": scenery.bush,
    "road": scenery.road,
    "asphalt": partial(scenery.slab, scenery.GROUNDS["asphalt"], 0.015),
    "paving": partial(scenery.slab, scenery.GROUNDS["paving"], 0.03),
    "kitchen_counter": kitchen.kitchen_counter,
    "kitchen_sink": kitchen.kitchen_sink,
    "stove": kitchen.stove,
    "fridge": kitchen.fridge,
    "dining_table": kitchen.dining_table,
    "dresser": kitchen.dresser,
    "bathtub": bathroom.bathtub,
    "toilet": bathroom.toilet,
    "basin": bathroom.basin,
    "washing_machine": bathroom.washing_machine,
    "ironing_board": bathroom.ironing_board,
    "clothes_rack": bathroom.clothes_rack,
    "bed": living.bed,
    "wardrobe": living.wardrobe,
    "television": living.television,
    "coffee_table": living.coffee_table,
    "potted_plant": living.potted_plant,
    "desk": living.desk,
    "bookshelf": living.bookshelf,
    "garage_door": garage.garage_door,
    "workbench": garage.workbench,
    "rug": building.rug,
    "picture": building.picture,
    "window": building.window,
    "front_door": building.front_door,
    "doorway": building.doorway,
    "ceiling": building.ceiling,
    "ceiling_lamp": building.ceiling_lamp,
    **{f"wall_{name}": partial(building.partition, look) for name, look in building.WALLS.items()},
    **{
        f"floor_{name}": partial(scenery.slab, look, 0.02) for name, look in building.FLOORS.items()
    },
}

# For the Unreal assets that published episodes name.
STAND_INS: dict[str, Callable[[], Mesh]] = {
    # Its front is its +y, and published plates stand 2.55 m from its origin.
    "Car_01": lambda: moved(vehicles.car(), turn_deg=-90, scale=1.09),
    "Saloon_ISM_NewMat": vehicles.car,
    "009_SUV_ISM_NewMat": vehicles.suv,
    "BicycleMan": people.cyclist,
    "Quadrotor1": vehicles.drone,
    "Skateboard_01": vehicles.skateboard,
    "bin_02": furniture.wheelie_bin,
    "Mesh_garbageA": furniture.trash_can,
    "Mesh_sign": furniture.sign,
    "Sofa_01": furniture.sofa,
    "Chair_01": furniture.chair,
    "Paint_Can_01": furniture.paint_can,
    "Dufflebag_01": furniture.duffel_bag,
    "Lamp_01": furniture.lamp,
}

UNPAINTED = ("road", "junction", "asphalt", "paving")  # all others take a colour somewhere
OVERHEAD = ("ceiling", "ceiling_lamp", "doorway")  # a plan leaves them out, to show what is below
GROUND = "ground:"  # prefix of the meshes that a map stands on; episodes cannot spawn them

_SPAWNABLE = {name.lower(): build for name, build in (ASSETS | STAND_INS).items()}


def known(asset: str) -> bool:
    """Return whether an asset of this name is shipped."""
    return asset.lower() in _SPAWNABLE


@cached
def mesh_of(asset: str) -> Mesh:
    """Return an asset's triangles in its own frame: x forward, y right and z down."""
    if asset.startswith(GROUND):
        return in_ned(scenery.ground(asset.removeprefix(GROUND)))
    return in_ned(_SPAWNABLE[asset.lower()]())
