"""Adaptive Monte Carlo localisation (Fox et al., 1999) on a likelihood field."""

import math

import numpy as np

from passerby.core.pose import Pose
from passerby.core.scans import Scan
from passerby.estimation.field import Field
from passerby.estimation.particles import MOST, STREAM, Cloud, moved, summarised

GUESSED = 0.5, 0.26  # metres and radians: how far off a start is that someone has pointed at

_UPDATE_AFTER = 0.25, 0.2  # metres or radians
_BEAMS, _FEWEST_BEAMS = 60, 5
_SHARPNESS = 1.0  # nats per beam between a hit and a miss. Neighbours' errors are not independent.
_USUAL_FIT, _SLOW, _FAST = 0.9, 0.001, 0.1
_SLIPPED, _KIDNAPPED, _LOST = 0.85, 0.8, 0.55  # of the usual fit
_SLIP = 0.5, 0.5  # metres and radians
_SLIP_ODDS, _KIDNAP_ODDS = 1e-3, 1e-7
_GUESSES_PER_AREA, _MOST_GUESSES, _SEARCH_SHARE = 600, 1_000_000, 0.05
_COAST = 5.0  # metres that odometry alone is trusted for, where nothing is in range
_WIDEST = 1.0  # metres of standard deviation


class Amcl:
    """Poses are of the robot's base, in the map's frame."""

    def __init__(
        self,
        field: Field,
        start: Pose | None = None,
        spread: tuple[float, float] = GUESSED,
        seed: int = 0,
    ) -> None:
        """Without a `start` it searches the whole map at the first scan."""
        self._field, self._frame, self._random = (
            field,
            field.grid.frame,
            np.random.default_rng(seed),
        )
        self._stream = self._random.integers(2**63, size=1, dtype=np.uint64).view(STREAM)
        self._estimate, self._odometry = self._frame.motion_to(start or Pose()), Pose()
        self._cloud = None if start is None else self._around(self._estimate, spread, MOST)
        self._covariance, self._has_updated = (
            np.diag([spread[0] ** 2 if start else 1e6] * 2 + [spread[1] ** 2]),
            False,
        )
        self._slow = self._fast = _USUAL_FIT
        self.pose = self._frame.then(self._estimate)
        self.fit = _USUAL_FIT if start else 0.0
        """Of the last scan at `pose`, from 0 to 1."""

    @property
    def covariance(self) -> np.ndarray:
        """[3, 3] of x, y and yaw, over all particles: it is large while two places are likely."""
        cos, sin = math.cos(self._frame.yaw), math.sin(self._frame.yaw)
        turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        return turn @ self._covariance @ turn.T

    @property
    def is_lost(self) -> bool:
        is_vague = self._covariance[0, 0] + self._covariance[1, 1] > _WIDEST**2
        return bool(is_vague or self.fit < _LOST * _USUAL_FIT)

    @property
    def _is_doubtful(self) -> bool:
        return self._fast < _KIDNAPPED * self._slow

    def update(self, scan: Scan, odometry: Pose) -> Pose:
        """`odometry` is the pose at the time of the scan, in any frame that stays the same."""
        if not self._has_updated:
            self._odometry = odometry
        motion, points = self._odometry.motion_to(odometry), scan.points()
        points = points[:: max(round(len(points) / _BEAMS), 1)]
        if len(points) < _FEWEST_BEAMS:
            self.pose = self._frame.then(self._estimate.then(motion))
            self.fit *= abs(motion.position) < _COAST
            return self.pose
        last_fit, self.fit = self.fit, self._fit_at(self._estimate.then(motion), points)
        has_dropped = self.fit < _SLIPPED * last_fit
        if motion.exceeds(*_UPDATE_AFTER) or has_dropped or self.is_lost or not self._has_updated:
            self._correct(motion, points)
            self._odometry, self._has_updated, motion = odometry, True, Pose()
        self.pose = self._frame.then(self._estimate.then(motion))
        return self.pose

    def _correct(self, motion: Pose, points: np.ndarray) -> None:
        guesses = min(int(_GUESSES_PER_AREA * self._field.area), _MOST_GUESSES)
        if self._cloud is None:
            clouds = [self._search(points, guesses, kept=1000)]
        else:
            clouds = [moved(self._cloud, motion.position, motion.yaw, self._stream)]
        fits = self._field.fits(*clouds[0][:2], points)
        best = Pose(*(each[fits.argmax()] for each in clouds[0][:2]))
        if self._cloud is None:
            fits = self._agreement(clouds[0], points)
        elif self._fit_at(best, points) < _SLIPPED * self._slow or self._is_doubtful:
            clouds.append(self._after_slip(self._estimate.then(motion), points))
            if self._is_doubtful:
                found = self._search(points, int(guesses * _SEARCH_SHARE), kept=128)
                clouds.append(found._replace(weights=_KIDNAP_ODDS * found.weights))
            fits = np.concatenate([self._agreement(cloud, points) for cloud in clouds])
        positions, yaws, weights = map(np.concatenate, zip(*clouds, strict=True))
        weights = weights * np.exp(_SHARPNESS * len(points) * (fits - fits.max()))
        self._cloud = Cloud(positions, yaws, weights / weights.sum())
        position, yaw, self._covariance = summarised(self._cloud)
        self._estimate = Pose(position, yaw)
        self.fit = self._fit_at(self._estimate, points)
        self._slow += _SLOW * (self.fit - self._slow)
        self._fast += _FAST * (self.fit - self._fast)

    def _after_slip(self, expected: Pose, points: np.ndarray) -> Cloud:
        """Good poses near the expected one. The nearest wins among places that look alike."""
        positions, yaws, weights = self._best_of(self._around(expected, _SLIP, MOST), points, 16)
        offsets = abs(positions - expected.position) / _SLIP[0], (yaws - expected.yaw) / _SLIP[1]
        return Cloud(positions, yaws, _SLIP_ODDS * weights * np.exp(-(np.hypot(*offsets) ** 2) / 2))

    def _search(self, points: np.ndarray, guesses: int, kept: int) -> Cloud:
        count = max(guesses, MOST)
        yaws = self._random.uniform(-math.pi, math.pi, count)
        return self._best_of(
            Cloud(self._field.anywhere(self._random, count), yaws, yaws), points, kept
        )

    def _best_of(self, guesses: Cloud, points: np.ndarray, count: int) -> Cloud:
        """The guesses that fit best, each moved uphill."""
        best = self._field.fits(*guesses[:2], points).argpartition(-count)[-count:]
        positions, yaws, rows = guesses.positions[best], guesses.yaws[best], np.arange(count)
        for reach in (0.2, 0.1, 0.05):
            x, y, turn = reach * self._random.standard_normal((3, count, 32)) * (np.arange(32) > 0)
            tried = positions[:, None] + x + 1j * y, yaws[:, None] + turn / 3
            best = (
                self._field.fits(tried[0].ravel(), tried[1].ravel(), points)
                .reshape(count, -1)
                .argmax(1)
            )
            positions, yaws = tried[0][rows, best], tried[1][rows, best]
        return Cloud(positions, yaws, np.full(count, 1 / count))

    def _around(self, pose: Pose, spread: tuple[float, float], count: int) -> Cloud:
        x, y, turn = self._random.standard_normal((3, count))
        positions = pose.position + spread[0] * (x + 1j * y)
        return Cloud(positions, pose.yaw + spread[1] * turn, np.full(count, 1 / count))

    def _fit_at(self, pose: Pose, points: np.ndarray) -> float:
        one = Cloud(np.array([pose.position]), np.array([pose.yaw]), np.ones(1))
        return max(float(self._agreement(one, points)[0]), 0.0)

    def _agreement(self, cloud: Cloud, points: np.ndarray) -> np.ndarray:
        """Dearer than the field's fit alone, but clutter cannot make a wrong place pass it."""
        return self._field.fits(*cloud[:2], points) - self._field.contradictions(*cloud[:2], points)
