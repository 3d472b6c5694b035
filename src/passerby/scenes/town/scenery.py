"""Towns in 3D: their ground, buildings, trees and posts, packed for the renderer."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import shapely

from passerby.core.plane import to_xy
from passerby.scenes.assets import INSTANCE, Assets, pack_assets
from passerby.scenes.model import Material, Model, Surface
from passerby.scenes.palettes import PALETTES
from passerby.scenes.shapes import sheet
from passerby.scenes.stage import PLACE
from passerby.scenes.town import models
from passerby.scenes.town.layout import Town
from passerby.scenes.town.models import library, mesh_of
from passerby.scenes.town.streets import Street

_PAVEMENT = 3.5  # metres wide
_TILE, _EXTENT = 96.0, 192.0  # metres: the ground is cut into squares, so that most can be culled
_LAYER = 0.006  # metres between the flat things that lie on one another
_DASH, _STRIPE, _LINE_WIDTH = 3, 0.5, 0.2  # metres


class Scenery(NamedTuple):
    towns: Sequence[Town]
    assets: Assets
    places: np.ndarray  # [towns] PLACE


def build_scenery(towns: Sequence[Town], randoms: Sequence[np.random.Generator]) -> Scenery:
    meshes, fixtures = list(library().values()), []
    for town, random in zip(towns, randoms, strict=True):
        ground = _ground(town)
        flat = instances(0j, 1, (1, 1, 1), len(meshes) + np.arange(len(ground)), 0)
        meshes += ground
        fixtures.append(np.concatenate([flat, *_standing(town, random)], dtype=INSTANCE))
    places = np.zeros(len(towns), PLACE)
    places["fixture_count"] = list(map(len, fixtures))
    places["first_fixture"] = places["fixture_count"].cumsum() - places["fixture_count"]
    places["lights"] = places["shadows"] = places["noise"] = True
    return Scenery(towns, pack_assets(meshes, np.concatenate(fixtures, dtype=INSTANCE)), places)


def instances(position: Any, facing: Any, size: Any, mesh: Any, palette: Any) -> np.ndarray:
    """INSTANCEs from their fields, which are broadcast. `size` is a triple of such."""
    fields = np.broadcast_arrays(position, facing, *size, 1.0, mesh, palette)
    made = np.zeros(fields[0].shape, INSTANCE)
    for name, values in zip(INSTANCE.names or (), fields, strict=True):
        made[name] = values
    return made


def posts(town: Town, control: str) -> tuple[np.ndarray, np.ndarray]:
    """For each of the town's `stop_lines`, a place on the kerb to its right, and the way back."""
    spots = town.network.spots[town.network.ways["first"][town.stop_lines(control)]]
    tried = spots["position"][:, None] - 1j * spots["ahead"][:, None] * np.arange(2, 12, 0.25)
    first_off = (~shapely.contains_xy(town.tarmac, tried.real, tried.imag)).argmax(axis=1)
    return tried[np.arange(len(tried)), first_off] - 0.5j * spots["ahead"], -spots["ahead"]


def _ground(town: Town) -> list[Model]:
    """Grass everywhere, pavement along the streets, then the road and its paint."""
    corner = complex(_EXTENT, _EXTENT) * 4
    ground = [Model(sheet(-corner, corner, 0, 4, models.GRASS), shadow=False)]
    tarmac = town.tarmac.simplify(0.08)
    areas = tarmac.buffer(_PAVEMENT, quad_segs=3).simplify(0.3), tarmac
    for layer, (area, material) in enumerate(
        zip(areas, (models.PAVING, models.ASPHALT), strict=True), 1
    ):
        for x, y in product(np.arange(-_EXTENT, _EXTENT, _TILE), repeat=2):
            piece = area.intersection(shapely.box(x, y, x + _TILE, y + _TILE))
            if piece.area > 0:
                triangles = shapely.constrained_delaunay_triangles(piece)
                corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]
                ground.append(_flat(corners, layer, material))
    marks = np.concatenate([*map(_dashes, town.painted_lines()), *map(_stripes, town.zebras)])
    tiles = (marks[:, 0] / (_TILE * 2 / 3)).round()
    for tile in np.unique(tiles):
        triangles = to_xy(marks[tiles == tile][:, [0, 1, 2, 0, 2, 3]]).reshape(-1, 3, 2)
        ground.append(_flat(triangles, 3, models.PAINT))
    return ground


def _flat(corners: np.ndarray, layer: int, material: Material) -> Model:
    """From [T, 3, 2] triangles that run either way round."""
    lifted = np.insert(corners, 2, layer * _LAYER, axis=-1)
    colour = (0.92, 0.92, 0.88) if material is models.PAINT else (1, 1, 1)
    return Model(Surface(lifted, corners / 4, material, colour), shadow=False, two_sided=True)


def _dashes(line: np.ndarray) -> np.ndarray:
    """[N, 4] corners along a line of points that are a metre apart."""
    end = line[_DASH :: 2 * _DASH]
    start = line[:: 2 * _DASH][: len(end)]
    side = 0.5j * _LINE_WIDTH * (end - start) / abs(end - start)
    return np.stack([start - side, end - side, end + side, start + side], 1)


def _stripes(zebra: np.ndarray) -> np.ndarray:
    across = zebra[3] - zebra[0]
    steps = np.arange(_STRIPE, abs(across) - _STRIPE, 2 * _STRIPE)[:, None]
    return zebra[[0, 1, 1, 0]] + (steps + _STRIPE * np.array([0, 0, 1, 1])) * across / abs(across)


def _standing(town: Town, random: np.random.Generator) -> list[np.ndarray]:
    shapely.prepare(clear := town.tarmac.buffer(_PAVEMENT - 0.5, quad_segs=2))
    made = [instances(*posts(town, "has_sign"), (1, 1, 1), mesh_of("stop sign"), 0)]
    for street, side in product(town.streets, (-1, 1)):
        houses = _buildings(street, side, random)
        corners = np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j])[:, None] / 2
        offsets = corners.real * houses["scale_x"] + 1j * corners.imag * houses["scale_y"]
        plots = shapely.polygons(to_xy((houses["position"] + houses["facing"] * offsets).T))
        made.append(houses[~shapely.intersects(clear, plots)])

        along = np.arange(16, street.along[-1] - 16, 7.0)
        along = along[random.random(len(along)) < random.uniform(0.1, 0.7)]
        is_tree, facing = random.random(len(along)) < 0.65, _towards(street, along, side)
        size = np.where(is_tree, random.uniform(0.7, 1.4, len(along)), 1)
        position = street.at(along, side * (street.half_width + np.where(is_tree, 2.6, 0.6)))
        meshes = np.where(is_tree, mesh_of("tree"), mesh_of("lamp"))
        made.append(instances(position, facing, (size,) * 3, meshes, 0))
    return made


def _buildings(street: Street, side: int, random: np.random.Generator) -> np.ndarray:
    """A row along one side, with a gap now and then."""
    widths = random.uniform(7, 16, 14)
    along = 8 + widths.cumsum() - widths / 2
    kept = (along < street.along[-1] - 8) & (random.random(len(along)) > 0.12)
    widths, along, count = widths[kept], along[kept], kept.sum()
    depths, back = random.uniform((7, _PAVEMENT + 0.5), (11, _PAVEMENT + 3), (count, 2)).T
    kinds = random.integers((0, 1), (models.STYLES, models.MOST_STOREYS + 1), (count, 2)).tolist()
    houses = instances(
        street.at(along, side * (street.half_width + back + depths / 2)),
        _towards(street, along, side),
        (depths, widths, models.STOREY),
        np.array([mesh_of("building", *kind) for kind in kinds], int),
        random.integers(PALETTES, size=count),
    )
    houses["repeats"] = (widths / random.uniform(2.5, 4.5, count)).round()
    return houses


def _towards(street: Street, along: np.ndarray, side: int) -> np.ndarray:
    """From that side to the street's middle."""
    way = street.at(along, 0) - street.at(along, side)
    return way / abs(way)
