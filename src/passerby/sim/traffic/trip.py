"""One steered car among a town's live traffic. It is the flow's first driver, and the world that
its camera draws is also the one that it can hit."""

import math
from typing import NamedTuple

import numpy as np

from passerby.core import car as traffic
from passerby.core.jit import Record, kernel, record, scalar
from passerby.core.plane import direction, length, scaled
from passerby.core.route import LENGTH, TIME_STEP, TOP_SPEED, WIDTH
from passerby.formats.traffic_log import Road, User
from passerby.scenes.figure import stride_length
from passerby.scenes.town.models import mesh_of
from passerby.scenes.town.routes import Route
from passerby.scenes.town.scenery import Scenery
from passerby.sim.sensors.imu import feel
from passerby.sim.sensors.street_camera import CAMERA
from passerby.sim.traffic.bicycle import bicycle, slip_of
from passerby.sim.traffic.contact import Box, overlap, touches_edge
from passerby.sim.traffic.flow import PLANNED, Flow, Rules, advance, light_colour, take_next_way

_MOVES = round(TIME_STEP / traffic.TIME_STEP)  # of the traffic, in one step
_MOUNT, _STRIDE, _GREEN_LIGHT = CAMERA.x, stride_length(1.7, 1.4), mesh_of("light", 0)
HALF_PERSON = 0.35  # metres from the middle of a pedestrian's box to its side

CAR = record(
    random_state=np.uint64,
    number=np.int64,
    level=np.int64,
    steps=np.int64,
    position=np.complex128,
    yaw=np.float64,  # without jumps
    speed=np.float64,
    steering=np.float64,
    along=np.float64,  # metres of its route
    leg=np.int64,  # which of the route's ways that is on
    mount_velocity=np.complex128,  # of the camera and the IMU
    imu_bias=(np.float64, 6),
    hit=np.int64,  # the kind of User, or NOBODY
    off_road=np.bool_,
)


class Streets(NamedTuple):
    """What a trip needs of its town, beside the flow's rules."""

    edges: np.ndarray  # SEGMENTs of the road's edge
    lights: np.ndarray  # the links that each light rules
    parked: int  # how many cars


class Trip(NamedTuple):
    scenery: Scenery
    place: int
    route: Route
    flow: Flow
    rules: Rules
    streets: Streets


@kernel
def drive_on(
    cars: np.ndarray,
    env: int,
    command: np.ndarray,
    route: Route,
    flow: Flow,
    rules: Rules,
    streets: Streets,
    props: np.ndarray,
    people: np.ndarray,
    imu: np.ndarray,
) -> None:
    """One step. The props are the other drivers, the parked cars and then the lights."""
    car, share = cars[env], len(imu) // _MOVES
    car.steering = command[1]
    for move in range(_MOVES):
        clock = (car.steps * _MOVES + move) * traffic.TIME_STEP
        _show_to_traffic(car, route, flow)
        advance(flow, rules, clock)
        _move(car, command[0], imu[move * share : (move + 1) * share])
    car.steps += 1
    _place_everyone(flow, rules, streets, car.steps * TIME_STEP, props, people)
    box = Box(car.position, direction(car.yaw), LENGTH / 2, WIDTH / 2)
    car.off_road = touches_edge(box, streets.edges)
    for index in range(len(flow.drivers) - 1 + streets.parked):
        if overlap(box, prop_box(props[index])):
            car.hit = User.VEHICLE.value
    for walker in flow.walkers:
        if overlap(box, Box(walker.position, walker.facing, HALF_PERSON, HALF_PERSON)):
            car.hit = User.PEDESTRIAN.value


@scalar
def _move(car: Record, acceleration: float, imu: np.ndarray) -> None:
    """It never reverses."""
    seconds, yaw = traffic.TIME_STEP, car.yaw
    acceleration = min(max(acceleration, -car.speed / seconds), (TOP_SPEED - car.speed) / seconds)
    mount = car.position + scaled(direction(yaw), _MOUNT)
    car.position, car.yaw, car.speed = bicycle(
        car.position, yaw, car.speed, LENGTH, acceleration, slip_of(car.steering)
    )
    velocity = scaled(car.position + scaled(direction(car.yaw), _MOUNT) - mount, 1 / seconds)
    felt = scaled(velocity - car.mount_velocity, 1 / seconds) * direction(-yaw)
    car.mount_velocity = velocity
    feel(car, felt, (car.yaw - yaw) / seconds, imu)


@scalar
def _show_to_traffic(car: Record, route: Route, flow: Flow) -> None:
    """Once its nose is in a junction it holds the link, with or without the right to."""
    own, last = flow.drivers[0], len(route.ways) - 1
    while car.leg < last - PLANNED and car.along > route.starts[car.leg + 1]:
        car.leg += 1
        take_next_way(own, flow.holders, route.ways[car.leg + PLANNED - 1])
    own.position, own.yaw, own.speed = car.position, car.yaw, car.speed
    own.along = car.along - route.starts[car.leg]
    enters = car.leg % 2 == 0 and car.along + LENGTH / 2 > route.starts[car.leg + 1]
    if enters and not own.claims[1]:
        own.claims[1] = 1
        flow.holders[own.plan[1]] += 1


@scalar
def _place_everyone(
    flow: Flow, rules: Rules, streets: Streets, clock: float, props: np.ndarray, people: np.ndarray
) -> None:
    for index in range(1, len(flow.drivers)):
        driver, prop = flow.drivers[index], props[index - 1]
        prop.position, prop.facing = driver.position, direction(driver.yaw)
    for index in range(len(streets.lights)):
        link = rules.network.ways[streets.lights[index]]
        colour = light_colour(rules.cycles, link.junction, link.axis, clock) - Road.GREEN.value
        props[len(flow.drivers) - 1 + streets.parked + index].mesh = _GREEN_LIGHT + colour
    for index in range(len(flow.walkers)):
        walker, person = flow.walkers[index], people[index]
        person.strides += length(walker.position - person.position) / _STRIDE
        person.position, person.velocity = walker.position, walker.velocity
        person.yaw = math.atan2(walker.facing.imag, walker.facing.real)


@scalar
def prop_box(prop: Record) -> Box:
    return Box(prop.position, prop.facing, prop.scale_x / 2, prop.scale_y / 2)
