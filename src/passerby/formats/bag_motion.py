"""Where a bag's robot was, how it moved and where it was sent. Points are complex: x + iy."""

from typing import Any, NamedTuple

import numpy as np

from passerby.formats.bag import Bag, nanoseconds
from passerby.formats.recording import Account
from passerby.formats.transforms import TRANSFORM_TYPES, yaw_of

_STILL = 0.05  # m/s or rad/s


class Odometry(NamedTuple):
    """One row per message."""

    times: np.ndarray  # [N, 2] nanoseconds: its stamp, and when it was recorded
    position: np.ndarray
    yaw: np.ndarray
    velocity: np.ndarray  # [N, 3] forward, sideways, turn


def read_odometry(bag: Bag, topic: str) -> Odometry:
    """Without the messages that are not finite."""
    times, rows = [], []
    for time, message in bag.messages(topic):
        pose, twist = message.pose.pose, message.twist.twist
        times.append((nanoseconds(message.header.stamp), time))
        place = pose.position.x, pose.position.y, yaw_of(pose.orientation)
        rows.append((*place, twist.linear.x, twist.linear.y, twist.angular.z))
    finite = np.isfinite(rows).all(axis=1)
    table = np.array(rows)[finite]
    return Odometry(
        np.array(times)[finite], table[:, 0] + 1j * table[:, 1], table[:, 2], table[:, 3:]
    )


def velocity_from_poses(odometry: Odometry, time_step: float) -> np.ndarray:
    """For rows that are a step apart: the velocity that led to each, and for the first the next."""
    turn = np.angle(np.exp(1j * np.diff(odometry.yaw)))
    shift = np.diff(odometry.position) * np.exp(-1j * (odometry.yaw[:-1] + turn / 2))
    velocity = np.stack([shift.real, shift.imag, turn], axis=1) / time_step
    return np.concatenate([velocity[:1], velocity])


def velocity_fits_poses(odometry: Odometry, follows: np.ndarray, time_step: float) -> bool:
    """Drivers leave it zero, or give it in the world's frame or in degrees. `follows` marks the
    rows after the first that come a step after the one before."""
    shown = velocity_from_poses(odometry, time_step)[1:]
    stated = (odometry.velocity[1:] + odometry.velocity[:-1]) / 2
    size = np.linalg.norm(shown, axis=1)
    moving = follows & (size > _STILL)
    misfit = np.linalg.norm(shown - stated, axis=1)[moving] / size[moving]
    # Jumps, and poses that are updated late, spoil some steps of any recording.
    return not moving.any() or bool(np.mean(misfit > 0.5) < 0.25)


def read_goals(
    bag: Bag, topic: str, odometry_topic: str, at: np.ndarray, account: Account
) -> np.ndarray:
    """The goal that held at each of these recording times, in the odometry's frame; else NaN."""
    own = bag.first(odometry_topic).header.frame_id.strip("/")
    sent = [
        (time, _point(message.pose.position), message.header.frame_id.strip("/") or own)
        for time, message in bag.messages(topic)
    ]
    times, points, frames = map(np.array, zip(*sent, strict=True))
    latest = np.searchsorted(times, at, side="right") - 1
    goals = np.where(latest >= 0, points[latest], np.nan)
    for frame in sorted(set(frames.tolist()) - {own}):
        origin, yaw = frame_within(bag, frame, own, at)
        goals = np.where(frames[latest] == frame, (goals - origin) * np.exp(-1j * yaw), goals)
        if np.isnan(yaw).all():
            account.notes.append(
                f"goals in frame {frame} were left out: no transform leads to {own}"
            )
    return goals


def frame_within(
    bag: Bag, parent: str, child: str, at: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The child's origin and yaw in the parent at these times, if one transform joins them."""
    found = [
        (time, _point(each.transform.translation), yaw_of(each.transform.rotation))
        for topic in bag.topics_of(*TRANSFORM_TYPES)
        for time, message in bag.messages(topic)
        for each in message.transforms
        if (each.header.frame_id.strip("/"), each.child_frame_id.strip("/")) == (parent, child)
    ]
    found.sort(key=lambda row: row[0])
    times, origins, yaws = map(np.array, zip(*found or [(0, np.nan, np.nan)], strict=True))
    latest = (np.searchsorted(times, at, side="right") - 1).clip(min=0)
    return origins[latest], yaws[latest]


def _point(vector: Any) -> complex:
    return complex(vector.x, vector.y)
