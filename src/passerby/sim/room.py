"""Episodes in Covy's square room: a start, a goal, and cylinders that glide and bounce."""

import math

import numpy as np

from passerby.core.jit import Record, scalar
from passerby.core.plane import direction, length
from passerby.core.seeding import hashed_share, uniform
from passerby.scenes.ground import Ground
from passerby.scenes.rules import CYLINDER_RADIUS, CYLINDER_SIDES, ROOM_REACH
from passerby.sim.props import set_prop
from passerby.sim.robot import place_robot
from passerby.sim.state import Body, World
from passerby.sim.terrain import clearance

_SHORTEST_TRIP = 1.0  # metres
_GAP = 0.1  # metres that the robot has to spare, at its start and at its goal
_FARTHEST = ROOM_REACH - CYLINDER_RADIUS
_SPEED_DRAWS = 2**57  # counters of `episode.look`
_TRIES = 1000


@scalar
def lay_out_room(
    world: World, env: int, level: Record, ground: Ground, place: Record, body: Body
) -> None:
    episode = world.episodes[env]
    episode.person_count, episode.prop_count = 0, level.boxes
    episode.edge_count = level.boxes * CYLINDER_SIDES
    edges = world.edges[env, : episode.edge_count]
    for index, prop in enumerate(world.props[env, : level.boxes]):
        set_prop(prop, place.box_mesh, _point(episode, _FARTHEST), 1.0, 1.0, 1.0)
        prop.facing = direction(uniform(episode, -math.pi, math.pi))
        _outline(edges[index * CYLINDER_SIDES :], prop.position)
    start, room = 0j, body.radius + _GAP
    for _ in range(_TRIES):
        start, episode.goal = _point(episode, ROOM_REACH), _point(episode, ROOM_REACH)
        least = min(clearance(ground, edges, start), clearance(ground, edges[:0], episode.goal))
        if least > max(room, CYLINDER_RADIUS) and length(episode.goal - start) >= _SHORTEST_TRIP:
            break
    place_robot(world.robots[env], start, uniform(episode, -math.pi, math.pi))


@scalar
def move_cylinders(world: World, env: int, level: Record, seconds: float) -> None:
    """Each goes the way that it faces. They heed only the walls."""
    episode = world.episodes[env]
    for index, prop in enumerate(world.props[env, : episode.prop_count]):
        share = hashed_share(episode.look, _SPEED_DRAWS + index)
        metres = (level.slowest + share * (level.fastest - level.slowest)) * seconds
        ahead = prop.position + metres * prop.facing
        if abs(ahead.real) > _FARTHEST:
            prop.facing = -prop.facing.conjugate()
        if abs(ahead.imag) > _FARTHEST:
            prop.facing = prop.facing.conjugate()
        prop.position += metres * prop.facing
        for edge in world.edges[env, index * CYLINDER_SIDES : (index + 1) * CYLINDER_SIDES]:
            edge.start += metres * prop.facing
            edge.end += metres * prop.facing


@scalar
def _point(episode: Record, reach: float) -> complex:
    return complex(uniform(episode, -reach, reach), uniform(episode, -reach, reach))


@scalar
def _outline(edges: np.ndarray, centre: complex) -> None:
    turn = direction(math.tau / CYLINDER_SIDES)
    corner = CYLINDER_RADIUS * complex(1.0, -math.tan(math.pi / CYLINDER_SIDES))
    along = 1j
    for edge in edges[:CYLINDER_SIDES]:
        edge.start, edge.end = centre + corner, centre + corner * turn
        edge.before, edge.along, edge.after = along * turn.conjugate(), along, along * turn
        corner, along = corner * turn, along * turn
