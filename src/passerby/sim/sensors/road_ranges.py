"""True distances round a car, along a fan of rays."""

import numpy as np

from passerby.core.jit import kernel, scalar
from passerby.core.plane import cross, direction, squared
from passerby.formats.traffic_log import Road
from passerby.sim.sensors.sightlines import box_from, entry
from passerby.sim.traffic.contact import Box, is_there
from passerby.sim.traffic.replay import Roads

EDGES, LINES, USERS, STOPS = range(4)
KINDS = 4

_STOP_REACH = 1.5  # metres either side of a sign or a light


@kernel
def road_ranges(roads: Roads, ways: np.ndarray, limit: float, seconds: float) -> np.ndarray:
    """[N, KINDS, rays] metres, up to `limit`, along unit `ways` in the car's frame. They are to the
    road's edges; to those or its painted lines; to where the car's width would touch a road user
    who keeps their velocity for so many `seconds`; and to stop signs and lights that are not green.
    """
    ranges = np.full((len(roads.cars), KINDS, len(ways)), limit, np.float32)
    for env, car in enumerate(roads.cars):
        inward, own = direction(-car.yaw), ranges[env]
        for segment in roads.segments[env, : car.segment_count]:
            if segment.kind < Road.ROAD_LINE.value:
                continue
            start = (segment.start - car.position) * inward
            span = (segment.end - segment.start) * inward
            if segment.kind == Road.STOP_SIGN.value:
                _meet_box(own[STOPS], ways, Box(start, 1 + 0j, 0.5, _STOP_REACH))
            elif squared(start) < 2 * (limit**2 + squared(span)):
                row = EDGES if segment.kind == Road.ROAD_EDGE.value else LINES
                _meet_segment(own[row], ways, start, span)
        for ray in range(len(ways)):
            own[LINES, ray] = min(own[LINES, ray], own[EDGES, ray])
        for light in roads.lights[env, car.steps, : car.light_count]:
            if light.colour > Road.GREEN.value:
                middle = (light.position - car.position) * inward
                _meet_box(own[STOPS], ways, Box(middle, 1 + 0j, 0.5, _STOP_REACH))
        margin = roads.users[env, car.user].width / 2
        for index in range(car.user_count):
            user, pose = roads.users[env, index], roads.poses[env, car.steps, index]
            if index != car.user and is_there(user, pose):
                middle, facing, ahead, side = box_from(car, inward, user, pose)
                middle += seconds * pose.velocity * inward
                if squared(middle) < (limit + ahead + margin) ** 2:
                    _meet_box(own[USERS], ways, Box(middle, facing, ahead + margin, side + margin))
    return ranges


@scalar
def _meet_box(ranges: np.ndarray, ways: np.ndarray, box: Box) -> None:
    for ray in range(len(ways)):
        ranges[ray] = min(ranges[ray], entry(box, ways[ray]))


@scalar
def _meet_segment(ranges: np.ndarray, ways: np.ndarray, start: complex, span: complex) -> None:
    for ray in range(len(ways)):
        if cross(ways[ray], start) * cross(ways[ray], start + span) < 0:
            metres = cross(start, span) / cross(ways[ray], span)
            if 0 < metres < ranges[ray]:
                ranges[ray] = metres
