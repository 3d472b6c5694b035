"""What happens to one environment: a reset or a step."""

from typing import NamedTuple

import numpy as np

from passerby.core.jit import Record, record, scalar
from passerby.core.plane import direction, length, unit
from passerby.core.seeding import hashed, start_stream
from passerby.scenes.ground import Ground
from passerby.scenes.rules import ARENA, REPLAY, ROOM, has_paths, is_crossing
from passerby.scenes.stage import Stage, ground_of
from passerby.sim.arena import lay_out_arena
from passerby.sim.building import lay_out_building
from passerby.sim.crossing import lay_out_crossing
from passerby.sim.crowd import move_crowd, show_robot
from passerby.sim.odometry import reckon
from passerby.sim.orca.agents import Workspace, workspace_of
from passerby.sim.replay import lay_out_replay, replay_crowd
from passerby.sim.robot import closest_approach, feel_people, move_robot
from passerby.sim.room import lay_out_room, move_cylinders
from passerby.sim.state import Body, World
from passerby.sim.terrain import clearance, follow_path, path_length

WAIT, STEP, RESET = range(3)
WAYPOINT_DISTANCE = 3.0  # metres along the path

ORDER = record(
    kind=np.int64,  # WAIT, STEP or RESET
    command=(np.float32, 3),  # for a STEP: forward, sideways, turn
    beep=np.bool_,
    key=np.int64,  # for a RESET: which episode of which series, and where
    number=np.int64,
    place=np.int64,
    level=np.int64,
)


class Readings(NamedTuple):
    goal: np.ndarray  # [N, 2] float32: metres forward and left
    velocity: np.ndarray  # [N, 3] float32: forward, sideways, turn
    odometry: np.ndarray  # [N, 3] float32: x, y and yaw, true at the start; empty without odometry
    destination: np.ndarray  # [N, 2] float32: the final goal's x and y; likewise


@scalar
def carry_out(
    env: int,
    part: int,
    worker: int,
    world: World,
    stage: Stage,
    body: Body,
    orders: np.ndarray,
    readings: Readings,
    scratch: Workspace,
) -> None:
    episode, robot, order = world.episodes[env], world.robots[env], orders[env]
    if order.kind == RESET:
        _reset(world, env, stage, body, order)
    place = stage.places[episode.place]
    ground = ground_of(stage, place.ground)
    if order.kind == STEP:
        work, beep = workspace_of(scratch, worker), _way_ahead(robot, order) if order.beep else 0j
        show_robot(work.agents[episode.person_count], robot, place, body)
        if place.layout == ROOM:
            move_cylinders(world, env, stage.levels[episode.place, episode.level], body.time_step)
        _drive(world, env, ground, body, order.command)
        if body.reckons:
            reckon(episode, robot, body)
        if place.layout == REPLAY:
            episode.clock += body.time_step
            replay_crowd(world, env, stage, place, body)
        else:
            move_crowd(world, env, ground_of(stage, place.crowd_ground), place, body, beep, work)
        people = world.people[env, : episode.person_count]
        feel_people(robot, people, body.radius + place.contact_radius)
        episode.steps += 1
    if order.kind != WAIT:
        _guide(episode, robot, ground, place, body)
    _read(episode, robot, body, readings, env)


@scalar
def _read(episode: Record, robot: Record, body: Body, readings: Readings, env: int) -> None:
    position, yaw, velocity, turn_rate = robot.position, robot.yaw, robot.velocity, robot.turn_rate
    if body.reckons:
        position, yaw = robot.reckoned_position, robot.reckoned_yaw
        velocity, turn_rate = robot.reckoned_velocity, robot.reckoned_turn_rate
        _write(readings.destination[env], episode.goal)
        _write(readings.odometry[env], position)
        readings.odometry[env, 2] = yaw
    _write(readings.goal[env], (episode.waypoint - position) * direction(-yaw))
    _write(readings.velocity[env], velocity)
    readings.velocity[env, 2] = turn_rate


@scalar
def _write(row: np.ndarray, point: complex) -> None:
    row[0], row[1] = point.real, point.imag


@scalar
def _reset(world: World, env: int, stage: Stage, body: Body, order: Record) -> None:
    episode = world.episodes[env]
    episode.number, episode.place, episode.level = order.number, order.place, order.level
    start_stream(episode, order.key, order.number)
    episode.steps, episode.look = 0, hashed(episode.random_state, 0)
    place, level = stage.places[order.place], stage.levels[order.place, order.level]
    if place.layout == REPLAY:
        lay_out_replay(world, env, stage, place, body)
        return
    if place.layout == ARENA:
        lay_out_arena(world, env, level, place, body)
    elif place.layout == ROOM:
        lay_out_room(world, env, level, ground_of(stage, place.ground), place, body)
    elif is_crossing(place.layout):
        lay_out_crossing(world, env, level, place)
    else:
        lay_out_building(world, env, level, stage, place, body)
    for index in range(episode.person_count):
        world.people[env, index].who = index


@scalar
def _way_ahead(robot: Record, order: Record) -> complex:
    """Where it is told to go, or else where it faces."""
    velocity = complex(float(order.command[0]), float(order.command[1]))
    return direction(robot.yaw) * (unit(velocity) if velocity != 0 else 1 + 0j)


@scalar
def _drive(world: World, env: int, ground: Ground, body: Body, command: np.ndarray) -> None:
    episode, robot = world.episodes[env], world.robots[env]
    before = robot.position
    move_robot(robot, body, complex(float(command[0]), float(command[1])), float(command[2]))
    people = world.people[env, : episode.person_count]
    robot.closest = closest_approach(people, before, robot.position, body.time_step)
    # A small, quick robot could jump a thin wall between two checks.
    checks = int(length(robot.position - before) / body.radius) + 1
    robot.touches_obstacle = False
    for check in range(checks):
        point = robot.position + (before - robot.position) * (check / checks)
        if clearance(ground, world.edges[env, : episode.edge_count], point) < body.radius:
            robot.touches_obstacle = True


@scalar
def _guide(episode: Record, robot: Record, ground: Ground, place: Record, body: Body) -> None:
    """The waypoint follows from where the robot believes that it is."""
    position = robot.position
    episode.waypoint, episode.remaining = episode.goal, length(episode.goal - position)
    if has_paths(place.layout):
        episode.remaining = path_length(ground, episode.destination, position)
    if place.guided:
        believed = robot.reckoned_position if body.reckons else position
        episode.waypoint = follow_path(ground, episode.destination, believed, WAYPOINT_DISTANCE)
