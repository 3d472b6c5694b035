"""A plan from an occupancy grid: its outline raised into walls."""

import numpy as np

from passerby.core.grid import OccupancyGrid
from passerby.scenes import shapes
from passerby.scenes.assemble import NoRoomError
from passerby.scenes.footprints import rings
from passerby.scenes.ground import ring_edges
from passerby.scenes.imported.outline import clean_floor
from passerby.scenes.kit import materials
from passerby.scenes.model import Model
from passerby.scenes.plan import LAMP_SPACING, Plan
from passerby.scenes.rules import GUIDED
from passerby.scenes.survey import find_walkable, is_roomy

_MEND = "; check a map's `resolution`, `negate` and `free_thresh`, or an image's --scale"
_HEIGHT = 2.7
_WALL_TEXTURE_WIDTH = 2.4
_CHUNK = 3.0  # metres: walls are culled in squares of this side


def plan_from_map(name: str, grid: OccupancyGrid, radius: float) -> Plan:
    """Of all that a robot of `radius` can reach."""
    try:
        floor, origin = clean_floor(name, grid, radius)
    except NoRoomError as error:
        raise NoRoomError(name, radius, _MEND) from error
    if not is_roomy(find_walkable(floor, radius, floor.bounds)):
        raise NoRoomError(name, radius, _MEND)
    plan = Plan(name, floor, GUIDED, origin=origin, grid=grid)
    far_corner = complex(*floor.bounds[2:]) + 1 + 1j
    surfaces = [
        shapes.sheet(0, far_corner, 0.0, 1.2, materials.LINO),
        shapes.sheet(0, far_corner, _HEIGHT, LAMP_SPACING, materials.PANELS),
    ]
    # The texture runs on from one edge to the next, so a rough wall still looks like one wall.
    edges = ring_edges(rings(floor, solid=False))
    widths = abs(edges["end"] - edges["start"]) / _WALL_TEXTURE_WIDTH
    first_u = (np.cumsum(widths) - widths) % 1
    u = np.stack([first_u, first_u + widths], axis=1)
    chunks = np.round((edges["start"] + edges["end"]) / 2 / _CHUNK)
    order = np.argsort(chunks, kind="stable")
    for chunk in np.split(order, np.flatnonzero(np.diff(chunks[order])) + 1):
        start, end = edges["start"][chunk], edges["end"][chunk]
        surfaces.append(shapes.walls(start, end, _HEIGHT, materials.PANELLED, u[chunk]))
    for surface in surfaces:
        plan.put(Model(surface, shadow=False), solid=False)
    return plan
