"""True distances round a steered car, in metres up to FARTHEST."""

import math

import numpy as np

from passerby.core.jit import kernel, scalar
from passerby.core.plane import bearing, direction, dot, length, scaled, squared_distance_to_segment
from passerby.core.route import LENGTH, WIDTH
from passerby.sim.traffic.contact import Box, overlap
from passerby.sim.traffic.flow import Flow
from passerby.sim.traffic.trip import HALF_PERSON, Streets, prop_box

FARTHEST = 25.0

_MARGIN, _FORESIGHT = 0.4, (0.0, 0.6, 1.2, 1.8)  # metres, and seconds
_CORNERS = (np.array([1, 1, -1, -1]) * LENGTH + np.array([1j, -1j, 1j, -1j]) * WIDTH) / 2
_FAN = 2.0  # radians either side


@kernel
def measure_round(
    position: complex,
    yaw: float,
    flow: Flow,
    streets: Streets,
    props: np.ndarray,
    kerbs: np.ndarray,
    sectors: np.ndarray,
) -> None:
    """Lower `kerbs` [4], from each corner to the road's edge; and `sectors`, from right to left,
    from its body to the nearest road user in each."""
    own = Box(position, direction(yaw), LENGTH / 2, WIDTH / 2)
    for corner in range(4):
        point, least = position + own.facing * _CORNERS[corner], FARTHEST**2
        for edge in streets.edges:
            ends = complex(edge.start), complex(edge.end)
            least = min(least, squared_distance_to_segment(point, *ends))
        kerbs[corner] = math.sqrt(least)
    for index in range(len(flow.drivers) - 1 + streets.parked):
        _mark(own, prop_box(props[index]), sectors)
    for walker in flow.walkers:
        _mark(own, Box(walker.position, walker.facing, HALF_PERSON, HALF_PERSON), sectors)


@scalar
def _mark(own: Box, box: Box, sectors: np.ndarray) -> None:
    if length(box.middle - own.middle) > FARTHEST:
        return
    for along in (-1.0, -0.5, 0.0, 0.5, 1.0):
        for side in (-1.0, 1.0):
            point = box.middle + box.facing * complex(
                along * box.half_length, side * box.half_width
            )
            point = (point - own.middle) * own.facing.conjugate()
            sector = math.floor((bearing(point) / _FAN + 1) / 2 * len(sectors))
            if 0 <= sector < len(sectors):
                ahead, beside = abs(point.real) - own.half_length, abs(point.imag) - own.half_width
                sectors[sector] = min(sectors[sector], math.hypot(max(ahead, 0), max(beside, 0)))


@kernel
def room_ahead(way: np.ndarray, flow: Flow) -> tuple[float, float]:
    """Metres that the car could drive along its way, [FARTHEST, 3] poses a metre apart, before it
    met a driver, and a pedestrian: where they are, or soon will be."""
    to_driver = to_walker = FARTHEST
    for index in range(1, len(flow.drivers)):
        driver = flow.drivers[index]
        facing = direction(driver.yaw)
        box = Box(driver.position, facing, driver.length / 2, driver.width / 2)
        to_driver = min(to_driver, _metres_to(box, scaled(facing, driver.speed), way))
    for walker in flow.walkers:
        box = Box(walker.position, walker.facing, HALF_PERSON, HALF_PERSON)
        to_walker = min(to_walker, _metres_to(box, scaled(walker.velocity, 1.5), way))
    return to_driver, to_walker


@scalar
def _metres_to(box: Box, velocity: complex, way: np.ndarray) -> float:
    offset = box.middle - complex(way[0, 0], way[0, 1])
    if length(offset) > 1.6 * FARTHEST or dot(offset, direction(way[0, 2])) < 1:
        return FARTHEST
    for metres in range(len(way)):
        x, y, yaw = way[metres]
        own = Box(complex(x, y), direction(yaw), LENGTH / 2, WIDTH / 2 + _MARGIN)
        for seconds in _FORESIGHT:
            middle = box.middle + scaled(velocity, seconds)
            if overlap(own, Box(middle, box.facing, box.half_length, box.half_width)):
                return float(metres)
    return FARTHEST
