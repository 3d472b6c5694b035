"""A bag's pictures, each with its lens, its depth and the camera's pose where the bag has those."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image

from passerby.core.cropping import Intrinsics
from passerby.core.pose import Pose
from passerby.core.shot_settings import USUAL_FPS, ShotSettings
from passerby.formats.bag import Bag, nanoseconds
from passerby.formats.bag_topics import ODOMETRY, Topics, choose_topic, find_camera
from passerby.formats.calibration import require_pinhole
from passerby.formats.ros_images import (
    IMAGE_TYPES,
    UnreadableImage,
    depth_of,
    is_depth,
    is_rectified,
    lens_of,
    picture_of,
)
from passerby.formats.transforms import TRANSFORM_TYPES, Frames, frame_of, pose_of

Taken = tuple[float, Image.Image, Intrinsics | None, np.ndarray | None, Pose | None]

_DEPTH_GAP = 0.1  # seconds between a picture and its depth, at most


def bag_pictures(bag: Bag, asked: ShotSettings, notes: list[str]) -> Iterator[Taken]:
    def note(text: str) -> None:
        notes.extend({text}.difference(notes))

    named = Topics(image_topic=asked.image_topic, camera_info_topic=asked.camera_info_topic)
    images, infos = find_camera(bag, named, needs_lens=asked.fov is None and asked.calib is None)
    if infos is not None and not is_rectified(images):
        require_pinhole(bag.first(infos).distortion_model, infos)
    lens = None if infos is None else lens_of(bag.first(infos), is_rectified(images))
    pictured = bag.topics_of(*IMAGE_TYPES)
    deep = [name for name in pictured if is_depth(bag.first(name))]
    aligned = [name for name in deep if frame_of(bag.first(name)) == frame_of(bag.first(images))]
    depths = choose_topic(bag, "--depth-topic", asked.depth_topic, pictured, aligned)
    if deep and depths is None:
        note("no depth topic is in the colour camera's frame, so none was used")
    for seconds, message, depth, pose in _paired(bag, asked, images, depths):
        try:
            picture = picture_of(message)
        except UnreadableImage as error:
            note(f"an unreadable image was left out: {error}")
            continue
        try:
            metres = depth and depth_of(depth, asked.depth_scale)
        except UnreadableImage as error:
            metres = None
            note(f"unreadable depth was left out: {error}")
        if depths is not None and depth is None:
            note(f"some pictures have no depth within {_DEPTH_GAP} s")
        yield seconds, picture, lens, metres, pose


def _paired(
    bag: Bag, asked: ShotSettings, images: str, depths: str | None
) -> Iterator[tuple[float, Any, Any, Pose | None]]:
    """An image waits for the next one that is due, since its depth may be recorded after it."""
    wheels, frames = bag.topics_of(ODOMETRY), Frames()
    odometry = choose_topic(bag, "--odometry-topic", asked.odometry_topic, wheels, wheels)
    first, due, where, candidates = None, 0.0, None, list[tuple[float, Any]]()
    waiting: tuple[float, Any, Pose | None] | None = None

    def finished(
        seconds: float, message: Any, pose: Pose | None
    ) -> tuple[float, Any, Any, Pose | None]:
        gaps = [_gap(seconds, message, *each) for each in candidates]
        is_near = min(gaps, default=math.inf) <= _DEPTH_GAP
        return seconds, message, candidates[np.argmin(gaps)][1] if is_near else None, pose

    topics = [*filter(None, (images, depths, odometry)), *bag.topics_of(*TRANSFORM_TYPES)]
    for topic, time, message in bag.interleaved(topics):
        seconds = (time - (first := time if first is None else first)) / 1e9
        if topic == images and seconds >= due:
            yield from [finished(*waiting)] if waiting else []
            due = max(due, seconds - 0.05) + 1 / (asked.fps or USUAL_FPS)
            waiting = seconds, message, where and _camera_pose(where, message, frames)
            candidates = candidates[-2:]
        elif topic == depths:
            candidates = [*candidates[:-2][:6], *candidates[-2:], (seconds, message)]
        elif topic == odometry:
            where = message if np.isfinite(pose_of(message.pose.pose).numbers()).all() else where
        elif topic != images:
            frames.add(message)
    yield from [finished(*waiting)] if waiting else []


def _gap(seconds: float, image: Any, depth_seconds: float, depth: Any) -> float:
    stamps = [nanoseconds(each.header.stamp) / 1e9 for each in (image, depth)]
    return abs(stamps[0] - stamps[1] if all(stamps) else seconds - depth_seconds)


def _camera_pose(odometry: Any, image: Any, frames: Frames) -> Pose:
    """Without a transform, the camera is taken to look forward from the robot's centre."""
    robot = pose_of(odometry.pose.pose)
    if (mount := frames.matrix(frame_of(image), odometry.child_frame_id.strip("/"))) is None:
        return robot
    ahead = mount[:2, 0 if abs(mount[2, 2]) > 0.8 else 2]  # an optical frame looks along its z
    return robot.then(Pose(complex(*mount[:2, 3]), math.atan2(ahead[1], ahead[0])))
