"""Odometry from a laser alone: point-to-line ICP against a recent scan."""

import math

import numpy as np

from passerby.core.jit import kernel
from passerby.core.plane import cross, direction, dot, squared, unit
from passerby.core.pose import Pose
from passerby.core.scans import Scan

_MATCHED, _KEPT, _FEWEST = 120, 360, 10  # points of a scan
_NEW_KEYFRAME = 0.5, 0.8  # metres or radians, ...
_LEAST_OVERLAP = 0.7  # ... or when no more than this share of points match
_TOLERANCES = 0.4, 0.2, 0.1, 0.05, 0.03, 0.02, 0.02  # metres, in each round
_WALL_STEPS = 3  # points on either side that give a wall's direction
_GUESS_WEIGHT = 0.3  # in points: it decides the way along a bare corridor


class LaserOdometry:
    def __init__(self, start: Pose) -> None:
        self.pose, self.motion = start, Pose()
        self._keyframe, self._walls = start, (np.zeros(0, complex), np.zeros(0, complex))

    def update(self, scan: Scan, guess: Pose | None = None) -> Pose:
        """`guess` is the motion since the last scan, such as what was commanded. By default it is
        the motion before."""
        points, before = scan.points(), self.pose
        self.pose, overlap = before.then(guess or self.motion), 0.0
        if min(len(points), len(self._walls[0])) >= _FEWEST:
            expected = self._keyframe.motion_to(self.pose)
            position, yaw, overlap = _align(_thinned(points, _MATCHED), *self._walls, *expected)
            self.pose = self._keyframe.then(Pose(position, yaw))
        if overlap < _LEAST_OVERLAP or self._keyframe.motion_to(self.pose).exceeds(*_NEW_KEYFRAME):
            self._keyframe, self._walls = self.pose, _walls_of(_thinned(points, _KEPT))
        self.motion = before.motion_to(self.pose)
        return self.pose


def _thinned(points: np.ndarray, most: int) -> np.ndarray:
    return points[:: max(math.ceil(len(points) / most), 1)].copy()


@kernel
def _walls_of(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points that lie on straight stretches, and their normals. Legs and posts are left out,
    since they may move."""
    kept, normals, count = np.empty_like(points), np.empty_like(points), 0
    for index in range(_WALL_STEPS, len(points) - _WALL_STEPS):
        near = points[index - _WALL_STEPS : index + _WALL_STEPS + 1]
        middle, spread = near.mean(), 0j
        for point in near:
            spread += (point - middle) ** 2
        along, bend = unit(np.sqrt(spread)), 0.0
        for point in near:
            bend += cross(along, point - middle) ** 2
        if bend < 0.02**2 * len(near):
            kept[count] = middle + along * dot(along, points[index] - middle)
            normals[count], count = 1j * along, count + 1
    return kept[:count], normals[:count]


@kernel
def _align(
    points: np.ndarray, walls: np.ndarray, normals: np.ndarray, position: complex, yaw: float
) -> tuple[complex, float, float]:
    """The pose that lays the points on the walls, and the share of them that then lie on one."""
    guess, overlap = np.array([position.real, position.imag, yaw]), 0.0
    pose, xs, ys = guess.copy(), walls.real.astype(np.float32), walls.imag.astype(np.float32)
    gaps = np.empty_like(xs)
    for tolerance in _TOLERANCES:
        curvature, slope = _GUESS_WEIGHT * np.eye(3), _GUESS_WEIGHT * (pose - guess)
        facing, overlap = direction(pose[2]), 0.0
        for point in points:
            arm = point * facing
            end = complex(pose[0], pose[1]) + arm
            x, y = np.float32(end.real), np.float32(end.imag)
            for wall in range(len(xs)):
                gaps[wall] = (xs[wall] - x) ** 2 + (ys[wall] - y) ** 2
            wall = int(gaps.view(np.int32).argmin())  # their bits sort alike, and quicker
            if squared(end - walls[wall]) > (2 * tolerance + 0.1) ** 2:
                continue
            normal = normals[wall]
            error = dot(normal, end - walls[wall])
            weight = 1 / (1 + (error / tolerance) ** 2) ** 2
            gradient, overlap = (normal.real, normal.imag, cross(arm, normal)), overlap + weight
            for row in range(3):
                slope[row] += weight * error * gradient[row]
                for column in range(3):
                    curvature[row, column] += weight * gradient[row] * gradient[column]
        pose -= np.linalg.solve(curvature, slope)
    return complex(pose[0], pose[1]), pose[2], overlap / len(points)
