"""Where each person in one picture stands: by depth, by their joints or by their box, whichever is
surest for them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from passerby.core.sight import Detections, View

METHODS = "box", "joints", "depth"
BOX, BY_JOINTS, DEPTH = range(3)
MEAN_HEIGHT = 1.715  # metres
INTERVAL = 1.645  # standard deviations either way that hold 90%
DEPTH_NOISE = 0.0038  # metres, per square metre of depth

_BOX_SPREAD, _CUT_SPREAD = 0.075, 0.35  # for a whole person's box, and for part of one
_ANKLE_HEIGHT = 0.067  # metres
_EDGE = 4  # pixels from the picture's edge within which a box may be cut
_BROADEST = 0.8  # metres across the box of someone with their arms out a little
_WIDEST = 0.75  # of its height: a wider box is of someone who sits or is half hidden
_HALF_DEPTHS = (
    0.09,
    0.18,
)  # metres from a torso's surface to its middle, from the front and the side
_BODY_SPREAD = 0.03  # metres by which that varies
_FEWEST_PIXELS, _THICKNESS = 12, 0.5  # the latter in metres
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
    size: np.ndarray  # their distance by depth over that by size; NaN without depth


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
    trunks = view.slopes(seen.joints[:, [5, 6, 11, 12]])[..., 0].mean(1)
    sides = np.where(np.isfinite(trunks), trunks, middles[:, 0])  # a box may be half hidden
    facing, method = np.full(count, np.nan), np.full(count, BOX)
    if (posed := has_enough(seen.joints)).any():
        by_box, box_spread = forward.copy(), spread.copy()
        forward[posed], spread[posed], facing[posed] = locator(view.slopes(seen.joints[posed]))
        method[posed] = BY_JOINTS
        shows_feet &= ~posed | np.isfinite(seen.joints[:, 15:, 0]).any(1)
        # A whole box is a second measure of the same height.
        agree = shows_feet & (box_spread < _CUT_SPREAD) & (abs(by_box / forward - 1) < 2 * spread)
        forward[agree], spread[agree] = (
            (forward + by_box)[agree] / 2,
            np.minimum(spread, box_spread)[agree],
        )
    size = np.full(count, np.nan)
    surfaces = np.full(count, np.nan) if depth is None else _surfaces(depth, view.size, seen.boxes)
    for person in np.flatnonzero(surfaces > 0):
        surface = surfaces[person]
        sideways = np.nan_to_num(np.sin(facing[person] - np.arctan(sides[person])) ** 2, nan=0.5)
        measured = (surface + np.interp(sideways, (0, 1), _HALF_DEPTHS)) * view.rays(
            column[1, person]
        )[0]
        share = np.hypot(DEPTH_NOISE * surface, _BODY_SPREAD / surface)
        least = 0 if spread[person] > 2 * _BOX_SPREAD else _BELIEVABLE[0]
        if share < spread[person] and least < measured / forward[person] < _BELIEVABLE[1]:
            size[person] = measured / forward[person]
            forward[person], spread[person], method[person] = measured, share, DEPTH
    # A box that the picture cuts off says only how far they can be at most, so its width counts.
    is_cut = (method == BOX) & ((top <= _EDGE) | (bottom >= view.size[1] - _EDGE))
    by_width = _BROADEST * view.lens.focal_x * view.size[0] / (right - left).clip(min=1)
    forward[is_cut] = np.minimum(forward, by_width)[is_cut]
    by_ankles = _ANKLE_HEIGHT / forward - view.slopes(seen.joints[:, 15:])[..., 1].mean(1)
    drop = np.where(np.isfinite(by_ankles), (by_ankles - feet[:, 1]) / 2, -feet[:, 1])
    drop[~shows_feet] = np.nan
    return Located(forward * (1 + 1j * sides), spread, facing, method, drop, size)


def _surfaces(depth: np.ndarray, size: tuple[int, int], boxes: np.ndarray) -> np.ndarray:
    """Each one's depth, or NaN. Large boxes come first, since they are likely to be in front."""
    boxes, surfaces = (
        boxes * np.tile(np.array(depth.shape[::-1]) / size, 2),
        np.full(len(boxes), np.nan),
    )
    for person in np.argsort(-(boxes[:, 2:] - boxes[:, :2]).prod(1)):
        for values in _own_depths(depth, boxes, surfaces, person):
            if len(values) >= _FEWEST_PIXELS:
                values = np.sort(values)  # between legs and under arms lies the background
                body = values[values < values[len(values) // 6] + _THICKNESS]
                surfaces[person] = body[len(body) // 2]
                break
    return surfaces


def _own_depths(
    depth: np.ndarray, boxes: np.ndarray, surfaces: np.ndarray, person: int
) -> Iterator[np.ndarray]:
    """From the surest set of pixels on: the torso's, then most of the box's. Of each, those in
    nobody else's box, then those that are not at another's known depth."""
    for part in ([[0.3, 0.2], [0.7, 0.55]], [[0.15, 0.1], [0.85, 0.85]]):
        corners = boxes[person, :2] + part * (boxes[person, 2:] - boxes[person, :2])
        (left, top), (right, bottom) = corners.clip(0).astype(int)
        patch = depth[top : bottom + 1, left : right + 1]
        is_alone = (patch > 0) & np.isfinite(patch)
        is_own = is_alone.copy()
        for other, (x, y, far_x, far_y) in enumerate((boxes - (left, top) * 2).clip(0).astype(int)):
            if other != person and far_x > x and far_y > y:
                shared = slice(y, far_y + 1), slice(x, far_x + 1)
                is_alone[shared] = False
                is_own[shared] &= ~(abs(patch[shared] - surfaces[other]) < _THICKNESS)
        yield from (patch[is_alone], patch[is_own])
