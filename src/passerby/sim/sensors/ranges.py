"""True distances along the ground, for baselines and as training targets."""

import math

import numpy as np

from passerby.core.jit import Record, inlined, kernel, scalar
from passerby.core.plane import cross, direction, dot, squared
from passerby.scenes.ground import REACH, Ground
from passerby.scenes.stage import Stage, ground_of
from passerby.sim.simulator import Simulator
from passerby.sim.state import World
from passerby.sim.terrain import bucket_of

MAX_RANGE = 8.0  # metres
SOLID, PEOPLE = range(2)


def measure_ranges(simulator: Simulator, angles: np.ndarray, radius: float = 0.0) -> np.ndarray:
    """[N, 2, angles] float32: how far a disc of `radius` could slide from the robot's centre, at
    each angle to the left of its heading, before it touched something SOLID, and before it touched
    PEOPLE who are not behind something solid. A radius of 0 makes it a ray."""
    directions = np.exp(1j * np.asarray(angles, float))
    return _measure(simulator.world, simulator.stage, directions, float(radius))


@kernel
def _measure(world: World, stage: Stage, directions: np.ndarray, radius: float) -> np.ndarray:
    ranges = np.empty((len(world.robots), 2, len(directions)), np.float32)
    for env in range(len(ranges)):
        _measure_one(world, env, stage, directions, radius, ranges[env])
    return ranges


@scalar
def _measure_one(
    world: World, env: int, stage: Stage, directions: np.ndarray, radius: float, ranges: np.ndarray
) -> None:
    place = stage.places[world.episodes[env].place]
    to_solids(world, env, ground_of(stage, place.ground), directions, radius, ranges[SOLID])
    reach = radius + place.contact_radius
    to_people(world, env, directions, reach, 0.0, ranges[SOLID], ranges[PEOPLE])


@scalar
def to_solids(
    world: World, env: int, ground: Ground, directions: np.ndarray, radius: float, out: np.ndarray
) -> None:
    robot = world.robots[env]
    facing = direction(robot.yaw)
    for beam in range(len(out)):
        out[beam] = _to_fixed_edges(ground, robot.position, directions[beam] * facing, radius)
    for edge in world.edges[env, : world.episodes[env].edge_count]:
        if 0 < cross(edge.along, edge.start - robot.position) < MAX_RANGE + radius:
            for beam in range(len(out)):
                distance = _to_edge(edge, robot.position, directions[beam] * facing, radius)
                out[beam] = min(out[beam], distance)


@scalar
def to_people(
    world: World,
    env: int,
    directions: np.ndarray,
    reach: float,
    seconds: float,
    solids: np.ndarray,
    out: np.ndarray,
) -> None:
    """To within `reach` of where someone will be in so many seconds, short of the `solids`."""
    robot = world.robots[env]
    inward = direction(-robot.yaw)
    for beam in range(len(out)):
        out[beam] = MAX_RANGE
    for person in world.people[env, : world.episodes[env].person_count]:
        offset = (person.position + seconds * person.velocity - robot.position) * inward
        if squared(offset) < (MAX_RANGE + reach) ** 2:
            for beam in range(len(out)):
                distance = _to_disc(offset, directions[beam], reach)
                if distance < min(solids[beam], out[beam]):
                    out[beam] = distance


@scalar
def _to_fixed_edges(ground: Ground, origin: complex, heading: complex, radius: float) -> float:
    """March in the longest strides for which one bucket lists everything within touch."""
    nearest, searched = MAX_RANGE, 0.0
    half_stride = max(REACH - radius, 0.1)
    while searched < nearest:
        for index in ground.bucket_edges[
            bucket_of(ground, origin + (searched + half_stride) * heading)
        ]:
            nearest = min(nearest, _to_edge(ground.edges[index], origin, heading, radius))
        searched += 2 * half_stride
    return nearest


@inlined
def _to_edge(edge: Record, origin: complex, heading: complex, radius: float) -> float:
    start, end = edge.start - origin, edge.end - origin
    start_side, end_side = cross(heading, start), cross(heading, end)
    if min(start_side, end_side) > radius or max(start_side, end_side) < -radius:
        return math.inf
    nearest = min(_to_disc(start, heading, radius), _to_disc(end, heading, radius))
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
