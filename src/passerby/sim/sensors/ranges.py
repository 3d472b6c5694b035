"""True distances along the ground, for baselines and as training targets."""

import math

import numpy as np

from passerby.core.jit import Record, kernel, scalar
from passerby.core.plane import cross, direction, dot, squared
from passerby.scenes.ground import REACH, Ground
from passerby.sim.simulator import Simulator
from passerby.sim.state import World
from passerby.sim.terrain import bucket_span

MAX_RANGE = 8.0  # metres
SOLID, PEOPLE = range(2)


def measure_ranges(simulator: Simulator, angles: np.ndarray, radius: float = 0.0) -> np.ndarray:
    """[N, 2, angles] float32: how far a disc of `radius` could slide from the robot's centre, at
    each angle to the left of its heading, before it touched something SOLID, and before it touched
    PEOPLE who are not behind something solid. A radius of 0 makes it a ray."""
    scene = simulator.scene
    directions = np.exp(1j * np.asarray(angles, float))
    return _measure(simulator.world, scene.ground, directions, radius, scene.rules.contact_radius)


@kernel
def _measure(
    world: World, ground: Ground, directions: np.ndarray, radius: float, person_radius: float
) -> np.ndarray:
    ranges = np.empty((len(world.robots), 2, len(directions)), np.float32)
    for env, robot in enumerate(world.robots):
        episode, facing = world.episodes[env], direction(robot.yaw)
        for beam, relative in enumerate(directions):
            heading = relative * facing
            solid = _to_fixed_edges(ground, robot.position, heading, radius)
            for edge in world.edges[env, : episode.edge_count]:
                solid = min(solid, _to_edge(edge, robot.position, heading, radius))
            people = MAX_RANGE
            for person in world.people[env, : episode.person_count]:
                offset = person.position - robot.position
                people = min(people, _to_disc(offset, heading, radius + person_radius))
            ranges[env, SOLID, beam] = solid
            ranges[env, PEOPLE, beam] = people if people < solid else MAX_RANGE
    return ranges


@scalar
def _to_fixed_edges(ground: Ground, origin: complex, heading: complex, radius: float) -> float:
    """March in the longest strides for which one bucket lists everything within touch."""
    nearest, searched = MAX_RANGE, 0.0
    half_stride = max(REACH - radius, 0.1)
    while searched < nearest:
        first, last = bucket_span(ground, origin + (searched + half_stride) * heading)
        for index in ground.bucket_edges[first:last]:
            nearest = min(nearest, _to_edge(ground.edges[index], origin, heading, radius))
        searched += 2 * half_stride
    return nearest


@scalar
def _to_edge(edge: Record, origin: complex, heading: complex, radius: float) -> float:
    """To the edge's face or its first corner; the next edge of the ring tests the other corner."""
    start, end = edge.start - origin, edge.end - origin
    nearest = _to_disc(start, heading, radius)
    approach, gap = cross(edge.along, heading), cross(edge.along, start)
    if approach > 0 and gap > 0:
        distance = max(gap - radius, 0.0) / approach
        contact = distance * heading
        if dot(contact - start, edge.along) >= 0 and dot(contact - end, edge.along) <= 0:
            nearest = min(nearest, distance)
    return nearest


@scalar
def _to_disc(centre: complex, heading: complex, radius: float) -> float:
    ahead = dot(centre, heading)
    half_chord_squared = radius**2 - squared(centre) + ahead**2
    if ahead <= 0 or half_chord_squared <= 0:
        return math.inf
    return max(ahead - math.sqrt(half_chord_squared), 0.0)
