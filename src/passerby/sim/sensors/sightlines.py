"""What a car can see of its cone: road users block the sight, and roads do not.

Everything here is in the car's frame. Lines of sight are evenly spaced in slope, left over ahead.
"""

import math
from typing import NamedTuple

import numpy as np

from passerby.core.car import FIELD_OF_VIEW
from passerby.core.jit import Record, scalar
from passerby.core.plane import direction, length, squared
from passerby.sim.launch import NewScratch
from passerby.sim.traffic.contact import NOBODY, Box, is_there
from passerby.sim.traffic.replay import Roads

LINES = 512
WIDEST = math.tan(FIELD_OF_VIEW / 2)


class Sight(NamedTuple):
    """[workers, LINES] each."""

    reach: np.ndarray  # metres ahead at which each line ends
    blocker: np.ndarray  # the user that ends it, or NOBODY
    seen: np.ndarray  # each of those users once


def new_sight(new: NewScratch) -> Sight:
    return Sight(new((LINES,), np.float32), new((LINES,), np.int32), new((LINES,), np.int32))


@scalar
def line_of(point: complex) -> int:
    """Below 0, or from LINES up, outside the cone."""
    slope = point.imag / max(point.real, 1e-6)
    return int(math.floor(min(max((slope / WIDEST + 1) * (LINES / 2), -1.0), float(LINES))))


@scalar
def is_visible(point: complex, reach: np.ndarray) -> bool:
    line = line_of(point)
    return 0 <= line < LINES and 0 < point.real <= reach[line]


@scalar
def box_from(car: Record, inward: complex, user: Record, pose: Record) -> Box:
    """A user's box in the car's frame. `inward` turns the scene's frame into that."""
    middle = (pose.position - car.position) * inward
    return Box(middle, pose.facing * inward, user.length / 2, user.width / 2)


@scalar
def entry(box: Box, way: complex) -> float:
    """How many times `way` leads from the origin to the box; infinite if it misses."""
    turn = box.facing.conjugate()
    middle, way = box.middle * turn, way * turn
    ahead, left = 1 / (way.real + 1e-12), 1 / (way.imag + 1e-12)
    along, across = abs(ahead) * box.half_length, abs(left) * box.half_width
    enters = max(middle.real * ahead - along, middle.imag * left - across, 0.0)
    leaves = min(middle.real * ahead + along, middle.imag * left + across)
    return enters if enters <= leaves else math.inf


@scalar
def look(env: int, roads: Roads, ends: np.ndarray, sight: Sight, worker: int) -> int:
    """Fill the worker's `sight`, and return how many users it sees. `ends` is [LINES] metres
    ahead at which the lines reach the cone's range."""
    car, reach, blocker = roads.cars[env], sight.reach[worker], sight.blocker[worker]
    inward, limit = direction(-car.yaw), ends[LINES // 2]
    for line in range(LINES):
        reach[line], blocker[line] = ends[line], NOBODY
    for index in range(car.user_count):
        user, pose = roads.users[env, index], roads.poses[env, car.steps, index]
        if index == car.user or not is_there(user, pose):
            continue
        box = box_from(car, inward, user, pose)
        radius = length(complex(box.half_length, box.half_width))
        if box.middle.real < -radius or squared(box.middle) > (limit + radius) ** 2:
            continue
        first, last = LINES, -1
        for corner in (1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j):
            offset = complex(corner.real * box.half_length, corner.imag * box.half_width)
            line = line_of(box.middle + offset * box.facing)
            first, last = min(first, line), max(last, line)
        for line in range(max(first, 0), min(last + 1, LINES)):
            ahead = entry(box, complex(1, WIDEST * ((2 * line + 1) / LINES - 1)))
            if ahead < reach[line]:
                reach[line], blocker[line] = ahead, index
    count, seen = 0, sight.seen[worker]
    for line in range(LINES):
        if blocker[line] != NOBODY and (line == 0 or blocker[line] != blocker[line - 1]):
            is_new = True
            for earlier in range(count):
                is_new &= seen[earlier] != blocker[line]
            if is_new:
                seen[count] = blocker[line]
                count += 1
    return count


def line_ends(metres: float) -> np.ndarray:
    return (metres / np.hypot(1, WIDEST * ((2 * np.arange(LINES) + 1) / LINES - 1))).astype("f4")
