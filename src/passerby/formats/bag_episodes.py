"""A bag as episodes. It is read twice, for times and then for pictures, and never held whole."""

import math
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from passerby.core.cropping import Intrinsics, cropped, usable_field_of_view
from passerby.core.errors import InputError
from passerby.core.robot import CameraSpec
from passerby.formats.bag import RECORDED, Bag, choose_clock, nanoseconds
from passerby.formats.bag_motion import (
    Odometry,
    read_goals,
    read_odometry,
    velocity_fits_poses,
    velocity_from_poses,
)
from passerby.formats.bag_topics import Topics, find_topics
from passerby.formats.recording import FEWEST_STEPS, TOO_SHORT, Account, episode_of
from passerby.formats.ros_images import UnreadableImage, is_rectified, lens_of, picture_of

_MOST_STEPS = 150
_LARGEST_JUMP = 1.0  # metres in a step, beyond what the velocity explains
_FASTEST = 12.0  # m/s, taken where the velocity is not known


def bag_episodes(
    bag: Bag, asked: Topics, camera: CameraSpec, time_step: float, account: Account
) -> Iterator[dict[str, np.ndarray]]:
    topics = find_topics(bag, asked)
    account.topics = {k.removesuffix("_topic"): v for k, v in asdict(topics).items() if v}
    image_topic, odometry_topic = account.topics["image"], account.topics["odometry"]
    odometry = read_odometry(bag, odometry_topic)
    if not len(odometry.times):
        raise InputError(
            f"{bag.path}: no message of {odometry_topic} has finite numbers; record again"
        )
    times = np.array([(nanoseconds(m.header.stamp), time) for time, m in bag.messages(image_topic)])
    ticks, images, rows = _on_grid(times, odometry.times, time_step, account)

    odometry = Odometry(*(column[rows] for column in odometry))
    goals = np.full(len(rows), np.nan, complex)
    if topics.goal_topic is not None:
        goals = read_goals(
            bag, topics.goal_topic, odometry_topic, odometry.times[:, RECORDED], account
        )
    if np.isnan(goals).any():
        account.notes.append("where there is no goal, it is the position at the episode's end")
    follows = np.diff(ticks) == 1
    if not (has_velocity := velocity_fits_poses(odometry, follows, time_step)):
        account.notes.append(
            "the odometry's velocities are zero or contradict its poses, so the poses' were used"
        )

    speed = np.hypot(*odometry.velocity[1:, :2].T) if has_velocity else _FASTEST
    goes_on = follows & (abs(np.diff(odometry.position)) < _LARGEST_JUMP + 2 * time_step * speed)
    lens = _intrinsics(bag, topics.camera_info_topic, is_rectified(image_topic), camera, account)
    pictures = _pictures(bag, image_topic, images, lens, camera, account)
    for span, frames in _stretches(pictures, goes_on):
        if len(frames) <= FEWEST_STEPS:
            account.dropped[TOO_SHORT] += len(frames)
            continue
        own = Odometry(*(column[span] for column in odometry))
        velocity = own.velocity if has_velocity else velocity_from_poses(own, time_step)
        goal = np.where(np.isfinite(goals[span]), goals[span], own.position[-1])
        goal = (goal - own.position) * np.exp(-1j * own.yaw)
        yield episode_of(
            np.stack(frames), np.stack([goal.real, goal.imag], 1), velocity, velocity[1:]
        )


def _on_grid(
    image_times: np.ndarray, odometry_times: np.ndarray, time_step: float, account: Account
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ticks with both an image and odometry within half a step, and the nearest of each."""
    clock, step = choose_clock([image_times, odometry_times], account.notes), round(time_step * 1e9)
    start = image_times[0, clock]
    image_ticks, images = _nearest(image_times[:, clock] - start, step)
    in_order = images == np.maximum.accumulate(images)
    odometry_ticks, rows = _nearest(odometry_times[:, clock] - start, step)
    ticks, with_odometry, with_image = np.intersect1d(
        image_ticks[in_order], odometry_ticks, return_indices=True
    )
    account.images = len(image_times)
    account.dropped[f"between steps of {time_step} s"] += len(image_times) - len(images)
    account.dropped["out of order"] += int((~in_order).sum())
    account.dropped[f"no odometry within {time_step / 2} s"] += int(in_order.sum()) - len(ticks)
    interval = np.median(np.diff(image_times[:, clock])) / 1e9 if len(image_times) > 1 else 0
    if interval > 1.05 * time_step:
        account.notes.append(
            f"images come every {interval:.2f} s, and episodes need one every {time_step} s"
        )
    return ticks, images[in_order][with_odometry], rows[with_image]


def _nearest(times: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
    """The multiples of `step` that some time rounds to, and the index of the closest such time."""
    ticks = (times + step // 2) // step
    order = np.lexsort((abs(times - ticks * step), ticks))
    found, firsts = np.unique(ticks[order], return_index=True)
    return found, order[firsts]


def _intrinsics(
    bag: Bag, topic: str | None, rectified: bool, camera: CameraSpec, account: Account
) -> Intrinsics | None:
    if topic is not None and (lens := lens_of(bag.first(topic), rectified)):
        if (usable := usable_field_of_view(lens, camera)) < 0.98 * camera.field_of_view:
            account.notes.append(
                f"the pictures fill only {math.degrees(usable):.0f} of the robot's "
                f"{math.degrees(camera.field_of_view):.0f} degrees of view"
            )
        return lens
    account.notes.append(
        "there is no calibrated CameraInfo, so the pictures' middle was taken whole"
    )
    return None


def _pictures(
    bag: Bag,
    topic: str,
    wanted: np.ndarray,
    lens: Intrinsics | None,
    camera: CameraSpec,
    account: Account,
) -> Iterator[tuple[int, np.ndarray]]:
    """The messages with the `wanted` indices, each with its place among those."""
    places = {index: place for place, index in enumerate(wanted.tolist())}
    for index, (_, message) in enumerate(bag.messages(topic)):
        if index not in places:
            continue
        try:
            picture = picture_of(message)
        except UnreadableImage as error:
            if not account.dropped["unreadable"]:
                account.notes.append(f"the first unreadable image: {error}")
            account.dropped["unreadable"] += 1
            continue
        yield (
            places[index],
            cropped(picture, lens or Intrinsics.assumed(picture.size, camera), camera),
        )


def _stretches(
    pictures: Iterator[tuple[int, np.ndarray]], goes_on: np.ndarray
) -> Iterator[tuple[slice, list[np.ndarray]]]:
    """Unbroken runs of places. `goes_on[i]` says whether place i + 1 follows from place i."""
    end, frames = 0, list[np.ndarray]()
    for place, picture in pictures:
        if frames and (place != end or not goes_on[place - 1] or len(frames) > _MOST_STEPS):
            yield slice(end - len(frames), end), frames
            frames = []
        frames.append(picture)
        end = place + 1
    if frames:
        yield slice(end - len(frames), end), frames
