"""The view cone from above, with the car at the bottom, facing up. What it cannot see is black.

A place in the image is the complex number column + i row, in pixels from the top left corner.
"""

import math
from typing import NamedTuple

import numpy as np

from passerby.core.car import GOAL_RADIUS
from passerby.core.jit import Record, scalar
from passerby.core.plane import direction, length, scaled
from passerby.formats.traffic_log import DARK, Road
from passerby.sim.sensors.sightlines import LINES, WIDEST, Sight, box_from, line_ends, look
from passerby.sim.traffic.contact import Box
from passerby.sim.traffic.replay import Roads

GROUND, OWN, GOAL, FRONT = (36, 36, 40), (40, 130, 255), (255, 60, 255), (255, 255, 255)
ROAD_COLOURS = np.array(
    [
        *((70, 60, 44), (72, 72, 104), (150, 110, 50), (0, 130, 150)),
        *((170, 170, 90), (235, 235, 235), (200, 60, 110)),
        *((0, 230, 60), (255, 210, 0), (255, 0, 0)),
    ],
    np.int32,
)
"""By `Road`."""
USER_COLOURS = np.array(
    [(255, 140, 30), (60, 255, 255), (170, 110, 255), (150, 150, 150)], np.int32
)
"""By `User`."""

_BEHIND = 1 / 16  # of the image, below the car's middle
_SIGNAL_RADIUS = 1.1  # metres


class Canvas(NamedTuple):
    """How the cone lies in the image."""

    origin: complex  # the car's middle
    scale: float  # pixels per metre
    ends: np.ndarray  # see `look`
    lines: np.ndarray  # [size, size] each pixel's line of sight, ...
    ahead: np.ndarray  # ... and its metres ahead, infinite outside the cone


def canvas_of(size: int, metres: float) -> Canvas:
    origin, scale = complex(size / 2, size * (1 - _BEHIND)), size * (1 - _BEHIND) / metres
    rows, columns = np.indices((size, size)) + 0.5
    ahead, left = (origin.imag - rows) / scale, (origin.real - columns) / scale
    lines = ((left / ahead / WIDEST + 1) * LINES / 2).clip(0, LINES - 1).astype(np.uint16)
    ahead[(abs(left) > WIDEST * ahead) | (np.hypot(ahead, left) > metres)] = np.inf
    return Canvas(origin, scale, line_ends(metres), lines, ahead.astype(np.float32))


@scalar
def draw_cone(
    env: int,
    part: int,
    worker: int,
    roads: Roads,
    canvas: Canvas,
    images: np.ndarray,
    road_colours: np.ndarray,
    user_colours: np.ndarray,
    sight: Sight,
) -> None:
    car, image, size = roads.cars[env], images[env], len(canvas.ahead)
    inward, seen = direction(-car.yaw), look(env, roads, canvas.ends, sight, worker)
    for row in range(size):
        for column in range(size):
            image[row, column, 0], image[row, column, 1], image[row, column, 2] = GROUND
    radius = max(_SIGNAL_RADIUS * canvas.scale, 1.0)
    for segment in roads.segments[env, : car.segment_count]:
        start = _pixel(canvas, (segment.start - car.position) * inward)
        colour = _rgb(road_colours[segment.kind])
        if segment.kind == Road.STOP_SIGN.value:
            _ring(image, start, 0.0, radius, colour)
        else:
            _line(image, start, _pixel(canvas, (segment.end - car.position) * inward), colour)
    for light in roads.lights[env, car.steps, : car.light_count]:
        if light.colour != DARK:
            middle = _pixel(canvas, (light.position - car.position) * inward)
            _ring(image, middle, 0.0, radius, _rgb(road_colours[light.colour]))
    goal = (roads.poses[env, car.last_step, car.user].position - car.position) * inward
    _ring(image, _pixel(canvas, goal), GOAL_RADIUS * canvas.scale, 0.5, GOAL)

    reach = sight.reach[worker]
    for row in range(size):
        for column in range(size):
            if canvas.ahead[row, column] > reach[canvas.lines[row, column]]:
                image[row, column, 0] = image[row, column, 1] = image[row, column, 2] = 0
    for index in sight.seen[worker, :seen]:
        user = roads.users[env, index]
        box = box_from(car, inward, user, roads.poses[env, car.steps, index])
        _box(image, canvas, box, _rgb(user_colours[user.kind]), True)
    own: Record = roads.users[env, car.user]
    _box(image, canvas, Box(0j, 1 + 0j, own.length / 2, own.width / 2), OWN, False)


@scalar
def _pixel(canvas: Canvas, point: complex) -> complex:
    return canvas.origin - scaled(complex(point.imag, point.real), canvas.scale)


@scalar
def _rgb(row: np.ndarray) -> tuple[int, int, int]:
    return int(row[0]), int(row[1]), int(row[2])


@scalar
def _blend(image: np.ndarray, row: int, column: int, colour: tuple, share: float) -> None:
    weight = int(256 * min(share, 1.0))
    if weight > 0 and 0 <= row < len(image) and 0 <= column < len(image):
        for channel in range(3):
            old = int(image[row, column, channel])
            image[row, column, channel] = old + ((colour[channel] - old) * weight >> 8)


@scalar
def _span(middle: float, reach: float, size: int) -> range:
    return range(
        int(min(max(middle - reach, 0.0), size)), int(max(min(middle + reach + 1, size), 0))
    )


@scalar
def _line(image: np.ndarray, start: complex, end: complex, colour: tuple) -> None:
    """Shared between two pixels at each step, so that the image shows shifts of less than one."""
    size = len(image)
    if max(start.real, end.real) < -1 or min(start.real, end.real) > size + 1:
        return
    if max(start.imag, end.imag) < -1 or min(start.imag, end.imag) > size + 1:
        return
    is_steep = abs(end.imag - start.imag) > abs(end.real - start.real)
    if is_steep:
        start, end = complex(start.imag, start.real), complex(end.imag, end.real)
    if start.real > end.real:
        start, end = end, start
    slope = (end.imag - start.imag) / max(end.real - start.real, 1e-9)
    for step in range(int(max(start.real + 0.5, 0.0)), int(min(end.real + 0.5, size))):
        across = start.imag + slope * (step + 0.5 - start.real) - 0.5
        low = int(math.floor(across))
        for side, share in ((low, 1 - (across - low)), (low + 1, across - low)):
            _blend(image, step if is_steep else side, side if is_steep else step, colour, share)


@scalar
def _ring(image: np.ndarray, middle: complex, radius: float, half: float, colour: tuple) -> None:
    """`half` is half its thickness, so a radius of 0 makes a disc."""
    for row in _span(middle.imag, radius + half + 1, len(image)):
        for column in _span(middle.real, radius + half + 1, len(image)):
            off = abs(length(complex(column + 0.5, row + 0.5) - middle) - radius)
            _blend(image, row, column, colour, half + 0.5 - off)


@scalar
def _box(image: np.ndarray, canvas: Canvas, box: Box, colour: tuple, is_cut: bool) -> None:
    """At least a pixel in size, with a white front. `is_cut` keeps it inside the cone."""
    middle, inward = _pixel(canvas, box.middle), -complex(box.facing.imag, -box.facing.real)
    ahead, side = max(box.half_length * canvas.scale, 0.6), max(box.half_width * canvas.scale, 0.6)
    tall = abs(inward.imag) * ahead + abs(inward.real) * side + 0.5
    wide = abs(inward.real) * ahead + abs(inward.imag) * side + 0.5
    for row in _span(middle.imag, tall, len(image)):
        for column in _span(middle.real, wide, len(image)):
            if is_cut and canvas.ahead[row, column] == math.inf:
                continue
            place = (complex(column + 0.5, row + 0.5) - middle) * inward
            share = min(ahead - abs(place.real), side - abs(place.imag)) + 0.5
            _blend(image, row, column, colour, share)
            _blend(
                image, row, column, FRONT, 0.7 * min(share, place.real - 0.75 * ahead + 0.3, 1.0)
            )
