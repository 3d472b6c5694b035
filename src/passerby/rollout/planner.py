"""The `planner` baseline, which sees the simulator's true state."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from passerby.core.grid import UNREACHABLE, shortest_paths
from passerby.core.jit import Record, kernel, scalar
from passerby.core.plane import dot, length, squared_distance_to_segment
from passerby.core.robot import FORWARD, LEFT, RIGHT
from passerby.scenes.ground import CELL, HALF_MOVE
from passerby.scenes.rules import ARENA, CYLINDER_RADIUS, ROOM, has_floor
from passerby.scenes.stage import Stage, ground_of
from passerby.sim.robot import ground_velocity, move_robot
from passerby.sim.state import ROBOT, Body, World
from passerby.sim.terrain import METRES_PER_PRICE, cell_of, clearance
from passerby.tasks.judge import Limits, Outcome
from passerby.tasks.task import Observation, Task

_ARENA_CORNER, _ARENA_CELLS = -10.5 - 10.5j, 210
_OPEN_MARGIN = 5 + 5j  # metres round the start and the goal, on open ground
_BERTH = 0.2  # metres that it likes to keep from walls
_COST_UNITS = 6  # in the cost of an open cell
_DRIVE_STEPS = 10
_WAITS = (0, 3, 8)  # steps
_HURRY = 0.3  # of the way that it could have driven, which is what any time is worth
_NO_ROOM_TO_STOP = 3.0  # metres of the way that it is worth to avoid that
_PERSONAL_SPACE = 0.35  # metres
_FORESIGHT = 3.0  # seconds for which people are expected to walk straight on


class Planner:
    """Tries every "turn, wait, drive" manoeuvre against walls and people's present velocities, and
    starts the one that ends best placed on a map of the cost to the goal."""

    def __init__(self, task: Task) -> None:
        self._task, self._ghosts = task, np.zeros(1, ROBOT)
        self._maps: dict[int, tuple[np.ndarray, complex]] = {}
        self._fixed_room = lru_cache(64)(self._room_between_walls)

    def reset(self, where: np.ndarray) -> None:
        world, radius = self._task.simulator.world, self._task.scene.radius
        for env in np.flatnonzero(where).tolist():
            episode = world.episodes[env]
            room, corner = self._fixed_room(episode["place"])
            if not room.size:
                room, corner = _open_room(world.robots["position"][env], episode["goal"])
            stands = self._task.simulator.place(env).rules.layout != ROOM
            placed = world.edges[env, : episode["edge_count"] * stands]
            room = _among(placed, room.copy(), corner, radius)
            # Cells are dear near walls, and dearer where the robot does not fit.
            cost = 1 + 5 * np.maximum(radius + _BERTH - room, 0) + 30 * (room < radius)
            cost = np.where(room > HALF_MOVE, _COST_UNITS * cost, 0).astype(np.uint8)
            total, _ = shortest_paths(cost, *cell_of(episode["goal"] - corner, CELL, *cost.shape))
            metres = np.where(
                total == UNREACHABLE, np.inf, total * (METRES_PER_PRICE / _COST_UNITS)
            )
            self._maps[env] = metres.astype(np.float32), corner

    def act(self, observation: Observation) -> np.ndarray:
        simulator, actions = self._task.simulator, np.full(self._task.count, LEFT)
        setting = simulator.stage, simulator.body, self._task.limits
        for env, (cost_to_go, corner) in self._maps.items():
            if self._task.scores["outcome"][env] == Outcome.RUNNING:
                actions[env] = _choose(
                    simulator.world, env, *setting, cost_to_go, corner, self._ghosts
                )
        return actions

    def _room_between_walls(self, place: int) -> tuple[np.ndarray, complex]:
        """Each cell's metres to a fixed edge, and the grid's corner. Open ground has no grid."""
        ground = self._task.scene.ground(place)
        if (layout := self._task.scene.places[place].rules.layout) == ARENA:
            return np.full((_ARENA_CELLS, _ARENA_CELLS), np.inf), _ARENA_CORNER
        if not has_floor(layout):
            return np.zeros(0), 0j
        room = np.full((ground.rows, ground.columns), np.inf)
        return _among(ground.edges, room, ground.corner, self._task.scene.radius), ground.corner


def _open_room(start: complex, goal: complex) -> tuple[np.ndarray, complex]:
    half = complex(abs((goal - start).real), abs((goal - start).imag)) / 2 + _OPEN_MARGIN
    shape = int(2 * half.imag / CELL), int(2 * half.real / CELL)
    return np.full(shape, np.inf), (start + goal) / 2 - half


@kernel
def _among(edges: np.ndarray, room: np.ndarray, corner: complex, radius: float) -> np.ndarray:
    """Lower `room` to each cell's distance from the edges, wherever that affects its cost."""
    pad, (rows, columns) = (radius + _BERTH) * (1 + 1j), room.shape
    for edge in edges:
        start, end = edge.start - corner, edge.end - corner
        low = complex(min(start.real, end.real), min(start.imag, end.imag))
        bottom, left = cell_of(low - pad, CELL, rows, columns)
        top, right = cell_of(start + end - low + pad, CELL, rows, columns)
        for row in range(bottom, top + 1):
            for column in range(left, right + 1):
                centre = complex(column + 0.5, row + 0.5) * CELL
                distance = math.sqrt(squared_distance_to_segment(centre, start, end))
                room[row, column] = min(room[row, column], distance)
    return room


@kernel
def _choose(*arguments: Any) -> int:
    return _try_manoeuvres(*arguments)


@scalar
def _try_manoeuvres(
    world: World,
    env: int,
    stage: Stage,
    body: Body,
    limits: Limits,
    cost_to_go: np.ndarray,
    corner: complex,
    ghosts: np.ndarray,
) -> int:
    episode = world.episodes[env]
    place = stage.places[episode.place]
    ground = ground_of(stage, place.ground)
    people = world.people[env, : episode.person_count]
    placed = world.edges[env, : episode.edge_count]
    cylinders = world.props[env, : episode.prop_count * (place.layout == ROOM)]
    half_circle = math.ceil(math.pi / (limits.max_turn_rate * body.time_step))
    touching = body.radius + place.contact_radius
    best, best_risk, action = math.inf, math.inf, LEFT
    for wait in _WAITS:
        if best_risk == 0:  # nobody is in the way
            break
        for turns in range(-half_circle, half_circle + 1):
            ghosts[0] = world.robots[env]
            ghost, risk, leeway = ghosts[0], 0.0, 0.0
            for step in range(abs(turns) + wait + _DRIVE_STEPS):
                driving, seconds = step >= abs(turns) + wait, (step + 1) * body.time_step
                turn_rate = math.copysign(limits.max_turn_rate, turns) * (step < abs(turns))
                move_robot(ghost, body, complex(limits.max_speed * driving, 0.0), turn_rate)
                risk += _risk(ghost, people, seconds, touching, place.strict)
                risk += _cylinder_risk(ghost, cylinders, body.radius)
                leeway -= length(ghost.velocity) * body.time_step
                speed = length(ghost.final_velocity)
                braking = speed / body.max_acceleration + 2 * body.action_delay
                coasting = speed * (body.inertia + braking)
                if leeway < coasting:  # only now can a wall be near enough to be worth measuring
                    leeway = clearance(ground, placed, ghost.position) - body.radius
                    if leeway < 0.5 * coasting:
                        break
                left = cost_to_go[cell_of(ghost.position - corner, CELL, *cost_to_go.shape)]
                cost = (
                    left
                    + _HURRY * limits.max_speed * seconds
                    + risk
                    + _NO_ROOM_TO_STOP * (leeway < coasting)
                )
                if driving and cost < best:
                    best, best_risk = cost, risk
                    # The robot cannot stand still: it waits by turning to and fro.
                    action = RIGHT if turns < 0 else LEFT if turns + wait > 0 else FORWARD
    return action


@scalar
def _cylinder_risk(robot: Record, cylinders: np.ndarray, radius: float) -> float:
    """They glide slowly, so it keeps off where each is about to be."""
    risk = 0.0
    for cylinder in cylinders:
        gap = length(cylinder.position + _BERTH / 2 * cylinder.facing - robot.position)
        risk += 0.1 * max(1 - (gap - radius - CYLINDER_RADIUS) / _BERTH, 0.0) ** 2
    return risk


@scalar
def _risk(
    robot: Record, people: np.ndarray, seconds: float, touching: float, any_contact_fails: bool
) -> float:
    """People walk round a robot that keeps its velocity, so heading for them counts most."""
    risk = 0.0
    if seconds <= _FORESIGHT:
        for person in people:
            offset = person.position + seconds * person.velocity - robot.position
            closeness = max(1 - (length(offset) - touching) / _PERSONAL_SPACE, 0.0)
            heading_for = dot(ground_velocity(robot), offset) > 0.01
            blame = 1.0 if heading_for else 0.15 if any_contact_fails else 0.0
            risk += 3 * blame * closeness**2 / seconds
    return risk
