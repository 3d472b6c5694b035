"""People who stand about, for a patrol to find: a largest group, a pair, and two who are alone."""

import math

import numpy as np

from passerby.scenes.ground import CELL, Ground
from passerby.sim.simulator import Simulator

MOST_PEOPLE = 8

_NEAREST, _FARTHEST = 3.0, 14.0  # metres from the robot
_APART = 2.5  # metres between members of different parties
_TRIES = 2000


def stand_about(simulator: Simulator, random: np.random.Generator) -> np.ndarray | None:
    """Stage the first environment. Returns where the largest group's members stand, or None if the
    robot's start leaves no room. No wall is between it and a party's middle, but people may be."""
    world, ground = simulator.world, simulator.scene.ground(int(simulator.episodes["place"][0]))
    start, walkable, parties = world.robots["position"][0], ground.walkable(), list[np.ndarray]()
    sizes = [int(random.integers(3, 5)), 2, 1, 1]
    for _ in range(_TRIES):
        middle = start + random.uniform(_NEAREST, _FARTHEST) * np.exp(
            1j * random.uniform(0, math.tau)
        )
        size = sizes[len(parties)]
        radius = random.uniform(0.7, 1.2) / 2 / math.sin(math.pi / size) if size > 1 else 1e-3
        ways = np.exp(1j * math.tau * (random.random() + np.arange(size) / size))
        party = middle + radius * ways
        needed = np.concatenate([party + 0.15 * ways, np.linspace(start, middle, 150)])
        is_apart = all(abs(party[:, None] - other).min() > _APART for other in parties)
        if is_apart and _is_on(walkable, ground, needed):
            parties.append(party)
        if len(parties) == len(sizes):
            people = world.people[0, : sum(sizes)]
            people["position"], people["speed"], people["velocity"] = np.concatenate(parties), 0, 0
            people["yaw"] = np.concatenate(
                [np.angle(p.mean() - p + 1e-9 * ways[0]) for p in parties]
            )
            people["talking"], people["resting"], world.episodes["person_count"] = (
                False,
                0,
                len(people),
            )
            return parties[0]
    return None


def _is_on(walkable: np.ndarray, ground: Ground, points: np.ndarray) -> bool:
    cells = (points - ground.corner) / CELL
    rows, columns = cells.imag.clip(0, ground.rows - 1), cells.real.clip(0, ground.columns - 1)
    return bool(walkable[rows.astype(int), columns.astype(int)].all())
