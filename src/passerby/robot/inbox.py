"""ROS messages, live or recorded, handed to a driver."""

from typing import Any

import numpy as np

from passerby.core.errors import InputError
from passerby.formats.bag import nanoseconds
from passerby.formats.ros_images import UnreadableImage, depth_of, lens_of, picture_of
from passerby.formats.ros_scans import scan_of
from passerby.formats.transforms import BASE_FRAMES, Frames, frame_of, level_pose, pose_of
from passerby.robot.driver import Driver
from passerby.robot.patrol import Patrol

MAP = "map"

_BETWEEN_IMAGES = 0.08  # seconds: any that come sooner are not worth decoding


class Inbox:
    """Each method takes a message of the topic that it is named for, and the time."""

    def __init__(self, driver: Driver, patrol: Patrol | None = None) -> None:
        """With a `patrol`, goals are its posts."""
        self._driver, self._patrol, self._frames = driver, patrol, Frames()
        self.fixed, self.base = "odom", BASE_FRAMES[0]
        """The odometry's frame, and the robot's."""
        self.is_rectified = False
        self._last_image = -np.inf

    def tf(self, message: Any, now: float) -> None:
        self._frames.add(message)
        if self._driver.where.matcher is not None:
            self.base = self._frames.root_below(self.fixed, self.base)
        where, moves_map = self._driver.where, MAP in map(frame_of, message.transforms)
        matrix = self._frames.matrix(self.fixed, MAP) if moves_map and not where.chart else None
        if matrix is not None:
            where.correct(level_pose(matrix))

    def odometry(self, message: Any, now: float) -> None:
        self.fixed = frame_of(message) or self.fixed
        self.base = message.child_frame_id.strip("/") or self.base
        twist = message.twist.twist
        velocity = np.array([twist.linear.x, twist.linear.y, twist.angular.z])
        self._driver.where.take_odometry(pose_of(message.pose.pose), velocity, _stamp(message), now)

    def scan(self, message: Any, now: float) -> None:
        if (mount := self._frames.matrix(frame_of(message), self.base)) is not None:
            self._driver.take_scan(scan_of(message, mount), _stamp(message), now)
        else:
            flaw = f"tf has no transform from {self.base} to the laser's frame {frame_of(message)}"
            self._driver.senses.feeds["scan"].got(_stamp(message), now, flaw)

    def camera_info(self, message: Any, now: float) -> None:
        self._driver.senses.lens = lens_of(message, self.is_rectified)
        if self._driver.senses.lens is None:
            raise InputError("the camera is not calibrated; calibrate it, or give --fov")

    def image(self, message: Any, now: float) -> None:
        if 0 <= now - self._last_image < _BETWEEN_IMAGES:
            return
        senses, self._last_image = self._driver.senses, now
        if (mount := self._frames.matrix(frame_of(message), self.base)) is not None:
            senses.check_camera_height(mount[2, 3])
        try:
            senses.take_image(picture_of(message), _stamp(message), now)
        except UnreadableImage as error:
            if "image" in senses.feeds:
                senses.feeds["image"].got(_stamp(message), now, f"the image is unreadable: {error}")

    def depth(self, message: Any, now: float) -> None:
        try:
            self._driver.senses.depth = now, depth_of(message)
        except UnreadableImage as error:
            raise InputError(f"--depth-topic is unreadable ({error}); choose another") from error

    def initial_pose(self, message: Any, now: float) -> None:
        if frame_of(message) in (MAP, ""):
            self._driver.place(pose_of(message.pose.pose))
        else:
            self._driver.stop(f"a pose estimate must be in frame {MAP}, not {frame_of(message)}")

    def goal(self, message: Any, now: float) -> None:
        driver, frame, goal = self._driver, frame_of(message), pose_of(message.pose).position
        if self._patrol is not None and driver.senses.snapshot is None:
            driver.stop("a patrol needs images, and their CameraInfo or --fov")
        elif self._patrol is not None and frame == MAP:
            self._patrol.add_post(goal)
        elif self._patrol is not None:
            driver.stop(f"a patrol's post must be in frame {MAP}, not {frame}")
        elif frame in (MAP, self.fixed):
            driver.head_for(goal, frame == MAP, now)
        elif (matrix := self._frames.matrix(frame, self.base)) is not None:
            driver.head_for(
                driver.where.odometry.then(level_pose(matrix)).outward(goal), False, now
            )
        else:
            driver.stop(f"tf has no transform from {self.base} to the goal's frame {frame!r}")

    def stop(self, message: Any, now: float) -> None:
        self._driver.stop("it was asked to")


def _stamp(message: Any) -> float:
    return nanoseconds(message.header.stamp) / 1e9
