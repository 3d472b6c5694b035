"""Paths as [T, 4, 4] poses: making them of steps, and measuring one against another."""

from typing import Literal

import numpy as np
from scipy.spatial.transform import Rotation

Alignment = Literal["none", "se3", "sim3"]

DRIFT_LENGTH = 100.0  # metres


def steps_of(poses: np.ndarray) -> np.ndarray:
    """[T - 1, 6]: each step's translation and rotation vector, in the frame that it starts from."""
    motions = _between(poses[:-1], poses[1:])
    return np.hstack([motions[:, :3, 3], Rotation.from_matrix(motions[:, :3, :3]).as_rotvec()])


def composed(translations: np.ndarray, quaternions: np.ndarray) -> np.ndarray:
    """The poses that these steps lead through, from the origin. Quaternions are x, y, z, w."""
    poses = np.tile(np.eye(4), (len(translations) + 1, 1, 1))
    poses[1:, :3, :3], poses[1:, :3, 3] = Rotation.from_quat(quaternions).as_matrix(), translations
    for step in range(1, len(poses)):
        poses[step] = poses[step - 1] @ poses[step]
    return poses


def aligned(estimate: np.ndarray, truth: np.ndarray, how: Alignment) -> np.ndarray:
    """Moved as a whole, and with sim3 scaled, so that its positions fit best (Umeyama, 1991)."""
    if how == "none":
        return estimate
    own, true = (poses[:, :3, 3] - poses[:, :3, 3].mean(axis=0) for poses in (estimate, truth))
    left, sizes, right = np.linalg.svd(true.T @ own)
    signs = np.array([1, 1, np.sign(np.linalg.det(left @ right))])
    turn, scale = left * signs @ right, 1.0
    if how == "sim3":
        scale = sizes @ signs / max(np.square(own).sum(), 1e-30)
    moved = estimate.copy()
    moved[:, :3, :3] = turn @ estimate[:, :3, :3]
    moved[:, :3, 3] = scale * own @ turn.T + truth[:, :3, 3].mean(axis=0)
    return moved


def drifts(estimate: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The error at the end of each stretch of DRIFT_LENGTH, as a share of that; of the whole path,
    if it is shorter."""
    along = _along(truth)
    ends = np.searchsorted(along, along + min(DRIFT_LENGTH, along[-1]))
    (starts,) = ((ends < len(along)) & (np.diff(along, append=0) > 0)).nonzero()
    ends = ends[starts]
    errors = _errors(estimate, truth, starts, ends)[:, :3, 3]
    return np.linalg.norm(errors, axis=1) / (along[ends] - along[starts])


def path_errors(estimate: np.ndarray, truth: np.ndarray) -> dict[str, float | None]:
    """Root mean squares, of paths that are already aligned."""
    steps = np.arange(len(truth) - 1)
    errors, drift = _errors(estimate, truth, steps, steps + 1), drifts(estimate, truth)
    return {
        "ape": _rms(estimate[:, :3, 3] - truth[:, :3, 3]),
        "rpe": _rms(errors[:, :3, 3]),
        "rpe_rotation": _rms(Rotation.from_matrix(errors[:, :3, :3]).as_rotvec()),
        "drift": float(drift.mean()) if len(drift) else None,
        "length": float(_along(truth)[-1]),
    }


def _between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    return np.linalg.inv(start) @ end


def _errors(
    estimate: np.ndarray, truth: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    return _between(*(_between(poses[starts], poses[ends]) for poses in (truth, estimate)))


def _along(poses: np.ndarray) -> np.ndarray:
    return np.append(0, np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1).cumsum())


def _rms(vectors: np.ndarray) -> float:
    return float(np.sqrt(np.square(vectors).sum(axis=1).mean()))
