"""Where a real robot is: by its odometry, and on the map."""

from collections import deque

import numpy as np

from passerby.core.drive_settings import DriveSettings
from passerby.core.pose import Pose
from passerby.core.robot import Robot
from passerby.core.scans import Scan
from passerby.estimation.scan_matching import LaserOdometry
from passerby.robot.navigator import Chart, Navigator
from passerby.robot.senses import Feed

_JUMP = 0.5  # metres or radians, beyond what the robot could have driven
_MAP_JUMP = 1.0  # metres or radians


class Whereabouts:
    def __init__(self, robot: Robot, settings: DriveSettings, chart: Chart | None) -> None:
        self.feed, self.chart = Feed("odometry", settings.stale_after), chart
        self.odometry, self.velocity = Pose(), np.zeros(3)
        self.frame: Pose | None = None
        """The odometry's, within the map's. Without a chart it is whatever others say."""
        self.jumps = 0
        """How often the pose has broken off, after which no goal is to be trusted."""
        self.matcher = LaserOdometry(Pose()) if settings.odometry == "laser" else None
        self._navigator = Navigator(chart, None) if chart and settings.search else None
        self._limits, self._history = robot.limits, deque[tuple[float, Pose]](maxlen=200)
        self._told: Pose | None = None

    @property
    def pose(self) -> Pose:
        """On the map, once it has a place there."""
        return (self.frame or Pose()).then(self.odometry)

    def take_odometry(self, pose: Pose, velocity: np.ndarray, stamp: float, now: float) -> None:
        if not np.isfinite([*pose.numbers(), *velocity]).all():
            self.feed.got(stamp, now, "the odometry is not finite")
            return
        is_wild = (abs(velocity) > 3 * self._limits).any()
        self.feed.got(stamp, now, "the odometry's velocity is impossible" if is_wild else None)
        if self._history:
            reach = _JUMP + 2 * self._limits * abs(self.feed.measured - self._history[-1][0])
            if self.odometry.motion_to(pose).exceeds(reach[0], reach[2]):
                self.jumps, self.frame = self.jumps + 1, self.frame if self.chart else None
        self.odometry, self.velocity = pose, velocity
        self._history.append((self.feed.measured, pose))
        if self._told is not None:
            self.place(self._told)

    def take_scan(self, scan: Scan, measured: float, now: float, command: np.ndarray) -> None:
        if self.matcher is not None:
            seconds = min(max(measured - self.feed.measured, 1e-3), 1.0)
            pose = self.matcher.update(scan, Pose.driven(command, seconds))
            self.take_odometry(pose, np.array(self.matcher.motion.velocity(seconds)), measured, now)
        if self._navigator is not None and self._history:
            then = min(self._history, key=lambda row: abs(row[0] - measured))[1]
            self._navigator.update(scan, then)
            self.correct(self._navigator.pose(Pose()))

    def correct(self, frame: Pose) -> None:
        """A localiser says where the odometry's frame is."""
        before, self.frame = (self.frame or frame).then(self.odometry), frame
        self.jumps += before.motion_to(frame.then(self.odometry)).exceeds(_MAP_JUMP, _MAP_JUMP)

    def place(self, pose: Pose) -> None:
        """Someone says that the robot is about here on the map."""
        self._told = None if self._history else pose
        self.frame = pose.then(self.odometry.motion_to(Pose()))
        if self.chart is not None:
            self._navigator = Navigator(self.chart, pose)

    def fault(self, now: float) -> str | None:
        if (fault := self.feed.fault(now)) or self.chart is None:
            return fault
        if self._navigator is None:
            return "it needs its place on the map: give a 2D pose estimate, --start or --search"
        return "it is lost; give a 2D pose estimate" if self._navigator.amcl.is_lost else None
