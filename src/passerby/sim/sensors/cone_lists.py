"""The view cone as lists of the nearest things in sight, in the car's frame."""

import math
from typing import NamedTuple

import numpy as np

from passerby.core.jit import scalar
from passerby.core.plane import direction, length, scaled, squared, unit
from passerby.formats.traffic_log import DARK
from passerby.sim.sensors.sightlines import Sight, box_from, is_visible, look
from passerby.sim.traffic.replay import Roads

OBJECTS, ROAD_POINTS = 16, 192

_SPACING = 3.0  # metres between the points of a road


class Lists(NamedTuple):
    """Rows are ordered by distance. Those that the mask leaves out are zero."""

    objects: np.ndarray  # [N, OBJECTS, 9]: position, velocity, facing, length, width and `User`
    objects_mask: np.ndarray
    roads: np.ndarray  # [N, ROAD_POINTS, 5]: position, direction and `Road`
    roads_mask: np.ndarray


def new_lists(count: int) -> Lists:
    shapes = (OBJECTS, 9), (OBJECTS,), (ROAD_POINTS, 5), (ROAD_POINTS,)
    return Lists(*(np.zeros((count, *shape), "f4" if shape[1:] else bool) for shape in shapes))


@scalar
def list_cone(
    env: int,
    part: int,
    worker: int,
    roads: Roads,
    ends: np.ndarray,
    lists: Lists,
    metres: float,
    unused: int,
    sight: Sight,
) -> None:
    car, reach, objects, points = roads.cars[env], sight.reach[worker], lists[0][env], lists[2][env]
    inward, count = direction(-car.yaw), 0
    for index in sight.seen[worker, : look(env, roads, ends, sight, worker)]:
        user, pose = roads.users[env, index], roads.poses[env, car.steps, index]
        box = box_from(car, inward, user, pose)
        row = _make_room(objects, count, box.middle)
        count += 1
        if row < OBJECTS:
            _write(objects[row], box.middle, pose.velocity * inward)
            _write(objects[row, 4:], box.facing, complex(user.length, user.width))
            objects[row, 8] = user.kind
    _finish(objects, lists.objects_mask[env], count)

    count = 0
    for light in roads.lights[env, car.steps, : car.light_count]:
        if light.colour != DARK:
            point = (light.position - car.position) * inward
            count = _add_point(points, count, point, 0j, light.colour, reach)
    for segment in roads.segments[env, : car.segment_count]:
        start, span = (
            (segment.start - car.position) * inward,
            (segment.end - segment.start) * inward,
        )
        if max(start.real, start.real + span.real) > 0 and length(start) < metres + length(span):
            pieces = max(int(math.ceil(length(span) / _SPACING)), 1)
            for piece in range(pieces):
                point = start + scaled(span, (piece + 0.5) / pieces)
                count = _add_point(points, count, point, unit(span), segment.kind, reach)
    _finish(points, lists.roads_mask[env], count)


@scalar
def _add_point(
    rows: np.ndarray, count: int, point: complex, way: complex, kind: int, reach: np.ndarray
) -> int:
    if not is_visible(point, reach):
        return count
    row = _make_room(rows, count, point)
    if row < len(rows):
        _write(rows[row], point, way)
        rows[row, 4] = kind
    return count + 1


@scalar
def _make_room(rows: np.ndarray, count: int, point: complex) -> int:
    """Move the farther of `count` rows down, and return the place for this point's."""
    row = min(count, len(rows))
    while row > 0 and rows[row - 1, 0] ** 2 + rows[row - 1, 1] ** 2 > squared(point):
        if row < len(rows):
            for column in range(rows.shape[1]):
                rows[row, column] = rows[row - 1, column]
        row -= 1
    return row


@scalar
def _write(row: np.ndarray, first: complex, second: complex) -> None:
    row[0], row[1], row[2], row[3] = first.real, first.imag, second.real, second.imag


@scalar
def _finish(rows: np.ndarray, mask: np.ndarray, count: int) -> None:
    for row in range(len(rows)):
        mask[row] = row < count
        for column in range(rows.shape[1] * (row >= count)):
            rows[row, column] = 0
