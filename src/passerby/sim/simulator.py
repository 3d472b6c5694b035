"""A batch of environments in one scene, and the kernel that steps them."""

import math

import numpy as np
from numba import prange

from passerby.core.errors import require_whole
from passerby.core.jit import Record, allocating, claim_job, parallel_kernel, scalar, worker_count
from passerby.core.plane import length
from passerby.core.seeding import start_stream
from passerby.scenes.ground import Ground
from passerby.scenes.scene import Rules, Scene
from passerby.sim.arena import lay_out_arena
from passerby.sim.building import lay_out_building
from passerby.sim.crowd import move_crowd
from passerby.sim.orca.agents import Workspace, new_workspace
from passerby.sim.robot import feel_people, move_robot
from passerby.sim.state import Body, World, new_world
from passerby.sim.terrain import clearance, follow_path

WAIT, STEP, RESET = range(3)
"""What an environment can be ordered to do."""
MAX_ENVIRONMENTS = 65_536
WAYPOINT_DISTANCE = 3.0  # metres along the path

_ENVS_PER_JOB = 8  # so that two threads seldom write to one cache line
_EDGES_PER_PERSON = 48  # the nearest so many are avoided


class Simulator:
    def __init__(self, scene: Scene, count: int, people: int | None = None) -> None:
        """`people` replaces every level's own number of people."""
        require_whole("the number of environments", count, 1, MAX_ENVIRONMENTS)
        self.scene, self.count = scene, count
        self.levels = scene.levels.copy()
        if people is not None:
            require_whole(f"the number of people in {scene.name}", people, 0, scene.max_people)
            self.levels["people"] = people
        robot = scene.robot
        self.body = Body(float(robot.radius), float(robot.inertia), float(robot.camera_shake))
        self.world = new_world(count, self.levels["people"].max(), self.levels["boxes"].max())

    def advance(self, orders: np.ndarray, commands: np.ndarray, key: int) -> None:
        """Carry out one order, uint8, per environment.

        STEP follows that row of `commands`, [N, 3] float32 (forward, sideways, turn). RESET lays
        out the episode that `key` and the `number` and `level` in `world.episodes` stand for.
        """
        setting = self.scene.ground, self.scene.rules, self.levels, self.body
        _advance(self.world, *setting, orders, commands, key, worker_count(self.count))

    def outlines(self, env: int) -> list[np.ndarray]:
        """Rings of complex points, anticlockwise round solids and clockwise round the floor."""
        placed = self.world.edges["start"][env, : self.world.episodes["edge_count"][env]]
        return [*self.scene.outlines, *placed.reshape(-1, 4).copy()]


@parallel_kernel
def _advance(
    world: World,
    ground: Ground,
    rules: Rules,
    levels: np.ndarray,
    body: Body,
    orders: np.ndarray,
    commands: np.ndarray,
    key: int,
    workers: int,
) -> None:
    taken = np.zeros(1, np.int64)
    if workers == 1:  # stays clear of the thread pool, which a forked process cannot use
        _work(world, ground, rules, levels, body, orders, commands, key, taken)
    else:
        for _ in prange(workers):
            _work(world, ground, rules, levels, body, orders, commands, key, taken)


@allocating
def _work(
    world: World,
    ground: Ground,
    rules: Rules,
    levels: np.ndarray,
    body: Body,
    orders: np.ndarray,
    commands: np.ndarray,
    key: int,
    taken: np.ndarray,
) -> None:
    work = new_workspace(world.people.shape[1] + 1, _EDGES_PER_PERSON)
    _advance_share(world, ground, rules, levels, body, orders, commands, key, taken, work)


@scalar
def _advance_share(
    world: World,
    ground: Ground,
    rules: Rules,
    levels: np.ndarray,
    body: Body,
    orders: np.ndarray,
    commands: np.ndarray,
    key: int,
    taken: np.ndarray,
    work: Workspace,
) -> None:
    first = claim_job(taken) * _ENVS_PER_JOB
    while first < len(orders):
        for env in range(first, min(first + _ENVS_PER_JOB, len(orders))):
            if orders[env] == STEP:
                _step(world, env, ground, rules, body, commands[env], work)
            elif orders[env] == RESET:
                _reset(world, env, ground, rules, levels, body, key)
        first = claim_job(taken) * _ENVS_PER_JOB


@scalar
def _reset(
    world: World, env: int, ground: Ground, rules: Rules, levels: np.ndarray, body: Body, key: int
) -> None:
    episode = world.episodes[env]
    start_stream(episode, key, episode.number)
    episode.steps = 0
    if rules.arena:
        lay_out_arena(world, env, levels[episode.level], rules, body)
    else:
        lay_out_building(world, env, levels[episode.level], ground, rules, body)
    _guide(episode, world.robots[env].position, ground, rules)


@scalar
def _step(
    world: World,
    env: int,
    ground: Ground,
    rules: Rules,
    body: Body,
    command: np.ndarray,
    work: Workspace,
) -> None:
    episode, robot = world.episodes[env], world.robots[env]
    move_crowd(world, env, ground, rules, body, work)
    move_robot(robot, body, complex(float(command[0]), float(command[1])), float(command[2]))
    feel_people(
        robot, world.people[env, : episode.person_count], body.radius + rules.contact_radius
    )
    room = clearance(ground, world.edges[env, : episode.edge_count], robot.position)
    robot.touches_obstacle = room < body.radius
    episode.steps += 1
    _guide(episode, robot.position, ground, rules)


@scalar
def _guide(episode: Record, position: complex, ground: Ground, rules: Rules) -> None:
    if rules.arena:
        episode.waypoint, episode.remaining = episode.goal, length(episode.goal - position)
    else:
        episode.waypoint, _ = follow_path(ground, episode.destination, position, WAYPOINT_DISTANCE)
        _, episode.remaining = follow_path(ground, episode.destination, position, math.inf)
