"""How people choose where to go, and walk there without touching anything."""

import math

import numpy as np

from passerby.core.jit import Record, scalar
from passerby.core.plane import bearing, direction, length, squared, unit, wrap
from passerby.core.seeding import pick, uniform
from passerby.scenes.figure import PALETTES, STANDING_BELOW, stride_length
from passerby.scenes.ground import Ground
from passerby.scenes.scene import Rules
from passerby.sim.orca.agents import Workspace, new_velocity, notice_edge
from passerby.sim.robot import DRIVING_SPEED, ground_velocity
from passerby.sim.state import TIME_STEP, Body, World
from passerby.sim.terrain import bucket_span, clearance, follow_path

_PEOPLE_HORIZON, _OBSTACLE_HORIZON = 2.0, 1.0  # seconds
_NEIGHBOUR_DISTANCE, _MAX_NEIGHBOURS = 10.0, 10
_STANDING_MARGIN = 0.05  # metres that people add to the radius of a robot at rest
_ARRIVED = 0.4  # metres from a goal
_LOOK_AHEAD = 0.7  # metres along the path
_PATIENCE = 4.0  # seconds of getting nowhere before a goal is given up
_LONGEST_REST = 60.0  # seconds
_PASSAGE = 0.7  # metres that someone who stops must leave free on every side
_TURN_RATE = 4.0  # rad/s at which a body turns to face where it walks
_ARENA_WANDER = 5.0  # metres from the centre; a goal that cannot be reached is given up


@scalar
def place_person(episode: Record, person: Record, level: Record, position: complex) -> None:
    person.position, person.velocity = position, 0j
    person.yaw = uniform(episode, -math.pi, math.pi)
    person.speed = uniform(episode, level.slowest, level.fastest)
    person.height = uniform(episode, 1.52, 1.92)
    person.palette = pick(episode, PALETTES)
    person.strides = uniform(episode, 0.0, 1.0)
    person.destination = person.trips = 0
    person.resting = person.stalled = 0.0


@scalar
def choose_destination(episode: Record, person: Record, ground: Ground) -> None:
    person.destination = pick(episode, len(ground.destinations))
    person.goal = ground.spots[ground.destinations[person.destination]]


@scalar
def rest_if_roomy(
    episode: Record, people: np.ndarray, index: int, ground: Ground, rules: Rules
) -> None:
    """Stand for a while, unless that would close a passage."""
    person = people[index]
    if clearance(ground, ground.edges[:0], person.position) < rules.steering_radius + _PASSAGE:
        return
    apart = 2 * rules.steering_radius + _PASSAGE
    for other in people:
        if other.resting > 0 and squared(other.position - person.position) < apart**2:
            return
    person.resting = uniform(episode, 0.0, _LONGEST_REST)


@scalar
def move_crowd(
    world: World, env: int, ground: Ground, rules: Rules, body: Body, work: Workspace
) -> None:
    """One step. Everyone decides from the same old state, in which the robot is one more agent."""
    episode, robot = world.episodes[env], world.robots[env]
    people = world.people[env, : episode.person_count]
    agents = work.agents[: len(people) + 1]
    for index, person in enumerate(people):
        _update_goal(episode, people, index, ground, rules)
        _describe(agents[index], person, _preferred_velocity(episode, person, ground, rules), rules)
    driving = length(robot.velocity) > DRIVING_SPEED
    agents[-1].position, agents[-1].velocity = robot.position, ground_velocity(robot)
    agents[-1].radius = body.radius + (rules.driving_margin if driving else _STANDING_MARGIN)

    for index, person in enumerate(people):
        count = 0
        first, last = bucket_span(ground, person.position)
        for fixed in ground.bucket_edges[first:last]:
            count = notice_edge(agents[index], ground.edges[fixed], work, count)
        for edge in world.edges[env, : episode.edge_count]:
            count = notice_edge(agents[index], edge, work, count)
        _walk(person, new_velocity(agents, index, count, TIME_STEP, work))


@scalar
def _update_goal(
    episode: Record, people: np.ndarray, index: int, ground: Ground, rules: Rules
) -> None:
    person = people[index]
    arrived = squared(person.goal - person.position) < _ARRIVED**2
    if person.resting > 0 or not (arrived or person.stalled > _PATIENCE):
        return
    person.trips, person.stalled = person.trips + 1, 0.0
    if not rules.arena:
        choose_destination(episode, person, ground)
        if arrived:
            rest_if_roomy(episode, people, index, ground, rules)
    elif person.trips == 1:
        person.goal = -person.goal  # the first goal mirrors the start
    else:
        x = uniform(episode, -_ARENA_WANDER, _ARENA_WANDER)
        person.goal = complex(x, uniform(episode, -_ARENA_WANDER, _ARENA_WANDER))


@scalar
def _preferred_velocity(episode: Record, person: Record, ground: Ground, rules: Rules) -> complex:
    if person.resting > 0:
        return 0j
    target = person.goal
    if not rules.arena:
        target, _ = follow_path(ground, person.destination, person.position, _LOOK_AHEAD)
    wobble = direction(uniform(episode, -0.05, 0.05))  # ORCA deadlocks on perfect symmetry
    return unit(target - person.position) * wobble * person.speed


@scalar
def _describe(agent: Record, person: Record, preferred: complex, rules: Rules) -> None:
    agent.position, agent.velocity = person.position, person.velocity
    agent.pref_velocity, agent.max_speed = preferred, person.speed
    agent.radius = rules.steering_radius
    agent.neighbor_dist, agent.max_neighbors = _NEIGHBOUR_DISTANCE, _MAX_NEIGHBOURS
    agent.time_horizon, agent.time_horizon_obst = _PEOPLE_HORIZON, _OBSTACLE_HORIZON


@scalar
def _walk(person: Record, velocity: complex) -> None:
    speed = length(velocity)
    person.velocity = velocity
    person.position += velocity * TIME_STEP
    person.strides += speed * TIME_STEP / stride_length(person.height, speed)
    if speed > STANDING_BELOW:
        most = _TURN_RATE * TIME_STEP
        person.yaw = wrap(person.yaw + min(max(wrap(bearing(velocity) - person.yaw), -most), most))
    if person.resting > 0:
        person.resting -= TIME_STEP
    else:
        person.stalled = person.stalled + TIME_STEP if speed < 0.25 * person.speed else 0.0
