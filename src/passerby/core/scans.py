"""Laser scans in the robot's frame. The simulator and a real robot make rays by this same code.

As in ROS, a range of +inf, or any from `max_range` up, is clear; -inf, or any positive one below
`min_range`, is too near to measure; and NaN, zero and the other negative ones are unknown.
"""

import math
from typing import NamedTuple

import numpy as np

from passerby.core.jit import kernel, scalar
from passerby.core.plane import bearing, direction, length, wrap
from passerby.core.robot import LaserSpec


class Beams(NamedTuple):
    """Where a scan's beams point."""

    offset: complex  # of the laser from the robot's centre
    first_angle: float  # from the robot's heading
    spacing: float  # negative if they run clockwise
    min_range: float
    max_range: float

    @classmethod
    def of(cls, laser: LaserSpec) -> "Beams":
        first, ranges = laser.yaw + laser.angles[0], (laser.min_range, laser.max_range)
        return cls(complex(laser.x, laser.y), float(first), laser.spacing, *map(float, ranges))


class RayFan(NamedTuple):
    spacing: float
    reach: float
    is_pooled: bool

    @classmethod
    def of(cls, laser: LaserSpec) -> "RayFan":
        spacing = float(np.diff(laser.ray_angles)[0])
        return cls(spacing, float(laser.ray_range), laser.ray_kind == "sector")


class Scan(NamedTuple):
    ranges: np.ndarray  # [beams] float32 metres
    beams: Beams

    def points(self, too_near: bool = False) -> np.ndarray:
        """Where beams met something, as complex points in the robot's frame, in their order. With
        `too_near`, what was too near to measure counts as being at the least range."""
        return _points(self.ranges, self.beams, too_near)

    def rays(self, laser: LaserSpec) -> np.ndarray:
        """[rays] float32 for a policy of that laser. NaN where no beam that is known comes near."""
        rays, misses = np.empty((2, laser.rays), np.float32)
        _resample(self.ranges, self.beams, RayFan.of(laser), rays, misses)
        return rays


@scalar
def _measured(value: float, beams: Beams) -> float:
    """Within the laser's range, or NaN."""
    if value > 0 or value == -math.inf:
        return min(max(value, beams.min_range), beams.max_range)
    return math.nan


@kernel
def _points(ranges: np.ndarray, beams: Beams, too_near: bool) -> np.ndarray:
    points, count = np.empty(len(ranges), np.complex128), 0
    for beam, value in enumerate(ranges):
        distance = _measured(value, beams)
        if _has_met(distance, beams) and (too_near or value > np.float32(beams.min_range)):
            angle = beams.first_angle + beam * beams.spacing
            points[count], count = beams.offset + distance * direction(angle), count + 1
    return points[:count]


@scalar
def _has_met(distance: float, beams: Beams) -> bool:
    return distance < beams.max_range * (1 - 1e-6)  # ranges are only float32


@scalar
def resample(
    ranges: np.ndarray, beams: Beams, fan: RayFan, rays: np.ndarray, misses: np.ndarray
) -> None:
    """`misses` is scratch like `rays`: the radians between each ray and the beam that it has."""
    for ray in range(len(rays)):
        rays[ray], misses[ray] = math.nan, math.inf
    way, turn = direction(beams.first_angle), direction(beams.spacing)
    for beam in range(len(ranges)):
        distance, angle = _measured(ranges[beam], beams), beams.first_angle + beam * beams.spacing
        has_met, point, way = _has_met(distance, beams), beams.offset + distance * way, way * turn
        if math.isnan(distance):
            continue
        if has_met and beams.offset != 0:
            distance, angle = length(point), bearing(point)
        elif not -math.pi <= angle < math.pi:
            angle = wrap(angle)
        place = angle / fan.spacing + len(rays) / 2
        if 0 <= place < len(rays):
            ray = int(place)
            miss = np.float32(0.0 if fan.is_pooled else abs(place - ray - 0.5))
            distance = min(distance, fan.reach) if has_met else fan.reach
            if miss < misses[ray] or (miss == misses[ray] and distance < rays[ray]):
                rays[ray], misses[ray] = distance, miss


@scalar
def fill_gaps(rays: np.ndarray) -> None:
    """An unknown ray takes the shorter of the known ones on either side."""
    known = -1
    for ray in range(len(rays) + 1):
        if ray == len(rays) or not math.isnan(rays[ray]):
            right = rays[known] if known >= 0 else math.inf
            left = rays[ray] if ray < len(rays) else math.inf
            for gap in range(known + 1, ray):
                rays[gap] = min(right, left)
            known = ray


@kernel
def _resample(
    ranges: np.ndarray, beams: Beams, fan: RayFan, rays: np.ndarray, misses: np.ndarray
) -> None:
    resample(ranges, beams, fan, rays, misses)
