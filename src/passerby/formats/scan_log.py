"""A recording's laser scans, each with where the robot was."""

from typing import NamedTuple

from passerby.core.pose import Pose
from passerby.core.scans import Scan


class ScanLog(NamedTuple):
    times: list[float]  # seconds
    scans: list[Scan]
    odometry: list[Pose] | None
    mapped: list[Pose] | None  # the poses on a map, if the recording has any
    notes: list[str]
