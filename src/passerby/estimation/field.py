"""The likelihood field: how well a scan fits a map from a pose."""

import numpy as np
from scipy import ndimage

from passerby.core.grid import FREE, OCCUPIED, UNKNOWN, OccupancyGrid
from passerby.core.jit import kernel
from passerby.core.plane import direction, length

_RESOLUTION = 0.04  # metres
_SPREAD = 0.2  # metres: the standard deviation of a hit's distance from a wall
_RANDOM = 0.1  # the likelihood of a beam that meets nothing on the map, where a perfect hit has 1
_DOUBT = 0.15  # metres added for a wall that is only the edge of the unknown
_BEYOND = 0.4  # metres that a beam must go on past a wall to contradict the map


class Field:
    """Poses are in the frame of its `grid`'s lower-left corner."""

    def __init__(self, grid: OccupancyGrid) -> None:
        self.grid = grid = grid.trimmed(4 * _SPREAD, _RESOLUTION)
        free, occupied = grid.cells == FREE, grid.cells == OCCUPIED
        faces = occupied & ndimage.binary_dilation(~occupied)
        faint = (grid.cells == UNKNOWN) & ndimage.binary_dilation(free)
        metres = np.minimum(self._distance_to(faces), self._distance_to(faint) + _DOUBT)
        self._room = self._distance_to(occupied) / np.float32(grid.resolution)
        likelihood = _RANDOM + (1 - _RANDOM) * np.exp(-((metres / _SPREAD) ** 2) / 2)
        self._table = (1 - np.log(likelihood) / np.log(_RANDOM)).astype(np.float32)
        self._free = np.flatnonzero(free).astype(np.int32)
        self.area = len(self._free) * grid.resolution**2

    def fits(self, positions: np.ndarray, yaws: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Each pose's mean log-likelihood of the points, scaled to 0 if none is near a wall and 1
        if all are on one."""
        scale = 1 / self.grid.resolution
        return _fits(self._table, positions * scale, yaws, points * scale)

    def contradictions(
        self, positions: np.ndarray, yaws: np.ndarray, points: np.ndarray
    ) -> np.ndarray:
        """Each pose's share of points that would have been seen through a wall. People in the way
        lower a fit, but only a wrong pose raises this."""
        scale = 1 / self.grid.resolution
        return _pierced(self._room, positions * scale, yaws, points * scale, _BEYOND * scale)

    def anywhere(self, random: np.random.Generator, count: int) -> np.ndarray:
        """Free positions, sorted so that neighbours in the list read neighbouring memory."""
        rows, columns = np.divmod(np.sort(random.choice(self._free, count)), self._table.shape[1])
        return (columns + 0.5 + 1j * (rows + 0.5)) * self.grid.resolution

    def _distance_to(self, cells: np.ndarray) -> np.ndarray:
        if not cells.any():
            return np.full(cells.shape, 10 * _SPREAD, np.float32)
        return ndimage.distance_transform_edt(~cells).astype(np.float32) * self.grid.resolution


@kernel
def _fits(
    table: np.ndarray, positions: np.ndarray, yaws: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """Lengths are in cells."""
    fits, (rows, columns) = np.zeros(len(positions)), table.shape
    for index, position in enumerate(positions):
        facing, total = direction(yaws[index]), 0.0
        for point in points:
            end = position + point * facing
            if 0 <= end.real < columns and 0 <= end.imag < rows:
                total += table[np.uint64(end.imag), np.uint64(end.real)]
        fits[index] = total / len(points)
    return fits


@kernel
def _pierced(
    room: np.ndarray, positions: np.ndarray, yaws: np.ndarray, points: np.ndarray, beyond: float
) -> np.ndarray:
    """Lengths are in cells. A beam advances by the `room` that it has."""
    shares, (rows, columns) = np.zeros(len(positions)), room.shape
    for index, position in enumerate(positions):
        facing = direction(yaws[index])
        for point in points:
            way, walked = point * facing * (1 / length(point)), 0.0
            while walked < length(point) - beyond:
                at = position + walked * way
                if not (0 <= at.real < columns and 0 <= at.imag < rows):
                    break
                step = room[np.uint64(at.imag), np.uint64(at.real)]
                if step == 0:
                    shares[index] += 1 / len(points)
                    break
                walked += max(step - 0.7, 0.7)
    return shares
