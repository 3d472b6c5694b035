"""Layouts of `interiors` as a user's files might show them, so that a policy goes by shape."""

import zlib
from colorsys import hsv_to_rgb
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
import shapely
from scipy.ndimage import distance_transform_edt, gaussian_filter

from passerby.core.grid import FREE, OCCUPIED, OccupancyGrid
from passerby.scenes.footprints import footprint
from passerby.scenes.imported.floor_map import plan_from_map
from passerby.scenes.kit import materials
from passerby.scenes.model import Label, Material, Model, Tint
from passerby.scenes.plan import Plan

_LOOKS, _FURNITURE_LOOKS = 48, 6
_PATTERNS = (
    *(materials.BOARDS, materials.PARQUET, materials.TILES, materials.CARPET, materials.LEAVES),
    *(materials.BRICK, materials.STONE, materials.PLASTER, materials.DOORS, materials.CRATE),
)
_ROOFLESS = 0.3  # of layouts
_SHRUNK = 0.62, 0.9  # of its size: doors are then 0.75 to 1.4 m wide
_RAGGED = 0.05  # metres: the most that a wall's noise spreads
_SPECKS = 0.12  # the most per square metre


def restyled(plan: Plan, random: np.random.Generator) -> Plan:
    """With any pattern in any colour on any surface, and at times no ceiling, as in scans."""
    look, is_roofless, placements = random.integers(_LOOKS), random.random() < _ROOFLESS, []
    for thing in plan.placements:
        label = thing.model.surfaces[0].material.label
        if not (label == Label.CEILING and is_roofless):
            own = random.integers(_FURNITURE_LOOKS) if label == Label.OBSTACLE else look
            placements.append(thing._replace(model=_in_look(thing.model, int(own))))
    return replace(plan, name="interiors-restyled", placements=placements)


def mapped(plan: Plan, random: np.random.Generator, radius: float) -> Plan:
    """As a ragged laser map of a tighter building, with furniture as walls and specks as poles."""
    solids = [footprint(thing, 0.3) for thing in plan.placements if thing.solid]
    floor, cell = plan.floor.difference(shapely.union_all(solids)), random.choice([0.05, 0.1])
    step = cell / random.uniform(*_SHRUNK)
    x, y = np.meshgrid(*(np.arange(-1, side + 1, step) for side in floor.bounds[2:]))
    free = shapely.contains_xy(floor, x, y)
    depth = cell * (distance_transform_edt(free) - distance_transform_edt(~free))
    noise = gaussian_filter(random.normal(size=free.shape), 0.1 / cell)
    free = depth > random.uniform(0, _RAGGED) * noise / noise.std()
    free &= random.random(free.shape) > random.uniform(0, _SPECKS) * cell**2
    grid = OccupancyGrid(np.where(free, FREE, OCCUPIED).astype(np.uint8), float(cell), (0, 0, 0))
    return replace(plan_from_map("interiors-mapped", grid, radius), destinations=plan.destinations)


@lru_cache(8192)
def _in_look(model: Model, look: int) -> Model:
    surfaces = (each._replace(material=_finish(each.material, look)) for each in model.surfaces)
    return Model(*surfaces, shadow=model.shadow, two_sided=model.two_sided)


@cache
def _finish(material: Material, look: int) -> Material:
    own = 0 if material.texture is None else zlib.crc32(material.texture.tobytes())
    random = np.random.default_rng([look, material.label, material.tint, own])
    pattern = _PATTERNS[random.integers(len(_PATTERNS))].texture
    assert pattern is not None
    shade = pattern.mean(-1, keepdims=True) / pattern.mean()
    shade = 1 + random.choice([0, 0.5, 1, 1.5]) * (shade - 1)
    hue = random.uniform(0.05, 0.15) if random.random() < 0.4 else random.random()  # often wood's
    colour = hsv_to_rgb(hue, 0.8 * random.random() ** 2, 1 - 0.85 * random.random() ** 2)
    tint = Tint.PLASTER if random.random() < 0.3 else Tint.NONE
    return Material(material.label, (shade * colour).clip(0, 1), tint, material.glows)
