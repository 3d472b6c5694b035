"""A scene from a floor polygon: walls extruded and textured, and paths for people."""

import numpy as np
import shapely

from passerby.core.plane import to_points
from passerby.core.robot import Robot
from passerby.scenes import shapes, textures
from passerby.scenes.assets import Assets, Label
from passerby.scenes.figure import new_assets
from passerby.scenes.floor_plan import no_room
from passerby.scenes.ground import CELL, build_ground, walkable_cells
from passerby.scenes.scene import LEVEL, Rules, Scene

NEAREST_GOAL = 2.0  # metres
MAX_PEOPLE = 500

_HEIGHT = 2.7
_WALL_TEXTURE_WIDTH = 2.4
_CHUNK = 3.0  # metres: walls are culled in squares of this side
_FLOOR_PER_PERSON = 2.5  # square metres
_HIGHEST_LEVEL = 50


def build_building(name: str, floor: shapely.Polygon, robot: Robot) -> Scene:
    floor = shapely.orient_polygons(floor, exterior_cw=True)
    rings = [to_points(np.array(ring.coords[:-1])) for ring in (floor.exterior, *floor.interiors)]
    walkable = walkable_cells(floor, robot.radius)
    if (
        not walkable.any()
        or np.ptp(np.argwhere(walkable), axis=0).max() * CELL < NEAREST_GOAL + 0.2
    ):
        raise no_room(name, robot.radius)
    ground = build_ground(rings, walkable)
    capacity = min(int(floor.area / _FLOOR_PER_PERSON), MAX_PEOPLE)
    levels = [(min(n, capacity), 0, 0.5, 1.0, 7.0 + n) for n in range(_HIGHEST_LEVEL + 1)]
    return Scene(
        name=name,
        robot=robot,
        assets=_interior(ground.edges, complex(*floor.bounds[2:])),
        ground=ground,
        rules=Rules(
            arena=False,
            goal_radius=0.8,
            steering_radius=0.3,
            contact_radius=0.2,
            driving_margin=-0.05,
        ),
        levels=np.array(levels, LEVEL),
        lowest_level=0,
        test_level=10,
        max_people=capacity,
        outlines=rings,
    )


def _interior(edges: np.ndarray, far_corner: complex) -> Assets:
    assets = new_assets()
    lino = assets.add_material(Label.FLOOR, textures.floor_tiles((0.55, 0.47, 0.4)))
    panels = assets.add_material(Label.CEILING, textures.ceiling_panels())
    plaster = assets.add_material(Label.WALL, textures.office_wall())
    assets.add_fixture(shapes.sheet(0, far_corner + 1 + 1j, 0.0, 1.2, lino))
    assets.add_fixture(shapes.sheet(0, far_corner + 1 + 1j, _HEIGHT, 2.4, panels))

    # The texture runs on from one edge to the next, so a rough wall still looks like one wall.
    widths = abs(edges["end"] - edges["start"]) / _WALL_TEXTURE_WIDTH
    first_u = (np.cumsum(widths) - widths) % 1
    u = np.stack([first_u, first_u + widths], axis=1)
    chunks = np.round((edges["start"] + edges["end"]) / 2 / _CHUNK)
    order = np.argsort(chunks, kind="stable")
    for chunk in np.split(order, np.flatnonzero(np.diff(chunks[order])) + 1):
        start, end = edges["start"][chunk], edges["end"][chunk]
        assets.add_fixture(shapes.walls(start, end, _HEIGHT, plaster, u[chunk]))
    return assets.build()
