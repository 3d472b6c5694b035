"""Questions about the ground: what is solid nearby, and which way the shortest path leads."""

import math

import numpy as np

from passerby.core.grid import MOVES
from passerby.core.jit import scalar
from passerby.core.plane import length, squared_distance_to_segment
from passerby.scenes.ground import BUCKET, CELL, REACH, Ground


@scalar
def cell_of(point: complex, side: float, shape: tuple[int, ...]) -> tuple[int, int]:
    """The (row, column) that holds `point`, or the nearest one, in a grid that starts at 0."""
    row, column = int(point.imag / side), int(point.real / side)
    return min(max(row, 0), shape[0] - 1), min(max(column, 0), shape[1] - 1)


@scalar
def bucket_span(ground: Ground, point: complex) -> tuple[int, int]:
    """The part of `ground.bucket_edges` that lists every fixed edge within REACH of `point`."""
    row, column = cell_of(point, BUCKET, ground.bucket_spans.shape)
    return ground.bucket_spans[row, column, 0], ground.bucket_spans[row, column, 1]


@scalar
def clearance(ground: Ground, placed_edges: np.ndarray, point: complex) -> float:
    """Metres to the nearest fixed or placed edge, up to REACH."""
    nearest = REACH**2
    first, last = bucket_span(ground, point)
    for index in ground.bucket_edges[first:last]:
        edge = ground.edges[index]
        nearest = min(nearest, squared_distance_to_segment(point, edge.start, edge.end))
    for edge in placed_edges:
        nearest = min(nearest, squared_distance_to_segment(point, edge.start, edge.end))
    return math.sqrt(nearest)


@scalar
def follow_path(
    ground: Ground, destination: int, start: complex, limit: float
) -> tuple[complex, float]:
    """Go at most `limit` metres along the shortest path; return where that is and how far."""
    spot = ground.nearest_spot[cell_of(start, CELL, ground.nearest_spot.shape)]
    row, column = cell_of(ground.spots[spot], CELL, ground.nearest_spot.shape)
    walked = length(ground.spots[spot] - start)
    while ground.first_moves[destination, spot] != 0:
        move = ground.first_moves[destination, spot]
        step = CELL * math.sqrt(MOVES[move, 0] ** 2 + MOVES[move, 1] ** 2)
        if walked + step > limit:
            break
        row, column, walked = row + MOVES[move, 0], column + MOVES[move, 1], walked + step
        spot = ground.nearest_spot[row, column]
    return ground.spots[spot], walked
