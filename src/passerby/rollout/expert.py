"""The `expert` of task `driving`, which follows the log that it can see."""

import math

import numpy as np

from passerby.core.car import ACCELERATIONS, STEERINGS
from passerby.core.jit import kernel
from passerby.core.plane import squared
from passerby.sim.traffic.bicycle import bicycle, slip_of
from passerby.sim.traffic.replay import Roads
from passerby.tasks.base import Observation
from passerby.tasks.driving import DrivingTask

_HELD = 5  # steps


class Expert:
    """Takes the action of the grid that would fit the log best if it were held for five steps."""

    def __init__(self, task: DrivingTask) -> None:
        self._task = task

    def reset(self, where: np.ndarray) -> None:
        """It remembers nothing."""

    def act(self, observation: Observation) -> np.ndarray:
        return _search(self._task.replay.roads, ACCELERATIONS, STEERINGS)


@kernel
def _search(roads: Roads, accelerations: np.ndarray, steerings: np.ndarray) -> np.ndarray:
    """From the gentlest actions outward, so that of equal ones the gentlest is taken, and most
    can be given up after a step or two."""
    actions = np.zeros(len(roads.cars), np.int64)
    gas = np.argsort(np.abs(accelerations))
    wheel = np.argsort(np.abs(steerings))
    slips = [slip_of(float(each)) for each in steerings]
    for env, car in enumerate(roads.cars):
        least, logged = math.inf, roads.poses[env, car.steps + 1 : car.last_step + 1][:_HELD]
        length = float(roads.users[env, car.user].length)
        for column in wheel:
            for row in gas:
                position, yaw, speed, error = car.position, car.yaw, car.speed, 0.0
                for poses in logged:
                    position, yaw, speed = bicycle(
                        position, yaw, speed, length, float(accelerations[row]), slips[column]
                    )
                    error += squared(position - poses[car.user].position)
                    if error >= least:
                        break
                if error < least:
                    least, actions[env] = error, row * len(steerings) + column
    return actions
