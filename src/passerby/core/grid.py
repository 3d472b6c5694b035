"""Occupancy grids, and shortest paths on grids."""

import heapq
import math
from dataclasses import dataclass

import numpy as np

from passerby.core.jit import kernel

FREE, OCCUPIED, UNKNOWN = range(3)

MOVES = np.array(
    [(0, 0)] + [(r, c) for r in range(-2, 3) for c in range(-2, 3) if math.gcd(r, c) == 1]
)
"""(rows, columns) of a step: none, then 16 directions, so paths are within 3% of straight."""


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


@kernel
def shortest_paths(cost: np.ndarray, row: int, column: int) -> tuple[np.ndarray, np.ndarray]:
    """Dijkstra's algorithm towards one cell.

    `cost` is the price of crossing each cell, and infinite where blocked. Returns each cell's total
    price to the target, infinite without a path, and the index in MOVES of its first step.
    """
    rows, columns = cost.shape
    total = np.full((rows, columns), np.inf)
    first_move = np.zeros((rows, columns), np.uint8)
    total[row, column] = 0.0
    frontier = [(0.0, row, column)]
    while frontier:
        so_far, row, column = heapq.heappop(frontier)
        if so_far > total[row, column]:
            continue
        for move in range(1, len(MOVES)):
            up, across = MOVES[move, 0], MOVES[move, 1]
            r, c = row - up, column - across
            if 0 <= r < rows and 0 <= c < columns:
                price = so_far + cost[r, c] * math.sqrt(up * up + across * across)
                if price < total[r, c] - 1e-9:
                    total[r, c], first_move[r, c] = price, move
                    heapq.heappush(frontier, (price, r, c))
    return total, first_move
