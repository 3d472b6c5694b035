"""Laying out an episode in a building: a start, a goal, and people on their way."""

import math

import numpy as np

from passerby.core.errors import InputError, require_between
from passerby.core.jit import Record, scalar
from passerby.core.plane import bearing, length, squared
from passerby.core.seeding import chance, pick, uniform
from passerby.scenes.ground import CELL, Ground
from passerby.scenes.rules import NEAREST_GOAL, PATROL, ROAM
from passerby.scenes.scene import Scene
from passerby.scenes.stage import Stage, ground_of
from passerby.sim.people import choose_destination, head_for, place_person, settle, take_seat
from passerby.sim.props import scatter_loose
from passerby.sim.robot import place_robot
from passerby.sim.state import Body, World
from passerby.sim.terrain import (
    METRES_PER_PRICE,
    clearance,
    nearest_spot,
    path_length,
    spot_position,
)

_START_GAP = 0.1  # metres between the robot and a wall, where the building has such a place
_PERSON_GAP = 0.3  # metres between the robot and a person
_RESTING_AT_FIRST = 0.5  # the chance of starting at one's destination, if it has a seat
_TRIES = 1000
_ROUTE_SLACK = 1.1
_RAREST_ROUTE = 0.005  # of all trips: so that 10 x _TRIES draws are sure to find one


def require_routes(scene: Scene, metres: float) -> None:
    """Refuse a length of route that some place does not have."""
    require_between("--route", metres, NEAREST_GOAL, 10_000)
    for index, place in enumerate(scene.places):
        if place.rules.layout != ROAM:
            raise InputError(
                f"--route is for buildings with random goals, not {place.name}; leave it out"
            )
        lengths = scene.ground(index).milestones * METRES_PER_PRICE
        if np.mean((lengths >= metres) & (lengths <= _ROUTE_SLACK * metres)) < _RAREST_ROUTE:
            shortest, longest = np.quantile(lengths, [0.05, 0.95])
            raise InputError(
                f"{place.name} has too few routes of {metres:g} m; "
                f"give a --route from {max(shortest, NEAREST_GOAL):.0f} to {int(longest)}"
            )


@scalar
def lay_out_building(
    world: World, env: int, level: Record, stage: Stage, place: Record, body: Body
) -> None:
    episode, ground = world.episodes[env], ground_of(stage, place.ground)
    scatter_loose(world, env, stage, place)
    if place.layout == PATROL:
        start, episode.destination = ground.destinations[level.start].position, level.goal
        episode.goal = ground.destinations[level.goal].position
    elif level.route > 0:
        start = _choose_route(episode, level.route, ground, body)
    else:
        start = _choose_trip(episode, level, ground, body)
    place_robot(world.robots[env], start, uniform(episode, -math.pi, math.pi))

    ground, people = ground_of(stage, place.crowd_ground), world.people[env]
    routes = stage.routes[place.first_route : place.first_route + place.route_count]
    keep_off, count = body.radius + place.steering_radius + _PERSON_GAP, 0
    for attempt in range(level.people * _TRIES):
        if count == level.people:
            break
        position = spot_position(ground, pick(episode, len(ground.spots)))
        if attempt < len(routes):
            position = ground.destinations[routes[count, 0]].position
        if not _is_free(position, people[:count], start, keep_off, place):
            continue
        person = people[count]
        place_person(episode, person, level, position)
        if place.layout == PATROL:
            person.home = routes[count % len(routes), 0]
            head_for(person, routes[count % len(routes), 1], ground)
        else:
            _start_roaming(episode, people[: count + 1], ground, place, start, keep_off)
        count += 1
    episode.person_count = count


@scalar
def _is_free(
    position: complex, people: np.ndarray, start: complex, keep_off: float, place: Record
) -> bool:
    for other in people:
        if squared(position - other.position) <= (2 * place.steering_radius) ** 2:
            return False
    return length(position - start) > keep_off


@scalar
def _start_roaming(
    episode: Record,
    people: np.ndarray,
    ground: Ground,
    place: Record,
    start: complex,
    keep_off: float,
) -> None:
    """Send the last person on their way, or have them already stand where they were going."""
    index, person = len(people) - 1, people[-1]
    head_for(person, pick(episode, len(ground.destinations)), ground)
    choose_destination(episode, people, index, ground)
    if chance(episode, _RESTING_AT_FIRST) and take_seat(people, index, ground, place):
        if _is_free(person.goal, people[:index], start, keep_off, place):
            inward = ground.destinations[person.destination].position - person.goal
            person.position = person.goal
            person.yaw = bearing(inward) if inward != 0 else person.yaw
            settle(episode, people, index)
        else:
            head_for(person, person.destination, ground)


@scalar
def _choose_trip(episode: Record, level: Record, ground: Ground, body: Body) -> complex:
    """Set the goal and return a start, uniform over the floor at an allowed distance from it."""
    start, reach = 0j, level.farthest_goal
    for attempt in range(10 * _TRIES):
        episode.destination = pick(episode, len(ground.destinations))
        episode.goal = ground.destinations[episode.destination].position
        if attempt < _TRIES:
            # Drawing near the goal works however large the building is.
            near = complex(uniform(episode, -reach, reach), uniform(episode, -reach, reach))
            start = spot_position(ground, nearest_spot(ground, episode.goal + near))
            if length(start - episode.goal - near) > CELL:
                continue
            if clearance(ground, ground.edges[:0], start) < body.radius + _START_GAP:
                continue
        else:
            start = spot_position(ground, pick(episode, len(ground.spots)))
        if NEAREST_GOAL <= length(start - episode.goal) <= reach:
            break
    return start


@scalar
def _choose_route(episode: Record, metres: float, ground: Ground, body: Body) -> complex:
    """The same, for a shortest path of about that length."""
    start = 0j
    for attempt in range(10 * _TRIES):
        episode.destination = pick(episode, len(ground.destinations))
        episode.goal = ground.destinations[episode.destination].position
        start = spot_position(ground, pick(episode, len(ground.spots)))
        is_roomy = clearance(ground, ground.edges[:0], start) >= body.radius + _START_GAP
        stretch = path_length(ground, episode.destination, start) / metres
        if 1 <= stretch <= _ROUTE_SLACK and (is_roomy or attempt > 5 * _TRIES):
            break
    return start
