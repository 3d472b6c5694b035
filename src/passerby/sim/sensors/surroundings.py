"""What task `crowd` is told in place of an image: where people and the nearest walls are."""

import math
from typing import NamedTuple

import numpy as np

from passerby.core.jit import Record, scalar
from passerby.core.plane import bearing, direction, squared, way_to_segment
from passerby.estimation.legs import SECTORS
from passerby.scenes.ground import REACH
from passerby.scenes.stage import Stage, ground_of
from passerby.sim.simulator import Simulator
from passerby.sim.state import World
from passerby.sim.terrain import bucket_of


class Surroundings(NamedTuple):
    """In the robot's frame. Rows outside a mask are 0."""

    people: np.ndarray  # [N, P, 5] float32: x, y, velocity over the ground, radius
    people_mask: np.ndarray  # [N, P] bool
    walls: np.ndarray  # [N, SECTORS, 2] float32: see `_note`
    walls_mask: np.ndarray


class _Scratch(NamedTuple):
    squares: np.ndarray  # [SECTORS]: of the distance to the nearest solid so far


class Lookout:
    def __init__(self, simulator: Simulator, rows: int) -> None:
        """It lists up to `rows` people."""
        self._simulator, device, count = simulator, simulator.device, simulator.count
        self.seen = device.put(
            Surroundings(
                np.zeros((count, rows, 5), np.float32),
                np.zeros((count, rows), bool),
                np.zeros((count, SECTORS, 2), np.float32),
                np.zeros((count, SECTORS), bool),
            )
        )
        self._scratch = device.scratch(count, lambda new: _Scratch(new((SECTORS,), float)))

    def look(self, envs: np.ndarray) -> None:
        simulator, (people, people_mask, *walls) = self._simulator, self.seen
        arguments = simulator.state, simulator.device_stage, people, people_mask, tuple(walls)
        simulator.device.run(look_round, envs, 1, (*arguments, self._scratch), 16)


@scalar
def look_round(
    env: int,
    part: int,
    worker: int,
    world: World,
    stage: Stage,
    people: np.ndarray,
    people_mask: np.ndarray,
    solids: tuple[np.ndarray, np.ndarray],
    scratch: _Scratch,
) -> None:
    episode, robot = world.episodes[env], world.robots[env]
    place, turn = stage.places[episode.place], direction(-robot.yaw)
    for index in range(people.shape[1]):
        row, people_mask[env, index] = people[env, index], index < episode.person_count
        row[0] = row[1] = row[2] = row[3] = row[4] = 0
        if index < episode.person_count:
            person = world.people[env, index]
            offset, velocity = (person.position - robot.position) * turn, person.velocity * turn
            row[0], row[1], row[2], row[3] = offset.real, offset.imag, velocity.real, velocity.imag
            row[4] = place.contact_radius

    walls, mask, squares = solids[0][env], solids[1][env], scratch.squares[worker]
    ground = ground_of(stage, place.ground)
    for sector in range(SECTORS):
        walls[sector, 0], walls[sector, 1], squares[sector] = 0, 0, REACH**2
    for fixed in ground.bucket_edges[bucket_of(ground, robot.position)]:
        _note(ground.edges[fixed], robot.position, turn, walls, squares)
    for edge in world.edges[env, : episode.edge_count]:
        _note(edge, robot.position, turn, walls, squares)
    for sector in range(SECTORS):
        mask[sector] = squares[sector] < REACH**2


@scalar
def _note(edge: Record, at: complex, turn: complex, walls: np.ndarray, squares: np.ndarray) -> None:
    """An edge within REACH counts in the sector of its nearest point, where the nearest wins."""
    offset = way_to_segment(at, edge.start, edge.end) * turn
    if squared(offset) < REACH**2:
        sector = int(bearing(offset) / math.tau * SECTORS + SECTORS + 0.5) % SECTORS
        if squared(offset) < squares[sector]:
            squares[sector] = squared(offset)
            walls[sector, 0], walls[sector, 1] = offset.real, offset.imag
