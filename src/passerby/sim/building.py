"""Laying out an episode in a building: a start, a goal, and people on their way."""

import math

from passerby.core.jit import Record, scalar
from passerby.core.plane import length, squared
from passerby.core.seeding import chance, pick, uniform
from passerby.scenes.building import NEAREST_GOAL
from passerby.scenes.ground import CELL, Ground
from passerby.scenes.scene import Rules
from passerby.sim.crowd import choose_destination, place_person, rest_if_roomy
from passerby.sim.robot import place_robot
from passerby.sim.state import Body, World
from passerby.sim.terrain import cell_of, clearance

_START_GAP = 0.1  # metres between the robot and a wall, where the building has such a place
_PERSON_GAP = 0.3  # metres between the robot and a person
_RESTING_AT_FIRST = 0.3
_TRIES = 1000


@scalar
def lay_out_building(
    world: World, env: int, level: Record, ground: Ground, rules: Rules, body: Body
) -> None:
    episode = world.episodes[env]
    start = _choose_trip(episode, level, ground, body)
    place_robot(world.robots[env], start, uniform(episode, -math.pi, math.pi))

    people, count = world.people[env], 0
    for _ in range(level.people * _TRIES):
        if count == level.people:
            break
        position = ground.spots[pick(episode, len(ground.spots))]
        free = length(position - start) > body.radius + rules.steering_radius + _PERSON_GAP
        for other in people[:count]:
            free &= squared(position - other.position) > (2 * rules.steering_radius) ** 2
        if free:
            place_person(episode, people[count], level, position)
            choose_destination(episode, people[count], ground)
            if chance(episode, _RESTING_AT_FIRST):
                rest_if_roomy(episode, people[: count + 1], count, ground, rules)
            count += 1
    episode.person_count = count


@scalar
def _choose_trip(episode: Record, level: Record, ground: Ground, body: Body) -> complex:
    """Set the goal and return a start, uniform over the floor at an allowed distance from it."""
    start, reach = 0j, level.farthest_goal
    for attempt in range(10 * _TRIES):
        episode.destination = pick(episode, len(ground.destinations))
        episode.goal = ground.spots[ground.destinations[episode.destination]]
        if attempt < _TRIES:
            # Drawing near the goal works however large the building is.
            near = complex(uniform(episode, -reach, reach), uniform(episode, -reach, reach))
            cell = cell_of(episode.goal + near, CELL, ground.nearest_spot.shape)
            start = ground.spots[ground.nearest_spot[cell]]
            if length(start - episode.goal - near) > CELL:
                continue
            if clearance(ground, ground.edges[:0], start) < body.radius + _START_GAP:
                continue
        else:
            start = ground.spots[pick(episode, len(ground.spots))]
        if NEAREST_GOAL <= length(start - episode.goal) <= reach:
            break
    return start
