"""A simulated world as a ROS 2 robot: it publishes what a base's drivers would, and obeys."""

import math
import threading
import time
from typing import Any

import numpy as np

from passerby.core.errors import require_between, require_whole
from passerby.core.pose import Pose
from passerby.core.serve_settings import ServeSettings
from passerby.formats import ros_messages as fields
from passerby.formats.bag_topics import CAMERA_INFO, ODOMETRY
from passerby.formats.ros_images import IMAGE_TYPES
from passerby.formats.ros_scans import LASER_SCAN
from passerby.robot.ros import topics
from passerby.robot.ros.bus import Bus
from passerby.robot.ros.examiner import Examiner
from passerby.robot.ros.world import World

COMMAND_LIFE = 0.5  # seconds after which the base stops by itself

_ANSWER_WAIT = 0.5  # seconds of wall time, in lockstep
_BETWEEN_IMAGES = 0.2  # seconds


class Base:
    def __init__(self, world: World, settings: ServeSettings) -> None:
        require_whole("--goals", settings.goals, 0, 100_000)
        require_between("--within", settings.within, 0.01, 100)
        self._world, self._settings = world, settings
        self._bus = bus = Bus(settings.namespace, localhost=not settings.network)
        kind = topics.TWIST_STAMPED if settings.stamped else topics.TWIST
        self._commands = bus.reader("cmd_vel", kind)
        self._statuses = bus.reader(*topics.STATUS, "reliable", wakes=True)
        self._odometry, self._tf = bus.writer("odom", ODOMETRY), bus.writer(*topics.TF)
        self._scans = world.robot.laser and bus.writer("scan", LASER_SCAN, "sensor")
        self._images = bus.writer("camera/image_raw", IMAGE_TYPES[0], "sensor")
        self._infos = bus.writer("camera/camera_info", CAMERA_INFO, "sensor")
        self._clock = bus.writer(*topics.CLOCK) if settings.lockstep else None
        self._mounts, self._map = bus.writer(*topics.TF_STATIC, "latched"), None
        self._mounts.write({"transforms": self._mount_transforms()})
        if world.grid is not None:
            self._map = bus.writer(*topics.GRID, "latched")
            self._map.write(fields.occupancy(world.grid))
        self._status = ""

    def run(self, must_end: threading.Event) -> dict[str, Any]:
        world, settings, began = self._world, self._settings, time.time()
        examiner = (
            Examiner(world, self._bus, settings.goals, settings.within) if settings.goals else None
        )
        command, commanded, steps, hits, hit = np.zeros(3), -math.inf, 0, 0, None
        every = max(round(_BETWEEN_IMAGES / world.time_step), 1)
        while not must_end.is_set() and not (examiner and examiner.is_done):
            now = (steps := steps + 1) * world.time_step
            for message in self._commands.take():
                twist = message.twist if settings.stamped else message
                command = np.nan_to_num([twist.linear.x, twist.linear.y, twist.angular.z])
                commanded = now
            largest = world.robot.largest_command * (now - commanded < COMMAND_LIFE)
            before, hit = hit, world.step(command.clip(-largest, largest))
            hits += bool(hit and not before)
            if examiner is not None:
                examiner.update(now, hit, self._status)
            self._publish(now if settings.lockstep else time.time(), steps % every == 0)
            self._pace(now, began)
        own = {"seconds": steps * world.time_step, "collisions": hits}
        return own | (examiner.summary() if examiner else {})

    def _pace(self, now: float, began: float) -> None:
        if self._clock is None:
            time.sleep(max(began + now - time.time(), 0))
        else:
            self._take_status()
            self._clock.write({"clock": fields.time_of(now)})
            self._bus.wait(_ANSWER_WAIT if self._status else self._world.time_step)
        self._take_status()

    def _take_status(self) -> None:
        for message in self._statuses.take():
            self._status = message.data

    def _publish(self, stamp: float, with_image: bool) -> None:
        pose, velocity = self._world.odometry()
        state = {"pose": {"pose": fields.pose(pose)}, "twist": {"twist": fields.twist(velocity)}}
        frames = {"header": fields.header(stamp, "odom"), "child_frame_id": "base_link"}
        self._odometry.write(frames | state)
        self._tf.write({"transforms": [fields.transform(stamp, "odom", "base_link", pose)]})
        if (laser := self._world.robot.laser) and self._scans and self._scans.is_heard:
            self._scans.write(
                {
                    "header": fields.header(stamp, "laser"),
                    "angle_min": laser.angles[0],
                    "angle_max": laser.angles[-1],
                    "angle_increment": laser.spacing,
                    "scan_time": self._world.time_step,
                    "range_min": laser.min_range,
                    "range_max": laser.max_range,
                    "ranges": self._world.scan(),
                }
            )
        if with_image and (self._images.is_heard or self._infos.is_heard):
            self._publish_image(stamp, self._world.image())

    def _publish_image(self, stamp: float, image: np.ndarray) -> None:
        height, width, _ = image.shape
        common = {"header": fields.header(stamp, "camera"), "height": height, "width": width}
        focal = width / 2 / math.tan(self._world.robot.camera.field_of_view / 2)
        k = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
        matrices = {
            "k": k.ravel(),
            "r": np.eye(3).ravel(),
            "p": np.pad(k, [(0, 0), (0, 1)]).ravel(),
        }
        self._infos.write(common | matrices | {"distortion_model": "plumb_bob", "d": np.zeros(5)})
        self._images.write(common | {"encoding": "rgb8", "step": 3 * width, "data": image.ravel()})

    def _mount_transforms(self) -> list[fields.Fields]:
        from scipy.spatial.transform import Rotation

        camera, laser = self._world.robot.camera, self._world.robot.laser
        mounts = [
            fields.transform(0, "base_link", name, Pose.of(each.x, each.y, each.yaw), each.z)
            for name, each in (("camera", camera), ("laser", laser))
            if each is not None
        ]
        optical = Rotation.from_euler("ZX", [camera.yaw - math.pi / 2, camera.pitch - math.pi / 2])
        mounts[0]["transform"]["rotation"] = dict(zip("xyzw", optical.as_quat(), strict=True))
        return mounts
