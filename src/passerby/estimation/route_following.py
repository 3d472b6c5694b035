"""Where cars are along their routes, and what lies ahead. Routes are [N, POINTS, Column], `along`
is [N] metres, and poses are [N, 3]: x, y and yaw in the routes' frame."""

import numpy as np

from passerby.core.plane import to_points
from passerby.core.route import POINTS, SPACING, Column

LOOK_AHEAD = np.array([0.0, 3, 6, 10, 16, 24])  # metres
NEAR_VIEWS = np.arange(-4, 5)  # of the one nearest the estimate, those that a frame is matched with

_FIRST_DOUBT = np.array([0.3, 0.3, 0.05])  # standard deviations, like the next three
_STEP_DOUBT, _BLIND_DOUBT = np.array([0.035, 0.035, 0.003]), np.array([1.2, 1.2, 0.1])
_VIEW_DOUBT = np.array([0.6, 0.6, 0.045])  # wide, since one frame's error is much like the next's
_TEMPERATURE = 0.04


def points_at(routes: np.ndarray, metres: np.ndarray) -> np.ndarray:
    """[N, K, Column] at [N, K] metres along."""
    steps = (metres / SPACING).clip(0, POINTS - 1.001)
    whole, rows = steps.astype(int), np.arange(len(routes))[:, None]
    before = routes[rows, whole]
    return before + (steps - whole)[..., None] * (routes[rows, whole + 1] - before)


def offsets(routes: np.ndarray, along: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """[N] complex: metres ahead of that point of the route, and to its left."""
    point = points_at(routes, along[:, None])[:, 0]
    gap = poses[:, :2] - point[:, :2]
    return (gap[:, 0] + 1j * gap[:, 1]) * np.exp(-1j * point[:, Column.HEADING])


def advanced(routes: np.ndarray, along: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """The nearest point close to the last, so that a route may cross itself."""
    for _ in range(2):
        along = along + offsets(routes, along, poses).real.clip(-SPACING, SPACING)
    return along.clip(0, SPACING * (POINTS - 1))


def seen_from(
    routes: np.ndarray, along: np.ndarray, poses: np.ndarray, ahead: np.ndarray
) -> np.ndarray:
    """[N, len(ahead)] complex: the route so many metres further on, in the car's frame."""
    points = to_points(points_at(routes, along[:, None] + ahead))
    return (points - to_points(poses)[:, None]) * np.exp(-1j * poses[:, 2:])


def next_junction(routes: np.ndarray, along: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its TURN and TO_JUNCTION, which jump from one junction's to the next's."""
    whole, beyond = np.divmod(along, SPACING)
    point = routes[np.arange(len(routes)), whole.astype(int)]
    return point[:, Column.TURN], point[:, Column.TO_JUNCTION] - beyond


def way_ahead(routes: np.ndarray, along: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """[N, 14], each about -1 to 1: how far left of the car the route lies at each LOOK_AHEAD,
    which way it runs there, the next turn, and how near its junction is."""
    points = points_at(routes, along[:, None] + LOOK_AHEAD)
    left = seen_from(routes, along, poses, LOOK_AHEAD).imag / (0.8 + LOOK_AHEAD / 6)
    turn = (points[..., Column.HEADING] - poses[:, 2:]) / (0.2 + LOOK_AHEAD / 25)
    next_turn, metres = next_junction(routes, along)
    way = np.column_stack([left, turn, next_turn, 2 * np.tanh(metres / 12)])
    return way.clip(-4, 4).astype(np.float32)


class PoseFilter:
    """An extended Kalman filter: odometry moves a pose, and recognised places correct it."""

    def __init__(self, count: int) -> None:
        self.poses, self.along = np.zeros((count, 3)), np.zeros(count)
        self.covariances = np.zeros((count, 3, 3))

    def reset(self, where: np.ndarray) -> None:
        """A car is put at about the start of its route."""
        self.poses[where], self.along[where] = 0, 0
        self.covariances[where] = np.diag(_FIRST_DOUBT**2)

    def move(self, envs: np.ndarray, steps: np.ndarray | None) -> None:
        """By [len(envs), 3] metres ahead and left and radians round, or by nobody knows what."""
        if steps is None:
            self.covariances[envs] += np.diag(_BLIND_DOUBT**2)
            return
        shift = (steps[:, 0] + 1j * steps[:, 1]) * np.exp(1j * self.poses[envs, 2])
        self.poses[envs] += np.column_stack([shift.real, shift.imag, steps[:, 2]])
        slopes = np.tile(np.eye(3), (len(envs), 1, 1))
        slopes[:, 0, 2], slopes[:, 1, 2] = -shift.imag, shift.real
        spread = slopes @ self.covariances[envs] @ slopes.swapaxes(1, 2)
        self.covariances[envs] = spread + np.diag(_STEP_DOUBT**2)

    def near_views(self, envs: np.ndarray) -> np.ndarray:
        """[len(envs), NEAR_VIEWS] numbers of points, some of which may lie before the first."""
        nearest = (self.along[envs] / SPACING).round().astype(int)
        return nearest.clip(max=POINTS - 1 - NEAR_VIEWS[-1])[:, None] + NEAR_VIEWS

    def recognise(
        self, envs: np.ndarray, routes: np.ndarray, cosines: np.ndarray, offsets: np.ndarray
    ) -> None:
        """From how alike the frame and its `near_views` are, and how far ahead, left and turned
        from each it seems. A frame that is like none, behind a van say, counts for little."""
        views = self.near_views(envs)
        odds = np.exp((cosines - cosines.max(1, keepdims=True)) / _TEMPERATURE) * (views >= 0)
        odds = odds[..., None] / odds.sum(1)[:, None, None]
        places = routes[np.arange(len(envs))[:, None], views.clip(0), :3]
        shift = to_points(offsets) * np.exp(1j * places[..., 2])
        places = places + np.dstack([shift.real, shift.imag, offsets[..., 2]])
        seen = (odds * places).sum(1)
        doubt = (odds * (places - seen[:, None]) ** 2).sum(1) + _VIEW_DOUBT**2
        own = self.covariances[envs]
        gain = own @ np.linalg.inv(own + doubt[:, None] * np.eye(3))
        self.poses[envs] += (gain @ (seen - self.poses[envs])[..., None])[..., 0]
        self.covariances[envs] = own - gain @ own

    def follow(self, envs: np.ndarray, routes: np.ndarray) -> np.ndarray:
        """The `way_ahead`, as it seems from the estimate."""
        self.along[envs] = advanced(routes, self.along[envs], self.poses[envs])
        return way_ahead(routes, self.along[envs], self.poses[envs])
