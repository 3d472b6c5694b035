"""Where each person in one picture stands: by depth, by their joints or by their box, whichever is
surest for them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from passerby.core.sight import Detections, View

METHODS = "box", "joints", "depth"
BOX, BY_JOINTS, DEPTH = range(3)
MEAN_HEIGHT = 1.715  # metres
INTERVAL = 1.645  # standard deviations either way that hold 90%
DEPTH_NOISE = 0.0038  # metres, per square metre of depth

_BOX_SPREAD, _CUT_SPREAD = 0.075, 0.35  # for a whole person's box, and for part of one
_EDGE = 4  # pixels from the picture's edge within which a box may be cut
_WIDEST = 0.75  # of its height: a wider box is of someone who sits or is half hidden
_HALF_DEPTH, _BODY_SPREAD = (
    0.1,
    0.04,
)  # metres from a torso's surface to its middle; how that varies
_FEWEST_PIXELS = 12
_BELIEVABLE = 0.4, 1.5  # depth over apparent distance; a child's is low

Locator = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]
"""From [N, JOINTS, 2] `View.slopes` to [N] metres forward, their standard deviation as a share of
that, and radians that each body faces left of forward."""


class Located(NamedTuple):
    """[N] each."""

    position: np.ndarray  # complex: metres forward and left of the camera
    spread: np.ndarray  # the standard deviation along the line of sight, as a share of the distance
    facing: np.ndarray  # radians; NaN without joints
    method: np.ndarray
    drop: np.ndarray  # how far the feet are below the camera, per metre forward; NaN if unseen


def has_enough(joints: np.ndarray) -> np.ndarray:
    """Whether each has a shoulder and a hip."""
    found = np.isfinite(joints[..., 0])
    return found[..., 5:7].any(-1) & found[..., 11:13].any(-1)


def locate(view: View, seen: Detections, depth: np.ndarray | None, locator: Locator) -> Located:
    """`depth` is in metres, aligned with the picture but of any size, and not positive in holes."""
    (left, top, right, bottom), count = seen.boxes.T, len(seen.boxes)
    column = np.stack([np.tile((left + right) / 2, (3, 1)), [top, (top + bottom) / 2, bottom]], -1)
    heads, middles, feet = view.slopes(column)
    shows_feet = (bottom < view.size[1] - _EDGE) & (right - left < _WIDEST * (bottom - top))
    forward = MEAN_HEIGHT / (heads[:, 1] - feet[:, 1]).clip(min=1e-3)
    spread = np.hypot(
        np.where(shows_feet & (top > _EDGE), _BOX_SPREAD, _CUT_SPREAD), 2 / (bottom - top)
    )
    facing, method = np.full(count, np.nan), np.full(count, BOX)
    if (posed := has_enough(seen.joints)).any():
        forward[posed], spread[posed], facing[posed] = locator(view.slopes(seen.joints[posed]))
        method[posed] = BY_JOINTS
        shows_feet &= ~posed | np.isfinite(seen.joints[:, 15:, 0]).any(1)
    for person in range(count if depth is not None else 0):
        assert depth is not None
        own, nearer = seen.boxes[person], seen.boxes[forward < forward[person]]
        surface, pixel = _torso_depth(depth, view.size, own, nearer)
        measured = (surface + _HALF_DEPTH) * view.rays(pixel)[0]
        share = np.hypot(DEPTH_NOISE * surface, _BODY_SPREAD / surface)
        least = 0 if spread[person] > 2 * _BOX_SPREAD else _BELIEVABLE[0]
        if share < spread[person] and least < measured / forward[person] < _BELIEVABLE[1]:
            forward[person], spread[person], method[person] = measured, share, DEPTH
    drop = np.where(shows_feet, -feet[:, 1], np.nan)
    return Located(forward * (1 + 1j * middles[:, 0]), spread, facing, method, drop)


def _torso_depth(
    depth: np.ndarray, size: tuple[int, int], box: np.ndarray, nearer: np.ndarray
) -> tuple[float, np.ndarray]:
    """The median over the torso, or if that is all holes over the whole middle of the box, and the
    pixel that it stands for. Nearer people's boxes are left out if enough remains."""
    scale, (width, height) = np.array(depth.shape[::-1]) / size, box[2:] - box[:2]
    for upper, lower in ((0.2, 0.55), (0.1, 0.85)):
        corners = box[:2] + np.array([[0.3 * width, upper * height], [0.7 * width, lower * height]])
        (left, top), (right, bottom) = (corners * scale).clip(0).astype(int)
        patch = depth[top : bottom + 1, left : right + 1]
        is_valid = (patch > 0) & np.isfinite(patch)
        is_own = is_valid.copy()
        for x, y, far_x, far_y in (
            (nearer * np.tile(scale, 2) - (left, top) * 2).clip(0).astype(int)
        ):
            is_own[y:far_y, x:far_x] = False
        for chosen in (is_own, is_valid):
            if chosen.sum() >= _FEWEST_PIXELS:
                return float(np.median(patch[chosen])), corners.mean(0)
    return np.nan, box[:2]
