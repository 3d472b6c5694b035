"""What is true of a car on its route. Models learn to tell it, and `planner` drives by it."""

from typing import NamedTuple

import numpy as np

from passerby.core.route import LENGTH, Column
from passerby.estimation.route_following import next_junction, points_at, seen_from, way_ahead
from passerby.sim.traffic.surroundings import FARTHEST, measure_round, room_ahead
from passerby.tasks.geometry import BEAMS
from passerby.tasks.route import RouteTask

CRUISE = 6.0  # m/s

_METRES = np.arange(FARTHEST)
_BRAKING, _SIDEWAYS, _GAP = 2.0, 2.0, 2.0  # m/s^2, and metres at rest
_HEADWAY = 0.6  # seconds
# Cross traffic is out of the camera's view. Nosing slowly into a junction lets it pass or stop.
_CREEP, _CREPT = 2.5, 6.0  # m/s, for so many metres
_ACROSS = 4.0  # m/s in the rest of it, where people cross
_AIM = 3.5  # metres ahead


class Truth(NamedTuple):
    way: np.ndarray  # [N, WAY_SIZE]: see `way_ahead`
    room: np.ndarray  # [N, 2]: see `room_ahead`
    kerbs: np.ndarray  # this and the next: see `measure_round`
    sectors: np.ndarray
    speed: np.ndarray
    safe_speed: np.ndarray  # from which it could still slow in comfort for each bend and road user
    steering: np.ndarray  # that leads to a point a little way along the route


def route_truth(task: RouteTask) -> Truth:
    cars, poses = task.episodes, task.poses
    ahead = np.ascontiguousarray(points_at(task.routes, cars["along"][:, None] + _METRES)[..., :3])
    room = np.full((task.count, 2), FARTHEST)
    kerbs, sectors = np.zeros((task.count, 4)), np.full((task.count, BEAMS), FARTHEST)
    for env, trip in task.trips.items():
        room[env] = room_ahead(ahead[env], trip.flow)
        own = task.world.props[env], kerbs[env], sectors[env]
        measure_round(cars["position"][env], cars["yaw"][env], trip.flow, trip.streets, *own)
    bends = abs(np.diff(ahead[..., Column.HEADING])) + 1e-6
    gaps = room.min(1) - _GAP - _HEADWAY * cars["speed"]
    squared = np.minimum(
        (_SIDEWAYS / bends + 2 * _BRAKING * _METRES[:-1]).min(1), 2 * _BRAKING * gaps
    )
    to_line = next_junction(task.routes, cars["along"])[1] - LENGTH / 2
    at_line = np.where(to_line > -_CREPT, _CREEP, _ACROSS)
    squared = np.minimum(squared, at_line**2 + 2 * _BRAKING * to_line.clip(0))
    aim = seen_from(task.routes, cars["along"], poses, np.array([_AIM]))[:, 0]
    steering = np.arctan2(2 * aim.imag, abs(aim) ** 2 / LENGTH + aim.real)
    way = way_ahead(task.routes, cars["along"], poses)
    return Truth(
        way,
        room,
        kerbs,
        sectors,
        cars["speed"].copy(),
        np.sqrt(squared.clip(0, CRUISE**2)),
        steering,
    )


def route_geometry(truth: Truth) -> dict[str, np.ndarray]:
    """What a world model learns to tell, [N, 1, BEAMS] each and about -1 to 1. `view` is the way
    ahead, its speeds, its room and the kerbs; `room` is the nearness of road users round it."""
    excess = (truth.speed - truth.safe_speed).clip(-3, 3)
    speeds = truth.speed / 4, np.exp(-truth.speed), truth.safe_speed / 2 - 2, excess / 1.5
    view = np.column_stack([truth.way, *speeds, 12 / (4 + truth.room), 1 / (0.5 + truth.kerbs)])
    both = {"view": view, "room": 3 / (2 + truth.sectors)}
    return {name: each[:, None].astype(np.float32) for name, each in both.items()}
