"""Occupancy grids, and shortest paths on grids."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from passerby.core.jit import kernel, scalar
from passerby.core.pose import Pose

FREE, OCCUPIED, UNKNOWN = range(3)

MOVES = np.array(
    [(0, 0)] + [(r, c) for r in range(-2, 3) for c in range(-2, 3) if math.gcd(r, c) == 1]
)
"""(rows, columns) of a step: none, then 16 directions, so paths are within 3% of straight."""
UNREACHABLE = np.iinfo(np.int32).max
UNIT_PRICE = 12
"""Of a straight step into a cell of cost 1. Whole prices let a ring of lists replace a heap."""

MOVE_PRICES = np.round(UNIT_PRICE * np.hypot(*MOVES.T)).astype(np.int32)
_RING = 8192  # more than the dearest step


@dataclass(frozen=True)
class OccupancyGrid:
    cells: np.ndarray
    """[rows, columns] uint8 of FREE, OCCUPIED and UNKNOWN. Row 0 is the bottom of the map."""
    resolution: float
    """Metres per cell."""
    origin: tuple[float, float, float]
    """x, y and yaw of the lower-left corner in the map frame."""

    def count(self, state: int) -> int:
        return int(np.count_nonzero(self.cells == state))

    @property
    def frame(self) -> Pose:
        return Pose.of(*self.origin)

    def trimmed(self, margin: float, resolution: float) -> "OccupancyGrid":
        """What is known, within `margin` metres of unknown, in cells of about `resolution` unless
        its own are larger. A merged cell is occupied if any part is, and free if all are."""
        factor, known = max(round(resolution / self.resolution), 1), self.cells != UNKNOWN
        rows, columns = (np.flatnonzero(known.any(axis)) for axis in (1, 0))
        cells = self.cells[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        pad = math.ceil(margin / self.resolution)
        cells = np.pad(
            cells,
            [(pad, pad + -(n + 2 * pad) % factor) for n in cells.shape],
            constant_values=UNKNOWN,
        )
        blocks = cells.reshape(len(cells) // factor, factor, -1, factor)
        merged = np.where((blocks == FREE).all(axis=(1, 3)), FREE, UNKNOWN).astype(np.uint8)
        merged[(blocks == OCCUPIED).any(axis=(1, 3))] = OCCUPIED
        corner = self.frame.outward(complex(columns[0] - pad, rows[0] - pad) * self.resolution)
        origin = corner.real, corner.imag, self.origin[2]
        return OccupancyGrid(merged, factor * self.resolution, origin)


@kernel
def shortest_paths(cost: np.ndarray, row: int, column: int) -> tuple[np.ndarray, np.ndarray]:
    """Dijkstra's algorithm towards one cell.

    `cost` is uint8, and 0 where blocked. Returns each cell's total price to the target, UNREACHABLE
    without a path, and the index in MOVES of its first step.
    """
    rows, columns = cost.shape[0] + 4, cost.shape[1] + 4  # a blocked border saves bounds tests
    padded = np.zeros((rows, columns), np.uint8)
    for r, c in np.ndindex(*cost.shape):
        padded[r + 2, c + 2] = cost[r, c]
    total = np.full((rows, columns), UNREACHABLE, np.int32)
    first_move = np.zeros((rows, columns), np.uint8)
    links = np.empty((rows * columns + _RING, 2), np.int32)
    target = (row + 2) * columns + column + 2
    _spread(padded.ravel(), columns, target, total.ravel(), first_move.ravel(), links)
    return total[2:-2, 2:-2].copy(), first_move[2:-2, 2:-2].copy()


@scalar
def _spread(
    cost: np.ndarray,
    columns: int,
    target: int,
    total: np.ndarray,
    first_move: np.ndarray,
    links: np.ndarray,
) -> None:
    """Cells wait in circular lists of (next, previous) `links`, one list per price, whose heads
    follow the cells' own rows."""
    heads = len(cost)
    for head in range(heads, heads + _RING):
        links[head, 0] = links[head, 1] = head
    _link(links, heads, target)
    total[target], waiting, so_far = 0, 1, 0
    while waiting:
        cell = links[heads + so_far % _RING, 0]
        if cell >= heads:
            so_far += 1
            continue
        _unlink(links, cell)
        waiting -= 1
        for move in range(1, len(MOVES)):
            other = np.uint64(cell - MOVES[move, 0] * columns - MOVES[move, 1])
            price = so_far + cost[other] * MOVE_PRICES[move]
            if cost[other] and price < total[other]:
                if total[other] == UNREACHABLE:
                    waiting += 1
                else:
                    _unlink(links, other)
                total[other], first_move[other] = price, move
                _link(links, heads + price % _RING, other)


@scalar
def _link(links: np.ndarray, head: int, cell: Any) -> None:
    links[cell, 0], links[cell, 1] = links[head, 0], head
    links[links[head, 0], 1] = cell
    links[head, 0] = cell


@scalar
def _unlink(links: np.ndarray, cell: Any) -> None:
    following, previous = links[cell, 0], links[cell, 1]
    links[following, 1], links[previous, 0] = previous, following
