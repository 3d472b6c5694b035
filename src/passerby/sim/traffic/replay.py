"""A batch of cars, each among the road users of its own log, who replay it."""

from typing import NamedTuple

import numpy as np

from passerby.core.car import CONTROLLED_STEPS, REPLAYED_STEPS
from passerby.core.errors import require_whole
from passerby.core.jit import Record, kernel, record, scalar
from passerby.core.plane import direction, length
from passerby.formats.traffic_log import LIGHT, POSE, SEGMENT, USER, TrafficLog
from passerby.sim.traffic.bicycle import bicycle, slip_of
from passerby.sim.traffic.contact import NOBODY, Box, touches_edge, user_hit

MOST_CARS = 4096

CAR = record(
    number=np.int64,  # of the episode
    steps=np.int64,
    last_step=np.int64,
    user_count=np.int64,  # how many of this environment's rows are in use
    segment_count=np.int64,
    light_count=np.int64,
    scene=np.uint64,  # the log's fingerprint
    user=np.int64,  # whose place it takes in the log
    position=np.complex128,
    yaw=np.float64,
    speed=np.float64,
    error=np.float64,  # metres from where the log has it
    hit=np.int64,  # the kind of `User` that it overlaps, or NOBODY
    off_road=np.bool_,
)


class Drive(NamedTuple):
    """An episode: one vehicle of a log."""

    log: TrafficLog
    ego: int


class Roads(NamedTuple):
    """One row per environment. Time starts where the car takes over."""

    cars: np.ndarray  # [N] CAR
    users: np.ndarray  # [N, most users] USER
    poses: np.ndarray  # [N, CONTROLLED_STEPS + 1, most users] POSE
    segments: np.ndarray  # [N, most segments] SEGMENT
    lights: np.ndarray  # [N, CONTROLLED_STEPS + 1, most lights] LIGHT


class LogReplay:
    def __init__(self, count: int) -> None:
        require_whole("the number of environments", count, 1, MOST_CARS)
        self.drives: dict[int, Drive] = {}
        steps = count, CONTROLLED_STEPS + 1, 0
        shapes = (count,), (count, 0), steps, (count, 0), steps
        self.roads = Roads(*map(np.zeros, shapes, (CAR, USER, POSE, SEGMENT, LIGHT)))

    def start(self, env: int, number: int, drive: Drive) -> None:
        log, span = drive.log, slice(REPLAYED_STEPS, REPLAYED_STEPS + CONTROLLED_STEPS + 1)
        poses, self.drives[env] = log.poses[span], drive
        for name, rows in zip(
            Roads._fields[1:], (log.users, poses, log.segments, log.lights[span]), strict=True
        ):
            _bytes(self._table_for(name, rows)[env][tuple(map(slice, rows.shape))])[:] = _bytes(
                rows
            )
        first = poses[0, drive.ego]
        counts = len(poses) - 1, len(log.users), len(log.segments), log.lights.shape[1]
        motion = first["position"], np.angle(first["facing"]), signed_speed(first)
        who = log.fingerprint(), drive.ego
        self.roads.cars[env] = (number, 0, *counts, *who, *motion, 0, NOBODY, False)

    def step(self, envs: np.ndarray, commands: np.ndarray) -> None:
        """`commands` are [N, 2]: acceleration and steering."""
        _step(envs, commands, self.roads)

    def _table_for(self, name: str, rows: np.ndarray) -> np.ndarray:
        """Widened, if the rows do not fit."""
        table = getattr(self.roads, name)
        if table.shape[-1] < rows.shape[-1]:
            wider = np.zeros((*table.shape[:-1], rows.shape[-1] * 5 // 4), table.dtype)
            _bytes(wider[..., : table.shape[-1]])[:] = _bytes(table)
            self.roads = self.roads._replace(**{name: wider})
        return getattr(self.roads, name)


def signed_speed(pose: np.ndarray) -> np.ndarray:
    return (pose["velocity"] * pose["facing"].conj()).real


def _bytes(rows: np.ndarray) -> np.ndarray:
    """NumPy copies records field by field, which is many times slower."""
    return rows.view(np.uint8)


@scalar
def box_of_car(car: Record, user: Record) -> Box:
    return Box(car.position, direction(car.yaw), user.length / 2, user.width / 2)


@kernel
def _step(envs: np.ndarray, commands: np.ndarray, roads: Roads) -> None:
    for env in envs:
        car = roads.cars[env]
        users, slip = roads.users[env, : car.user_count], slip_of(float(commands[env, 1]))
        own, acceleration = users[car.user], float(commands[env, 0])
        car.position, car.yaw, car.speed = bicycle(
            car.position, car.yaw, car.speed, float(own.length), acceleration, slip
        )
        car.steps += 1
        box, poses = box_of_car(car, own), roads.poses[env, car.steps]
        car.error = length(car.position - poses[car.user].position)
        other = user_hit(box, car.user, users, poses)
        car.hit = NOBODY if other == NOBODY else users[other].kind
        car.off_road = touches_edge(box, roads.segments[env, : car.segment_count])
