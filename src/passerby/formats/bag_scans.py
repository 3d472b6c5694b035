"""A bag's laser scans, with the laser's mount from tf and the odometry at each scan's time."""

import numpy as np

from passerby.core.errors import InputError
from passerby.core.pose import Pose
from passerby.formats.bag import RECORDED, Bag, choose_clock, nanoseconds
from passerby.formats.bag_motion import Odometry, frame_within, read_odometry
from passerby.formats.bag_topics import ODOMETRY, choose_topic
from passerby.formats.ros_scans import LASER_SCAN, scan_of
from passerby.formats.scan_log import ScanLog
from passerby.formats.transforms import (
    BASE_FRAMES,
    TRANSFORM_TYPES,
    Frames,
    frame_of,
    level_pose,
)


def read_scans(bag: Bag, scan_topic: str | None, odometry_topic: str | None) -> ScanLog:
    lasers, wheels = bag.topics_of(LASER_SCAN), bag.topics_of(ODOMETRY)
    if (topic := choose_topic(bag, "--scan-topic", scan_topic, lasers, lasers)) is None:
        raise InputError(
            f"{bag.path} has no laser scans (sensor_msgs/LaserScan); record them. "
            f"Its topics: {', '.join(bag.topics) or 'none'}"
        )
    odometry_topic = choose_topic(bag, "--odometry-topic", odometry_topic, wheels, wheels)
    frames, notes, laser = _frames(bag), list[str](), frame_of(bag.first(topic))
    fixed, base = (
        "odom",
        next((name for name in BASE_FRAMES if name in frames.names()), "base_link"),
    )
    if odometry_topic is not None:
        first = bag.first(odometry_topic)
        fixed, base = frame_of(first), first.child_frame_id.strip("/") or base
    if (mount := frames.matrix(laser, base)) is None:
        notes.append(
            f"tf has no transform from {base} to {laser}, so no odometry is used and the poses "
            "are the laser's own"
        )

    stamps, scans = [], []
    for time, message in bag.messages(topic):
        stamps.append((nanoseconds(message.header.stamp), time))
        scans.append(scan_of(message, np.eye(4) if mount is None else mount))
    times = np.array(stamps)
    track = (
        read_odometry(bag, odometry_topic) if odometry_topic else _from_tf(bag, frames, fixed, base)
    )
    if mount is None or not len(track.times):
        return ScanLog(
            (times[:, choose_clock([times], notes)] / 1e9).tolist(), scans, None, None, notes
        )
    clock = choose_clock([times, track.times], notes)
    odometry = _at(track, clock, times[:, clock])
    origins, yaws = frame_within(bag, "map", fixed, times[:, RECORDED])
    mapped = [Pose(*frame).then(own) for *frame, own in zip(origins, yaws, odometry, strict=True)]
    seconds = (times[:, clock] / 1e9).tolist()
    return ScanLog(seconds, scans, odometry, mapped if np.isfinite(yaws).all() else None, notes)


def _frames(bag: Bag) -> Frames:
    frames = Frames()
    for topic in bag.topics_of(*TRANSFORM_TYPES):
        for _, message in bag.messages(topic):
            frames.add(message)
    return frames


def _from_tf(bag: Bag, frames: Frames, fixed: str, base: str) -> Odometry:
    """For a bag that has its odometry only there."""
    times, poses = [], []
    for topic in bag.topics_of(*TRANSFORM_TYPES):
        for time, message in bag.messages(topic):
            frames.add(message)
            moves = [each for each in message.transforms if frame_of(each) == fixed]
            if moves and (matrix := frames.matrix(base, fixed)) is not None:
                times.append((nanoseconds(moves[0].header.stamp), time))
                poses.append(level_pose(matrix))
    position, yaw = np.array(poses, complex).reshape(-1, 2).T
    return Odometry(np.array(times), position, yaw.real, np.zeros((len(times), 3)))


def _at(track: Odometry, clock: int, times: np.ndarray) -> list[Pose]:
    order = np.argsort(track.times[:, clock], kind="stable")
    known, wanted = track.times[order, clock] - times[0], times - times[0]
    positions = np.interp(wanted, known, track.position[order])
    yaws = np.interp(wanted, known, np.unwrap(track.yaw[order]))
    return list(map(Pose, positions.tolist(), yaws.tolist()))
