"""Shortest routes on a map, as waypoints for a policy that only sees what is near."""

import math

import numpy as np
from scipy import ndimage

from passerby.core.grid import FREE, MOVES, UNIT_PRICE, UNREACHABLE, OccupancyGrid, shortest_paths
from passerby.core.jit import kernel, scalar
from passerby.core.plane import length

_RESOLUTION = 0.05  # metres
_BERTH = 0.4  # metres that a route likes to keep between the robot and a wall
_NEAREST, _FARTHEST = 0.7, 3.0  # metres from the robot to its waypoint, along the route
_OPEN_COST = 4
_GOAL_SLACK = 0.25  # metres from a goal to where the robot fits


class Roads:
    """Where a robot can drive. It keeps out of the unknown."""

    def __init__(self, grid: OccupancyGrid, radius: float) -> None:
        self.grid = grid = grid.trimmed(3 * max(_RESOLUTION, grid.resolution), _RESOLUTION)
        self.radius = radius
        self.room = ndimage.distance_transform_edt(grid.cells == FREE).astype(np.float32)
        self.room *= grid.resolution
        # A wall is somewhere within its cells, so a place that seems too tight is tried last.
        is_open = self.room >= max(radius - grid.resolution / 2, 1.5 * grid.resolution)
        closeness = np.clip(1 - (self.room - radius) / _BERTH, 0, 1)
        cost = _OPEN_COST + 16 * closeness**2 + 60 * (self.room < radius + grid.resolution)
        self.cost = (cost * is_open).astype(np.uint8)
        self._nearest = ndimage.distance_transform_edt(~is_open, None, False, True)

    def in_cells(self, point: complex) -> complex:
        return self.grid.frame.inward(point) / self.grid.resolution

    def room_at(self, points: np.ndarray) -> np.ndarray:
        """Metres to what is not free."""
        cells, (rows, columns) = (
            self.grid.frame.inward(points) / self.grid.resolution,
            self.room.shape,
        )
        return self.room[
            cells.imag.clip(0, rows - 1).astype(int), cells.real.clip(0, columns - 1).astype(int)
        ]

    def nearest_cell(self, point: complex) -> tuple[int, int]:
        """The (row, column) in which the robot fits."""
        at, (rows, columns) = self.in_cells(point), self.cost.shape
        row, column = int(min(max(at.imag, 0), rows - 1)), int(min(max(at.real, 0), columns - 1))
        return self._nearest[0, row, column].item(), self._nearest[1, row, column].item()


class Route:
    """To one goal, from anywhere. Points are in the map's frame."""

    def __init__(self, roads: Roads, goal: complex) -> None:
        self._roads, self.goal = roads, goal
        row, column = roads.nearest_cell(goal)
        away = abs(complex(column + 0.5, row + 0.5) - roads.in_cells(goal)) * roads.grid.resolution
        self._prices, self._moves = shortest_paths(roads.cost, row, column)
        self._leads_there = (self._prices != UNREACHABLE) & (
            away < _GOAL_SLACK and roads.cost.any()
        )

    def remaining(self, position: complex) -> float:
        """Metres, of which those near walls count for more."""
        price = self._prices[self._roads.nearest_cell(position)]
        return float(price * self._roads.grid.resolution / (UNIT_PRICE * _OPEN_COST))

    def waypoint(self, position: complex) -> complex | None:
        """The farthest point of the next few metres that can be driven to in a straight line. None
        if the goal cannot be reached from here."""
        roads, cell = self._roads, self._roads.nearest_cell(position)
        if not self._leads_there[cell]:
            return None
        resolution = roads.grid.resolution
        reaches = _NEAREST / resolution, _FARTHEST / resolution
        point, is_end = _look_ahead(self._moves, roads.room, *cell, *reaches, roads.radius)
        return self.goal if is_end else roads.grid.frame.outward(point * resolution)


@kernel
def _look_ahead(
    moves: np.ndarray,
    room: np.ndarray,
    row: int,
    column: int,
    nearest: float,
    farthest: float,
    radius: float,
) -> tuple[complex, bool]:
    """Points and reaches are in cells. Also says whether the point is the route's end."""
    start = point = complex(column + 0.5, row + 0.5)
    walked, needed = 0.0, min(radius + _BERTH / 4, room[row, column])
    while moves[row, column]:
        up, right = MOVES[moves[row, column]]
        row, column, walked = row + up, column + right, walked + math.hypot(up, right)
        ahead, needed = complex(column + 0.5, row + 0.5), min(needed, room[row, column])
        if walked > farthest or (walked > nearest and not _is_clear(room, start, ahead, needed)):
            return point, False
        point = ahead
    return point, True


@scalar
def _is_clear(room: np.ndarray, start: complex, end: complex, needed: float) -> bool:
    steps = int(length(end - start))
    for step in range(1, steps):
        point = start + (end - start) * (step / steps)
        if room[int(point.imag), int(point.real)] < 0.9 * needed:
            return False
    return True
