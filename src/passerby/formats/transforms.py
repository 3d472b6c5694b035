"""ROS's tree of frames, as its tf messages last described it."""

import math
from itertools import takewhile
from typing import Any

import numpy as np

from passerby.core.pose import Pose

TRANSFORM_TYPES = "tf2_msgs/msg/TFMessage", "tf/msg/tfMessage"
BASE_FRAMES = "base_link", "base_footprint"


class Frames:
    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, Any]] = {}

    def add(self, message: Any) -> None:
        for each in message.transforms:
            self._parents[each.child_frame_id.strip("/")] = frame_of(each), each.transform

    def names(self) -> set[str]:
        return {*self._parents, *(parent for parent, _ in self._parents.values())}

    def root_below(self, top: str, frame: str) -> str:
        """The frame's highest ancestor, short of `top`."""
        return [frame, *takewhile(lambda name: name != top, self._ancestors(frame))][-1]

    def matrix(self, frame: str, within: str) -> np.ndarray | None:
        """[4, 4] that takes points of `frame` into the other, if transforms join them."""
        inner, outer = self._ancestors(frame), self._ancestors(within)
        shared = next((name for name in inner if name in outer), None)
        if shared is None or not np.isfinite([inner[shared], outer[shared]]).all():
            return None
        return np.linalg.solve(outer[shared], inner[shared])

    def _ancestors(self, frame: str) -> dict[str, np.ndarray]:
        found = {frame: (matrix := np.eye(4))}
        while frame in self._parents and self._parents[frame][0] not in found:
            frame, transform = self._parents[frame]
            found[frame] = matrix = _matrix_of(transform) @ matrix
        return found


def frame_of(message: Any) -> str:
    return message.header.frame_id.strip("/")


def yaw_of(q: Any) -> float:
    return math.atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)


def pose_of(pose: Any) -> Pose:
    """Of a geometry_msgs/Pose."""
    return Pose.of(pose.position.x, pose.position.y, yaw_of(pose.orientation))


def level_pose(matrix: np.ndarray) -> Pose:
    """A transform seen from above."""
    return Pose.of(matrix[0, 3], matrix[1, 3], math.atan2(matrix[1, 0], matrix[0, 0]))


def _matrix_of(transform: Any) -> np.ndarray:
    shift, q, matrix = transform.translation, transform.rotation, np.eye(4)
    axis = np.array([[0, -q.z, q.y], [q.z, 0, -q.x], [-q.y, q.x, 0]])
    size = q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z
    matrix[:3, :3] += 2 * (q.w * axis + axis @ axis) / (size or math.nan)
    matrix[:3, 3] = shift.x, shift.y, shift.z
    return matrix
