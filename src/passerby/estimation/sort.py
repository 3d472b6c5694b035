"""SORT (Bewley et al., 2016): boxes followed by a Kalman filter each, and matched by overlap."""

import numpy as np
from scipy.optimize import linear_sum_assignment

# A state is a box's centre, area and aspect, and the rates of the first three.
_MOTION = np.eye(7) + np.eye(7, k=4)
_PROCESS_NOISE = np.diag([1, 1, 1, 1, 0.01, 0.01, 1e-4])
_BOX_NOISE = np.diag([1.0, 1, 10, 10])
_FIRST_COVARIANCE = np.diag([10, 10, 10, 10, 1e4, 1e4, 1e4])
_LEAST_OVERLAP = 0.3

TRACK = np.dtype(
    [
        ("id", int),
        ("state", float, 7),
        ("covariance", float, (7, 7)),
        ("missed", int),
        ("streak", int),
    ]
)


class Sort:
    """Boxes are [N, 4]: left, top, right, bottom."""

    def __init__(self, most_missed: int = 1, is_lenient: bool = False) -> None:
        """A lenient one matches what is left over again, as squares: at a few frames a second, a
        walker's narrow box hardly overlaps its last."""
        self._is_lenient = is_lenient
        self.tracks, self._most_missed, self._last_id = np.zeros(0, TRACK), most_missed, 0

    @property
    def boxes(self) -> np.ndarray:
        return _boxes_of(self.tracks["state"])

    def move(self, boxes: np.ndarray) -> None:
        """The camera has moved, and the tracks' boxes are now these."""
        self.tracks["state"][:, :4] = _measured(boxes)

    def update(self, boxes: np.ndarray) -> np.ndarray:
        """Take one frame's boxes, and return the track that each now belongs to."""
        tracks = self.tracks
        tracks["state"][tracks["state"][:, 2] + tracks["state"][:, 6] <= 0, 6] = 0
        tracks["state"] = tracks["state"] @ _MOTION.T
        tracks["covariance"] = _MOTION @ tracks["covariance"] @ _MOTION.T + _PROCESS_NOISE
        tracks["streak"] *= tracks["missed"] == 0
        tracks["missed"] += 1

        found, known = _matches(overlaps(boxes, self.boxes))
        if self._is_lenient and len(found) < min(len(boxes), len(tracks)):
            overlap = overlaps(_squared(boxes), _squared(self.boxes))
            overlap[found], overlap[:, known] = 0, 0
            found, known = np.hstack([(found, known), _matches(overlap)])
        state, covariance = tracks["state"][known], tracks["covariance"][known]
        gain = covariance[:, :, :4] @ np.linalg.inv(covariance[:, :4, :4] + _BOX_NOISE)
        tracks["state"][known] += (gain @ (_measured(boxes[found]) - state[:, :4])[..., None])[
            ..., 0
        ]
        tracks["covariance"][known] -= gain @ covariance[:, :4]
        tracks["missed"][known], tracks["streak"][known] = 0, tracks["streak"][known] + 1

        owners, is_new = np.zeros(len(boxes), TRACK), np.ones(len(boxes), bool)
        owners[found], is_new[found] = tracks[known], False
        owners["id"][is_new] = self._last_id + 1 + np.arange(is_new.sum())
        owners["state"][is_new, :4] = _measured(boxes[is_new])
        owners["covariance"][is_new] = _FIRST_COVARIANCE
        self._last_id += is_new.sum()
        self.tracks = np.concatenate(
            [tracks[tracks["missed"] <= self._most_missed], owners[is_new]]
        )
        return owners


def reported(frames: dict[int, np.ndarray]) -> list[tuple[int, int, np.ndarray]]:
    """Frame, id and filtered box of each track that has had 3 hits in a row, or is in the first 3
    frames. Frames that are left out have no boxes."""
    tracker, rows, before = Sort(), [], (first := min(frames, default=0))
    for frame, boxes in sorted(frames.items()):
        for _ in range(min(frame - before - 1, 2)):  # after two, no track is left
            tracker.update(boxes[:0])
        owners, before = np.sort(tracker.update(boxes), order="id"), frame
        owners = owners[(owners["streak"] >= 3) | (frame - first < 3)]
        rows += [
            (frame, *row) for row in zip(owners["id"], _boxes_of(owners["state"]), strict=True)
        ]
    return rows


def overlaps(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[N, M] intersection over union."""
    low, high = (
        np.maximum(boxes[:, None, :2], others[:, :2]),
        np.minimum(boxes[:, None, 2:], others[:, 2:]),
    )
    shared = (high - low).clip(min=0).prod(-1)
    areas = [(each[:, 2:] - each[:, :2]).prod(-1) for each in (boxes, others)]
    return shared / (areas[0][:, None] + areas[1] - shared)


def _matches(overlap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    is_enough = overlap > _LEAST_OVERLAP
    if is_enough.size and is_enough.sum(0).max() == is_enough.sum(1).max() == 1:
        rows, columns = np.nonzero(is_enough)
        return rows, columns
    rows, columns = linear_sum_assignment(overlap, maximize=True)
    return rows[is_enough[rows, columns]], columns[is_enough[rows, columns]]


def _squared(boxes: np.ndarray) -> np.ndarray:
    middles, half = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 3:] - boxes[:, 1:2]) / 2
    return np.hstack([middles - half, middles + half])


def _measured(boxes: np.ndarray) -> np.ndarray:
    width, height = (boxes[:, 2:] - boxes[:, :2]).T
    return np.column_stack([(boxes[:, :2] + boxes[:, 2:]) / 2, width * height, width / height])


def _boxes_of(states: np.ndarray) -> np.ndarray:
    area, aspect = states[:, 2:4].clip(min=1e-6).T
    half = np.sqrt(np.column_stack([area * aspect, area / aspect])) / 2
    return np.hstack([states[:, :2] - half, states[:, :2] + half])
