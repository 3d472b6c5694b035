"""sensor_msgs' LaserScan as a scan in the robot's frame."""

import math
from typing import Any

import numpy as np

from passerby.core.errors import InputError
from passerby.core.scans import Beams, Scan
from passerby.formats.transforms import frame_of, level_pose

LASER_SCAN = "sensor_msgs/msg/LaserScan"

_MOST_TILT = math.radians(20)


def scan_of(message: Any, mount: np.ndarray) -> Scan:
    """`mount` takes the laser's points into the robot's frame. It may be upside down."""
    if abs(mount[2, 2]) < math.cos(_MOST_TILT):
        raise InputError(f"the laser in frame {frame_of(message)} is not level; use one that is")
    (offset, yaw), sense = level_pose(mount), math.copysign(1, mount[2, 2])
    first, spacing = yaw + sense * message.angle_min, sense * message.angle_increment
    farthest = message.range_max if message.range_max > message.range_min else math.inf
    beams = Beams(offset, first, spacing, float(message.range_min), min(float(farthest), 1e3))
    ranges = np.array(message.ranges, np.float32)
    is_usable = spacing != 0 and np.isfinite(beams).all()
    return Scan(ranges, beams) if is_usable else Scan(ranges[:0], Beams(offset, 0.0, 1.0, 0.0, 1.0))
