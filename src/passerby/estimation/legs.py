"""Task `crowd`'s observation from a laser: what is small and not on the map is a leg."""

import math

import numpy as np

from passerby.core.pose import Pose
from passerby.estimation.ground_tracks import GroundTracks

SECTORS, WALL_REACH = 8, 1.4  # as the simulator lists walls

_FARTHEST = 6.0  # metres
_GAP, _WIDEST = 0.12, 0.5  # metres between two things; across one that may be a person
_STRIDE, _LEG_RADIUS, _LEG_ERROR = 0.7, 0.04, 0.15  # metres


class LegTracker:
    def __init__(self) -> None:
        self._tracks = GroundTracks()

    def update(
        self, points: np.ndarray, is_mapped: np.ndarray, odometry: Pose, seconds: float
    ) -> dict[str, np.ndarray]:
        """`points` are a scan's, in its order; `is_mapped` marks those that the map explains."""
        breaks = abs(np.diff(points, prepend=points[:1])) > _GAP + 0.02 * abs(points)
        starts = np.flatnonzero(breaks | (np.arange(len(points)) == 0))
        counts = np.diff(starts, append=len(points))
        middles, mapped = (
            np.add.reduceat(each, starts) / counts for each in (points, 1.0 * is_mapped)
        )
        is_leg = (abs(points[starts + counts - 1] - points[starts]) < _WIDEST) & (mapped < 0.5)
        legs = middles[is_leg & (abs(middles) < _FARTHEST)]
        legs = odometry.outward(legs * (1 + _LEG_RADIUS / abs(legs)))
        self._tracks.update(legs, np.full(len(legs), _LEG_ERROR), seconds, _STRIDE)
        people = self._tracks.rows(odometry)
        seen = {"people": people, "people_mask": np.ones(len(people), bool)}
        return seen | nearest_walls(points[~is_leg.repeat(counts)])


def nearest_walls(points: np.ndarray) -> dict[str, np.ndarray]:
    """In each sector, the nearest point that is also nearer than its neighbours along the wall."""
    away = abs(points)
    is_end = abs(np.diff(points, append=points[:1])) > 0.3
    dips = ((away <= np.roll(away, -1)) | is_end) & (
        (away <= np.roll(away, 1)) | np.roll(is_end, 1)
    )
    points = points[dips & (away < WALL_REACH)]
    points = points[np.argsort(-abs(points))]
    walls = np.zeros(SECTORS, np.complex64)
    walls[np.round(np.angle(points) / math.tau * SECTORS).astype(int) % SECTORS] = points
    return {"walls": walls.view(np.float32).reshape(SECTORS, 2), "walls_mask": walls != 0}
