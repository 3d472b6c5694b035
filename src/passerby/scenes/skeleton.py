"""The figure's joints, where a joint detector would put them.

Detectors place them lower than anatomy tables do. The heights here are medians of OpenPifPaf's
joints on KITTI's pedestrians, as shares of their labelled heights.
"""

from functools import cache

import numpy as np

from passerby.scenes.figure import PHASES, WALKING, limb_angles

_EYE, _SHOULDER, _HIP, _KNEE, _ANKLE = 0.875, 0.759, 0.476, 0.251, 0.039
_UPPER_ARM, _FOREARM = 0.155, 0.13
_HEAD = [(0.055, 0, _EYE - 0.014), (0.042, 0.018, _EYE), (0.042, -0.018, _EYE)]
_HEAD += [(-0.005, 0.042, _EYE - 0.008), (-0.005, -0.042, _EYE - 0.008)]


def skeletons(angles: np.ndarray, bones: np.ndarray | float = 1.0) -> np.ndarray:
    """[N, JOINTS, 3] of people who are 1 high and face +x. `angles` is [N, 2, 4]: for the left and
    right side, those of `limb_angles`. `bones` [N, 5] scales thighs, shins, trunk, arms and
    widths."""
    hip, knee, shoulder, elbow = np.moveaxis(angles, -1, 0)
    thigh, shin, trunk, arm, width = (np.ones((len(angles), 5)) * bones).T[..., None, None]

    def hanging(angle: np.ndarray) -> np.ndarray:
        return np.stack([np.sin(angle), 0 * angle, -np.cos(angle)], -1)

    side, up = width * np.array([[0, 1, 0], [0, -1, 0]]), np.array([0, 0, 1])
    hips, shoulders = 0.06 * side, 0.097 * side + trunk * (_SHOULDER - _HIP) * up
    knees = hips + thigh * (_HIP - _KNEE) * hanging(hip)
    ankles = knees + shin * (_KNEE - _ANKLE) * hanging(hip + knee)
    elbows = shoulders + 0.02 * side + arm * _UPPER_ARM * hanging(shoulder)
    wrists = elbows + arm * _FOREARM * hanging(shoulder + elbow)
    head = shoulders.mean(1, keepdims=True) + np.array(_HEAD) - _SHOULDER * up
    joints = np.concatenate([head, shoulders, elbows, wrists, hips, knees, ankles], 1)
    return joints + (_ANKLE - ankles[..., 2].min(1))[:, None, None] * up


@cache
def pose_angles() -> np.ndarray:
    """[poses, 2, 4], numbered as `pose_mesh` numbers them."""
    phases = np.arange(PHASES) * 2 * np.pi / PHASES
    return np.array(
        [
            [limb_angles(activity, phase), limb_angles(activity, phase + np.pi)]
            for activity in range(WALKING + 1)
            for phase in phases
        ]
    )


def placed(
    joints: np.ndarray, positions: np.ndarray, yaws: np.ndarray, heights: np.ndarray
) -> np.ndarray:
    """[N, J, 3] points of people who stand at complex `positions`."""
    joints = joints * heights[:, None, None]
    flat = positions[:, None] + (joints[..., 0] + 1j * joints[..., 1]) * np.exp(1j * yaws)[:, None]
    return np.stack([flat.real, flat.imag, joints[..., 2]], -1)
