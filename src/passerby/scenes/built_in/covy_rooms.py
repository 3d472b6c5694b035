"""Covy's three rooms of 4 x 4 m: with nothing, four fixed cylinders, or four that move."""

import numpy as np
import shapely

from passerby.scenes import shapes
from passerby.scenes.kit import materials
from passerby.scenes.model import Label, Material, Model
from passerby.scenes.plan import Plan
from passerby.scenes.rules import (
    CYLINDER_RADIUS,
    CYLINDER_SIDES,
    ROOM,
    ROOM_REACH,
    Rules,
    level_table,
)

NAMES = "room-empty", "room-static", "room-dynamic"

_HEIGHT = 2.5  # above any laser
_CLOCKWISE = np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j])


def plan(name: str) -> Plan:
    """There is one level, 0."""
    profile = [(0.0, CYLINDER_RADIUS), (_HEIGHT, CYLINDER_RADIUS)]
    cylinder = Model(
        shapes.lathe(profile, Material(Label.OBSTACLE), (0.2, 0.4, 0.8), CYLINDER_SIDES)
    )
    room = Plan(
        name,
        shapely.box(-ROOM_REACH, -ROOM_REACH, ROOM_REACH, ROOM_REACH),
        Rules(ROOM, goal_radius=0.15, strict=True),
        robot="covy",
        effects=frozenset(),
        indoors=False,
        levels=level_table(people=[0], boxes=4 * (name == "room-dynamic"), fastest=0.1),
        test_levels=(0, 0),
        max_people=0,
        destinations=1,
        cylinder=cylinder,
    )
    corners, u = ROOM_REACH * _CLOCKWISE, np.tile([0, 2.0], (4, 1))
    walls = shapes.walls(corners, np.roll(corners, -1), _HEIGHT, materials.PANELLED, u)
    floor = shapes.sheet(corners[2], corners[0], 0.0, 1.2, materials.LINO)
    room.put(Model(walls, floor, shadow=False), solid=False)
    for corner in corners if name == "room-static" else ():
        room.put(cylinder, corner / 2)
    return room
