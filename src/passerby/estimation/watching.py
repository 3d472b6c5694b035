"""Following people through a camera's frames, while the camera itself may move."""

import cmath
from collections import deque
from typing import NamedTuple

import numpy as np

from passerby.core.people_settings import TOO_CLOSE
from passerby.core.pose import Pose
from passerby.core.sight import Detections, View
from passerby.estimation import groups
from passerby.estimation.locating import DEPTH, Located, Locator, locate
from passerby.estimation.sort import Sort

FRAMES = 20  # that a track remembers

_MOST_MISSED = 5  # frames
_BY_KNOWN_SIZE = 0.04  # the spread of a distance without depth, once a size is known
_SWAY, _WAVER = 0.06, 0.008  # metres, and radians, by which someone who stands may seem to move
_SAME_WAY = 0.03  # radians between two sights of one person
_TILT_ERROR = 0.01  # radians of pitch and of roll, the same for everyone
_FOOT_ERROR, _ROUNDING = 1.1, 0.2  # pixels in each frame, and in all alike
_UNEVENNESS, _TOES = 0.003, 0.08  # metres up, and forward of the body's middle


class Crowd(NamedTuple):
    """Those who are seen in one frame, in the order of its detections."""

    ids: np.ndarray
    positions: np.ndarray  # complex: metres forward and left of the camera
    spreads: np.ndarray  # metres of standard deviation along the line of sight
    facings: np.ndarray
    methods: np.ndarray
    odds: np.ndarray  # [N, N] of a breach

    @property
    def groups(self) -> list[list[int]]:
        return groups.groups_of(groups.in_breach(self.odds))


class _Moment(NamedTuple):
    frame: int
    camera: complex  # this and the next two are in the fixed frame
    sight: complex  # from the camera to the person
    facing: complex
    nearness: float  # 1 / metres forward
    side: float  # metres left per metre forward
    drop: float
    spread: float
    method: int
    size: float


class Watcher:
    def __init__(self, locator: Locator, limit: float = TOO_CLOSE) -> None:
        self._locator, self._limit, self._tracker = (
            locator,
            limit,
            Sort(_MOST_MISSED, is_lenient=True),
        )
        self._pasts: dict[int, deque[_Moment]] = {}
        self._frame, self._camera = 0, Pose()

    def update(
        self, view: View, seen: Detections, depth: np.ndarray | None, camera: Pose | None = None
    ) -> Crowd:
        return self._crowd(self.take(view, seen, depth, camera), view)

    def take(
        self, view: View, seen: Detections, depth: np.ndarray | None, camera: Pose | None = None
    ) -> np.ndarray:
        """Returns the detections' ids. `camera` is its pose in any fixed frame; by default it has
        not moved."""
        camera, self._frame = camera or self._camera, self._frame + 1
        if camera != self._camera and len(self._tracker.tracks):
            self._tracker.move(self._boxes_from(view, camera))
        located, self._camera = locate(view, seen, depth, self._locator), camera
        ids = self._tracker.update(seen.boxes)["id"]
        self._remember(ids, located)
        return ids

    def everyone(self, view: View) -> Crowd:
        """Those who were missed in the last few frames too, unless a newer track has taken over."""
        ends = {each: (past[0].frame, past[-1]) for each, past in self._pasts.items()}
        kept = [
            each
            for each, (_, last) in ends.items()
            if not any(
                first > last.frame and abs(cmath.phase(other.sight / last.sight)) < _SAME_WAY
                for first, other in ends.values()
            )
        ]
        return self._crowd(np.array(kept, int), view)

    def _crowd(self, ids: np.ndarray, view: View) -> Crowd:
        pasts, camera = [self._pasts[each] for each in ids.tolist()], self._camera
        scales, covariance = _scales(pasts, np.array([past[-1].spread for past in pasts]), view)
        places = [_standing(past, scale) for past, scale in zip(pasts, scales, strict=True)]
        positions = camera.inward(np.array([place for place, _ in places], complex))
        # Much of a depth camera's error averages away. An error of size does not.
        shares = np.array([share for _, share in places])
        covariance = covariance * np.outer(shares, shares)
        turned = np.array([sum(moment.facing for moment in list(past)[-5:]) for past in pasts])
        return Crowd(
            ids=ids,
            positions=positions,
            spreads=np.sqrt(covariance.diagonal()) * abs(positions),
            facings=np.where(turned != 0, np.angle(turned * np.exp(-1j * camera.yaw)), np.nan),
            methods=np.array([past[-1].method for past in pasts], int),
            odds=groups.breach_odds(positions, covariance, self._limit),
        )

    def _remember(self, ids: np.ndarray, located: Located) -> None:
        alive, camera = self._tracker.tracks["id"].tolist(), self._camera
        self._pasts = {each: self._pasts.get(each, deque()) for each in alive}
        for each, *own in zip(ids.tolist(), *located, strict=True):
            (position, spread, facing, method, drop, size), past = own, self._pasts[each]
            while past and self._frame - past[0].frame >= FRAMES:
                past.popleft()
            sizes = [moment.size for moment in past if np.isfinite(moment.size)]
            if method == DEPTH and not sizes:
                past.clear()  # guesses by size would only spoil it
            elif method != DEPTH and sizes:  # depth has shown how large they are
                position, spread, method = position * np.median(sizes), _BY_KNOWN_SIZE, DEPTH
            sight = camera.outward(position) - camera.position
            way = np.nan_to_num(np.exp(1j * (camera.yaw + facing)))
            bearings = 1 / position.real, position.imag / position.real, drop
            past.append(
                _Moment(self._frame, camera.position, sight, way, *bearings, spread, method, size)
            )

    def _boxes_from(self, view: View, camera: Pose) -> np.ndarray:
        """Where the tracks' boxes would be, seen from a new pose."""
        last = [self._pasts[each][-1] for each in self._tracker.tracks["id"].tolist()]
        forward = self._camera.inward(np.array([m.camera + m.sight for m in last])).real.clip(0.3)
        first, far = np.hsplit(self._tracker.boxes, 2)
        middle, half = (first + far) / 2, (far - first) / 2
        plain = view._replace(lens=view.lens._replace(distortion=()))
        left, up = (plain.slopes(middle) * forward[:, None]).T
        moved = camera.inward(self._camera.outward(forward + 1j * left))
        middle = plain.pixels(np.stack([moved.real.clip(0.1), moved.imag, up], -1))[:, :2]
        half = half * (forward / moved.real.clip(0.1))[:, None]
        return np.hstack([middle - half, middle + half])


def _standing(past: deque[_Moment], scale: float) -> tuple[complex, float]:
    """The mean place since they last moved, and the share of one frame's error that is left."""
    last, total, weights = past[-1], 0j, 0.0
    away = abs(last.sight)
    across, along = (
        _SWAY + _WAVER * away,
        _SWAY + (3 if last.method == DEPTH else 1.5) * last.spread * away,
    )
    for moment in reversed(past):
        place, weight = moment.camera + scale * moment.sight, (last.spread / moment.spread) ** 2
        gap = (place - total / weights) * away / last.sight if weights else 0j
        if abs(gap.imag) > across or abs(gap.real) > along:
            break
        total, weights = total + weight * place, weights + weight
    return total / weights, (0.25 + 0.75 / weights) ** 0.5 if last.method == DEPTH else 1.0


def _scales(
    pasts: list[deque[_Moment]], spreads: np.ndarray, view: View
) -> tuple[np.ndarray, np.ndarray]:
    """What to multiply each one's distances by, and the covariance of that.

    Size alone confuses tall with near. But everyone stands on one floor, so a camera of known
    height also sees distance in how low their feet are, up to a shared error of its tilt.
    """
    prior, rows = np.diag(spreads**2), []
    for index, past in enumerate(pasts):
        if footed := [(m.nearness, m.side, m.drop) for m in past if np.isfinite(m.drop)]:
            rows.append((index, len(footed), *np.mean(footed, axis=0)))
    if view.height is None or not rows:
        return np.ones(len(pasts)), prior
    who, counts, nearness, sides, drops = np.array(rows).T
    effect = np.eye(len(pasts))[who.astype(int)] * (view.height * nearness)[:, None]
    noise = (_FOOT_ERROR**2 / counts + _ROUNDING**2) / view.focal**2
    noise += (_UNEVENNESS * nearness) ** 2 + (_TOES * view.height * nearness**2) ** 2
    tilt = _TILT_ERROR**2 * (1 + np.outer(sides, sides))
    expected = effect @ prior @ effect.T + np.diag(noise) + tilt
    gain = prior @ effect.T @ np.linalg.inv(expected)
    nearer = gain @ (drops - view.height * nearness)
    nearer = nearer.clip(-4 * spreads, 4 * spreads).clip(-0.5, 2)  # someone may be on a step
    return 1 / (1 + nearer), prior - gain @ effect @ prior
