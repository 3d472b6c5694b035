"""Whether a car's box meets another road user's, or the road's edge."""

from typing import NamedTuple

import numpy as np

from passerby.core.car import CONTROLLED_STEPS, REPLAYED_STEPS
from passerby.core.jit import Record, kernel, scalar
from passerby.core.plane import cross, scaled, squared
from passerby.formats.traffic_log import Road, TrafficLog, User

NOBODY = -1

_LEAST_TRIP = 5.0  # metres


class Box(NamedTuple):
    middle: complex
    facing: complex
    half_length: float
    half_width: float


@scalar
def box_of(user: Record, pose: Record) -> Box:
    return Box(complex(pose.position), complex(pose.facing), user.length / 2, user.width / 2)


@scalar
def is_there(user: Record, pose: Record) -> bool:
    return pose.valid and user.length > 0 and user.width > 0


@scalar
def overlap(one: Box, other: Box) -> bool:
    """They do unless a side of either separates them."""
    offset = other.middle - one.middle
    if (
        squared(offset)
        > (one.half_length + one.half_width + other.half_length + other.half_width) ** 2
    ):
        return False
    return not (_separates(one, other, offset) or _separates(other, one, offset))


@scalar
def _separates(one: Box, other: Box, offset: complex) -> bool:
    turn, gap = other.facing * one.facing.conjugate(), offset * one.facing.conjugate()
    cos, sin = abs(turn.real), abs(turn.imag)
    return (
        abs(gap.real) > one.half_length + cos * other.half_length + sin * other.half_width
        or abs(gap.imag) > one.half_width + sin * other.half_length + cos * other.half_width
    )


@scalar
def user_hit(box: Box, own: int, users: np.ndarray, poses: np.ndarray) -> int:
    """The index of whom the box overlaps, other than user `own`; or NOBODY."""
    for index in range(len(users)):
        user, pose = users[index], poses[index]
        if index != own and is_there(user, pose) and overlap(box, box_of(user, pose)):
            return index
    return NOBODY


@scalar
def touches_edge(box: Box, segments: np.ndarray) -> bool:
    inward = box.facing.conjugate()
    for segment in segments:
        if segment.kind == Road.ROAD_EDGE.value:
            middle = (scaled(complex(segment.start + segment.end), 0.5) - box.middle) * inward
            half = scaled(complex(segment.end - segment.start), 0.5) * inward
            ahead, left = abs(half.real), abs(half.imag)
            if (
                abs(middle.real) <= box.half_length + ahead
                and abs(middle.imag) <= box.half_width + left
                and abs(cross(half, middle)) <= box.half_length * left + box.half_width * ahead
            ):
                return True
    return False


def candidate_egos(log: TrafficLog) -> np.ndarray:
    """The vehicles that are valid throughout, and end over 5 m from their start."""
    poses = log.poses[: REPLAYED_STEPS + CONTROLLED_STEPS + 1]
    if len(poses) <= REPLAYED_STEPS + 1:
        return np.zeros(0, int)
    is_car = (log.users["kind"] == User.VEHICLE) & (log.users["length"] > 0)
    goes_far = abs(poses["position"][-1] - poses["position"][0]) > _LEAST_TRIP
    return np.flatnonzero(is_car & (log.users["width"] > 0) & goes_far & poses["valid"].all(axis=0))


def drives_clear(log: TrafficLog, ego: int) -> bool:
    """Whether its own log has no collision."""
    edges = log.segments[log.segments["kind"] == Road.ROAD_EDGE]
    return _is_clear(ego, log.users, log.poses[: REPLAYED_STEPS + CONTROLLED_STEPS + 1], edges)


@kernel
def _is_clear(ego: int, users: np.ndarray, poses: np.ndarray, edges: np.ndarray) -> bool:
    for now in poses:
        box = box_of(users[ego], now[ego])
        if user_hit(box, ego, users, now) != NOBODY or touches_edge(box, edges):
            return False
    return True
