"""People's positions and velocities over the ground, by a Kalman filter each."""

import numpy as np

from passerby.core.crowd_settings import PERSON_RADIUS
from passerby.core.pose import Pose

_ACCELERATION, _FIRST_SPEED = 1.5, 1.0  # standard deviations, in m/s^2 and m/s
_REACH = 0.55  # metres from where a person is expected, within which a sighting is theirs
_MEMORY = 1.0  # seconds for which someone unseen is expected to walk on
_FASTEST = 1.8  # m/s

_TRACK = np.dtype([("state", complex, 2), ("covariance", float, (2, 2)), ("unseen", float)])


class GroundTracks:
    """Points are complex, in a fixed frame. Both axes share one covariance."""

    def __init__(self) -> None:
        self._tracks = np.zeros(0, _TRACK)

    def update(
        self, points: np.ndarray, errors: np.ndarray, seconds: float, merge: float = 0.0
    ) -> None:
        """`errors` are in metres. Two points within `merge` metres may be one person's legs."""
        tracks, motion = self._tracks, np.array([[1, seconds], [0, 1]])
        push = _ACCELERATION * np.array([seconds**2 / 2, seconds])
        tracks["state"] = tracks["state"] @ motion.T
        tracks["covariance"] = motion @ tracks["covariance"] @ motion.T + np.outer(push, push)
        tracks["unseen"] += seconds

        gaps = abs(points[:, None] - tracks["state"][:, 0])
        reach = _REACH + errors[:, None] + np.sqrt(tracks["covariance"][:, 0, 0]) / 2
        owners, shares = np.full(len(points), -1), np.zeros(len(tracks))
        for point, track in sorted(np.argwhere(gaps < reach).tolist(), key=lambda at: gaps[*at]):
            if owners[point] < 0 and shares[track] < (2 if merge else 1):
                owners[point], shares[track] = track, shares[track] + 1
        for index in np.flatnonzero(shares):
            track, own = tracks[index], owners == index
            gain = track["covariance"][0] / (
                track["covariance"][0, 0] + errors[own].mean() ** 2 / own.sum()
            )
            track["state"] += gain * (points[own].mean() - track["state"][0])
            track["covariance"] -= np.outer(gain, track["covariance"][0])
            track["unseen"] = 0

        new, left = [], np.flatnonzero(owners < 0).tolist()
        while left:
            own = [left.pop()]
            nearest = min(left, key=lambda other: abs(points[other] - points[own[0]]), default=None)
            if nearest is not None and abs(points[nearest] - points[own[0]]) < merge:
                own.append(left.pop(left.index(nearest)))
            spreads = errors[own].mean() ** 2, _FIRST_SPEED**2
            new.append(((points[own].mean(), 0), np.diag(spreads), 0))
        self._tracks = np.concatenate([tracks[tracks["unseen"] <= _MEMORY], np.array(new, _TRACK)])

    def rows(self, robot: Pose) -> np.ndarray:
        """[N, 5] float32, as task `crowd` lists people."""
        places, velocities = robot.inward(self._tracks["state"][:, 0]), self._tracks["state"][:, 1]
        velocities = (
            velocities * np.exp(-1j * robot.yaw) / np.maximum(abs(velocities) / _FASTEST, 1)
        )
        columns = places.real, places.imag, velocities.real, velocities.imag
        return np.stack([*columns, np.full(len(places), PERSON_RADIUS)], 1, dtype=np.float32)
