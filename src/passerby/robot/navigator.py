"""Covy's hybrid stack: odometry that AMCL corrects, and a route whose waypoints feed a policy."""

import numpy as np

from passerby.core.grid import OccupancyGrid
from passerby.core.pose import Pose
from passerby.core.scans import Scan
from passerby.estimation.amcl import GUESSED, Amcl
from passerby.estimation.field import Field
from passerby.robot.routes import Roads, Route

_MUCH = 0.05, 0.05  # metres or radians between the two poses
_ON_A_WALL = 0.15  # metres


class Chart:
    """What is worked out once of a map, for a robot of this radius."""

    def __init__(self, grid: OccupancyGrid, radius: float) -> None:
        self.field, self.roads = Field(grid), Roads(grid, radius)

    def explains(self, points: np.ndarray) -> np.ndarray:
        """Whether each of a scan's points, on the map, is at something solid."""
        return self.roads.room_at(points) < _ON_A_WALL


class Navigator:
    """It knows only a map, a start, a goal and sensor readings. Poses are in the map's frame."""

    def __init__(
        self,
        chart: Chart,
        start: Pose | None,
        spread: tuple[float, float] = GUESSED,
        seed: int = 0,
        compares_every: int = 1,
    ) -> None:
        self._roads, self._compares_every, self._scans = chart.roads, compares_every, 0
        self.amcl = Amcl(chart.field, start, spread, seed)
        self._anchor = Pose(), Pose()  # the odometry and the pose at the last correction

    def pose(self, odometry: Pose) -> Pose:
        return self._anchor[1].then(self._anchor[0].motion_to(odometry))

    def update(self, scan: Scan, odometry: Pose) -> None:
        found = self.amcl.update(scan, odometry)
        is_due = self._scans % self._compares_every == 0
        differs = self._compares_every == 1 or self.pose(odometry).motion_to(found).exceeds(*_MUCH)
        if is_due and (differs or not self._scans):
            self._anchor = odometry, found
        self._scans += 1

    def route_to(self, goal: complex) -> Route:
        return Route(self._roads, goal)
