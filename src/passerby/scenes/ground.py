"""A scene seen from above: the edges of what is solid, and shortest paths between them."""

from typing import NamedTuple

import numpy as np
import shapely
from scipy import ndimage

from passerby.core.grid import shortest_paths
from passerby.core.jit import record
from passerby.core.plane import to_xy

CELL = 0.1  # metres: the side of a cell of the path grid
BUCKET = 0.5  # metres: the side of a cell of the edge index
REACH = 1.4  # metres: a bucket lists every edge this near to any point in it
DESTINATIONS = 128

EDGE = record(
    start=np.complex128,  # the solid side is to the left of start -> end
    end=np.complex128,
    along=np.complex128,  # unit vector from start to end
    before=np.complex128,  # `along` of the edge that ends at start
    after=np.complex128,  # `along` of the edge that starts at end
)


class Ground(NamedTuple):
    """What is the same in every episode. Both grids start at (0, 0) and are indexed [y, x]."""

    edges: np.ndarray  # EDGE
    bucket_spans: np.ndarray  # [rows, columns, 2] int32: first and past-last place in bucket_edges
    bucket_edges: np.ndarray  # int32 indices into edges
    nearest_spot: np.ndarray  # [rows, columns] int32: for each cell, an index into spots
    spots: np.ndarray  # complex: centres of the cells where the robot fits and can get to
    destinations: np.ndarray  # [D] int32 indices into spots
    first_moves: np.ndarray  # [D, spots] uint8: index in MOVES on the shortest path there


def open_ground() -> Ground:
    """The ground of a scene whose obstacles are all placed anew in each episode."""
    return Ground(
        edges=np.zeros(0, EDGE),
        bucket_spans=np.zeros((1, 1, 2), np.int32),
        bucket_edges=np.zeros(0, np.int32),
        nearest_spot=np.zeros((1, 1), np.int32),
        spots=np.zeros(0, complex),
        destinations=np.zeros(0, np.int32),
        first_moves=np.zeros((0, 0), np.uint8),
    )


def ring_edges(rings: list[np.ndarray]) -> np.ndarray:
    """The EDGE array of closed rings of complex points, each with its solid side on the left."""
    edges = [np.zeros(0, EDGE)]
    for ring in rings:
        end = np.roll(ring, -1)
        along = (end - ring) / abs(end - ring)
        columns = (ring, end, along, np.roll(along, 1), np.roll(along, -1))
        edges.append(np.stack(columns, axis=1).view(EDGE)[:, 0])
    return np.concatenate(edges, dtype=EDGE)


def walkable_cells(floor: shapely.Polygon, radius: float) -> np.ndarray:
    """[rows, columns] bool: the largest connected set of cells where a disc of `radius` fits."""
    *_, right, top = floor.bounds
    y, x = (np.mgrid[: int(top / CELL) + 1, : int(right / CELL) + 1] + 0.5) * CELL
    return largest_region(shapely.contains_xy(floor.buffer(-radius), x, y))


def largest_region(mask: np.ndarray) -> np.ndarray:
    regions, _ = ndimage.label(mask, structure=np.ones((3, 3)))
    return mask & (regions == np.bincount(regions[mask], minlength=1).argmax())


def build_ground(rings: list[np.ndarray], walkable: np.ndarray) -> Ground:
    edges = ring_edges(rings)
    rows, columns = np.nonzero(walkable)
    spot_at = np.zeros(walkable.shape, np.int32)
    spot_at[rows, columns] = np.arange(len(rows))
    nearest = ndimage.distance_transform_edt(~walkable, return_distances=False, return_indices=True)
    destinations = np.random.default_rng(0).integers(len(rows), size=DESTINATIONS, dtype=np.int32)
    cost = np.where(walkable, CELL, np.inf)
    first_moves = [shortest_paths(cost, rows[d], columns[d])[1][walkable] for d in destinations]
    bucket_spans, bucket_edges = _index_edges(edges, np.array(walkable.shape) * CELL)
    return Ground(
        edges=edges,
        bucket_spans=bucket_spans,
        bucket_edges=bucket_edges,
        nearest_spot=spot_at[tuple(nearest)],
        spots=(columns + 0.5 + 1j * (rows + 0.5)) * CELL,
        destinations=destinations,
        first_moves=np.stack(first_moves),
    )


def _index_edges(edges: np.ndarray, extent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = np.ceil(extent / BUCKET).astype(int)
    y, x = (np.mgrid[:rows, :columns].reshape(2, -1) + 0.5) * BUCKET
    segments = shapely.linestrings(to_xy(np.stack([edges["start"], edges["end"]], axis=1)))
    buckets, members = shapely.STRtree(segments).query(
        shapely.points(x, y), predicate="dwithin", distance=REACH + BUCKET / np.sqrt(2)
    )
    bounds = np.searchsorted(buckets, np.arange(rows * columns + 1))
    spans = np.stack([bounds[:-1], bounds[1:]], axis=1).reshape(rows, columns, 2)
    return spans.astype(np.int32), members.astype(np.int32)
