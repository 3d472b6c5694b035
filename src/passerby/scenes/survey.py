"""Working out a Ground from the polygon of a free floor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from scipy import ndimage

from passerby.core.grid import shortest_paths
from passerby.core.plane import to_xy
from passerby.scenes.footprints import rings
from passerby.scenes.ground import (
    BUCKET,
    CELL,
    CELLS_PER_BUCKET,
    DESTINATION,
    GROUP,
    HALF_MOVE,
    MILESTONE,
    REACH,
    SEAT_RADIUS,
    Ground,
    ring_edges,
)
from passerby.scenes.rules import NEAREST_GOAL

_NEIGHBOURS = np.ones((3, 3))
_BRUSH = 0.7  # of the body's radius
_ELBOW_ROOM = 0.15  # metres to spare when passing someone who stands
_DETOUR = 1.5  # metres beyond them within which there must be a way round


class Walkable(NamedTuple):
    """Where the centre of a disc can be."""

    corner: complex
    cells: np.ndarray  # [rows, columns] bool, all connected
    radius: float


def is_roomy(walkable: Walkable) -> bool:
    """Whether the shortest trip fits."""
    cells = np.argwhere(walkable.cells)
    return len(cells) > 0 and np.ptp(cells, axis=0).max() * CELL >= NEAREST_GOAL + 0.2


def find_walkable(free: shapely.Geometry, radius: float, bounds: Sequence[float]) -> Walkable:
    """`bounds` is the (left, bottom, right, top) that the grid must cover."""
    corner = np.round(np.array(bounds[:2]) - 1)
    columns, rows = ((bounds[2:] - corner) // BUCKET + 1).astype(int) * CELLS_PER_BUCKET
    y, x = (np.mgrid[:rows, :columns] + 0.5) * CELL
    # The chords of a rounded corner cut into the disc's room by half a percent.
    inner = free.buffer(-1.005 * max(radius, HALF_MOVE), quad_segs=8)
    fits = shapely.contains_xy(inner, x + corner[0], y + corner[1])
    return Walkable(complex(*corner), largest_region(fits), radius)


def largest_region(mask: np.ndarray) -> np.ndarray:
    regions, _ = ndimage.label(mask, _NEIGHBOURS)
    return mask & (regions == np.bincount(regions[mask], minlength=1).argmax())


def build_ground(
    free: shapely.Geometry,
    walkable: Walkable,
    landmarks: Sequence[complex],
    destination_count: int,
    passers: Sequence[Walkable] = (),
) -> Ground:
    """People who stop at a destination must leave a way past for each of `passers`."""
    corner, cells, radius = walkable
    spots = np.flatnonzero(cells).astype(np.int32)
    nearest = ndimage.distance_transform_edt(~cells, return_distances=False, return_indices=True)
    nearest_spot = (np.cumsum(cells, dtype=np.int32) - 1).reshape(cells.shape)[tuple(nearest)]
    chosen = np.random.default_rng(0).integers(len(spots), size=destination_count, dtype=np.int32)
    columns, rows = (to_xy(np.array(landmarks, complex) - corner) / CELL).astype(int).T
    chosen[: len(landmarks)] = nearest_spot[rows, columns]

    rows, columns = np.divmod(spots[chosen], np.int64(cells.shape[1]))
    targets = list(zip(rows.tolist(), columns.tolist(), strict=True))
    destinations = np.zeros(destination_count, DESTINATION)
    destinations["position"] = corner + (columns + 0.5 + 1j * (rows + 0.5)) * CELL
    if passers:
        room = ndimage.distance_transform_edt(cells) * CELL
        destinations["seats"] = [_seats(at, room[at], radius, passers) for at in targets]
    first_moves, milestones = [], []
    for at in targets:
        prices, moves = shortest_paths(cells.view(np.uint8), *at)
        first_moves.append(moves.take(spots))
        milestones.append(prices.take(spots[::MILESTONE]))
    edges = ring_edges(rings(_around(free, radius, destinations["position"][0]), solid=False))
    return Ground(
        corner,
        cells.shape[0],
        cells.shape[1],
        edges,
        *_index_edges(edges, corner, np.array(cells.shape) // CELLS_PER_BUCKET),
        nearest_spot.ravel(),
        spots,
        destinations,
        np.concatenate(first_moves),
        np.concatenate(milestones),
    )


def _around(free: shapely.Geometry, radius: float, point: complex) -> shapely.Geometry:
    """The part of the floor that holds `point`, less the cracks that no such disc can enter."""
    brush = _BRUSH * radius
    opened = free.buffer(-brush, join_style="mitre").buffer(brush, join_style="mitre")
    if not opened.is_valid:  # the mitres of a ragged wall can cross
        opened = shapely.make_valid(opened, method="structure", keep_collapsed=False)
    parts = shapely.get_parts(shapely.intersection(opened, free, grid_size=1e-4))
    inside = shapely.contains_xy(parts, point.real, point.imag)
    return parts[inside.argmax()].simplify(0.001)


def _seats(at: tuple[int, int], room: float, radius: float, passers: Sequence[Walkable]) -> int:
    for seats, spread in ((GROUP, SEAT_RADIUS), (1, 0.0)):
        if room > spread + CELL / 2 and all(
            _can_pass(each, at, radius + spread) for each in passers
        ):
            return seats
    return 0


def _can_pass(passer: Walkable, at: tuple[int, int], radius: float) -> bool:
    """Whether a disc of `radius` at a cell leaves the floor round it in one piece."""
    blocked = (radius + passer.radius + _ELBOW_ROOM) / CELL
    half = int(blocked + _DETOUR / CELL)
    top, left = max(at[0] - half, 0), max(at[1] - half, 0)
    window = passer.cells[top : at[0] + half + 1, left : at[1] + half + 1]
    rows, columns = np.indices(window.shape)
    outside = np.hypot(rows + top - at[0], columns + left - at[1]) > blocked
    before, _ = ndimage.label(window, _NEIGHBOURS)
    after, pieces = ndimage.label(window & outside, _NEIGHBOURS)
    origin = np.zeros(pieces + 1, int)
    origin[after] = before
    return len(set(origin[1:])) == pieces


def _index_edges(
    edges: np.ndarray, corner: complex, shape: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    y, x = (np.indices(tuple(shape)).reshape(2, -1) + 0.5) * BUCKET
    segments = shapely.linestrings(to_xy(np.stack([edges["start"], edges["end"]], axis=1) - corner))
    buckets, members = shapely.STRtree(segments).query(
        shapely.points(x, y), predicate="dwithin", distance=REACH + BUCKET / np.sqrt(2)
    )
    return np.searchsorted(buckets, np.arange(len(x) + 1)).astype(np.int32), members.astype(
        np.int32
    )
