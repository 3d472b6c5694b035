"""The `planner` baseline, which sees the simulator's true state."""

import math

import numpy as np

from passerby.core.grid import shortest_paths
from passerby.core.jit import Record, kernel, scalar
from passerby.core.plane import dot, length
from passerby.core.robot import FORWARD, LEFT, RIGHT
from passerby.scenes.ground import CELL, Ground
from passerby.scenes.scene import Rules
from passerby.sim.robot import ground_velocity, move_robot
from passerby.sim.state import TIME_STEP, Body, World
from passerby.sim.terrain import cell_of, clearance
from passerby.tasks.camera import CameraTask, Observation
from passerby.tasks.judge import Limits, Outcome

_ARENA_CORNER, _ARENA_CELLS = -10.5 - 10.5j, 210
_DRIVE_STEPS = 10
_WAITS = (0, 3, 8)  # steps
_HURRY = 0.3  # metres of the way that one second of driving or turning is worth
_NO_ROOM_TO_STOP = 3.0  # metres of the way that it is worth to avoid that
_PERSONAL_SPACE = 0.35  # metres
_FORESIGHT = 3.0  # seconds for which people are expected to walk straight on


class Planner:
    """Tries every "turn, wait, drive" manoeuvre against walls and people's present velocities, and
    starts the one that ends best placed on a map of the cost to the goal."""

    def __init__(self, task: CameraTask) -> None:
        self._task, scene = task, task.scene
        self._costs_to_go: dict[int, np.ndarray] = {}
        self._corner = _ARENA_CORNER if scene.rules.arena else 0j
        self._fixed_cost = (
            None if scene.rules.arena else self._cost(0, scene.ground.nearest_spot.shape)
        )

    def reset(self, where: np.ndarray) -> None:
        for env in np.flatnonzero(where).tolist():
            cost = (
                self._cost(env, (_ARENA_CELLS,) * 2)
                if self._fixed_cost is None
                else self._fixed_cost
            )
            goal = self._task.simulator.world.episodes["goal"][env]
            total, _ = shortest_paths(cost, *cell_of(goal - self._corner, CELL, cost.shape))
            self._costs_to_go[env] = total.astype(np.float32)

    def act(self, observation: Observation) -> np.ndarray:
        task, actions = self._task, np.full(self._task.count, LEFT)
        setting = task.scene.ground, task.scene.rules, task.simulator.body, task.limits
        for env, cost_to_go in self._costs_to_go.items():
            if task.scores["outcome"][env] == Outcome.RUNNING:
                actions[env] = _choose(
                    task.simulator.world, env, *setting, cost_to_go, self._corner
                )
        return actions

    def _cost(self, env: int, shape: tuple[int, ...]) -> np.ndarray:
        """The price of each cell: dear near walls, and dearer where the robot does not fit."""
        world, radius = self._task.simulator.world, self._task.robot.radius
        placed = world.edges[env, : world.episodes["edge_count"][env]]
        room = _clearances(self._task.scene.ground, placed, self._corner, *shape)
        cost = 1 + 5 * np.maximum(radius + 0.2 - room, 0) + 30 * (room < radius)
        return np.where(room > 1.5 * CELL, CELL * cost, np.inf)


@kernel
def _clearances(
    ground: Ground, placed: np.ndarray, corner: complex, rows: int, columns: int
) -> np.ndarray:
    room = np.empty((rows, columns))
    for row, column in np.ndindex(rows, columns):
        centre = corner + complex(column + 0.5, row + 0.5) * CELL
        room[row, column] = clearance(ground, placed, centre)
    return room


@kernel
def _choose(
    world: World,
    env: int,
    ground: Ground,
    rules: Rules,
    body: Body,
    limits: Limits,
    cost_to_go: np.ndarray,
    corner: complex,
) -> int:
    episode, ghosts = world.episodes[env], world.robots[env : env + 1].copy()
    people = world.people[env, : episode.person_count]
    placed = world.edges[env, : episode.edge_count]
    half_circle = math.ceil(math.pi / (limits.max_turn_rate * TIME_STEP))
    touching = body.radius + rules.contact_radius
    best, best_risk, action = math.inf, math.inf, LEFT
    for wait in _WAITS:
        if best_risk == 0:  # nobody is in the way
            break
        for turns in range(-half_circle, half_circle + 1):
            ghosts[0] = world.robots[env]
            ghost, risk, leeway = ghosts[0], 0.0, 0.0
            for step in range(abs(turns) + wait + _DRIVE_STEPS):
                driving, seconds = step >= abs(turns) + wait, (step + 1) * TIME_STEP
                turn_rate = math.copysign(limits.max_turn_rate, turns) * (step < abs(turns))
                move_robot(ghost, body, complex(limits.max_speed * driving, 0.0), turn_rate)
                risk += _risk(ghost, people, seconds, touching, rules.arena)
                leeway -= length(ghost.velocity) * TIME_STEP
                coasting = length(ghost.final_velocity) * body.inertia
                if leeway < coasting:  # only now can a wall be near enough to be worth measuring
                    leeway = clearance(ground, placed, ghost.position) - body.radius
                    if leeway < 0.5 * coasting:
                        break
                left = cost_to_go[cell_of(ghost.position - corner, CELL, cost_to_go.shape)]
                cost = left + _HURRY * seconds + risk + _NO_ROOM_TO_STOP * (leeway < coasting)
                if driving and cost < best:
                    best, best_risk = cost, risk
                    # The robot cannot stand still: it waits by turning to and fro.
                    action = RIGHT if turns < 0 else LEFT if turns + wait > 0 else FORWARD
    return action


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
