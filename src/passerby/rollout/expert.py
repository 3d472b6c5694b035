"""The `expert` of task `driving`, which follows the log that it can see."""

import math

import numpy as np

from passerby.core.car import ACCELERATIONS, GRID, LARGEST_COMMAND, STEERINGS, nearest_actions
from passerby.core.jit import kernel
from passerby.core.plane import squared
from passerby.core.seeding import derive_seed, hashed_uniform
from passerby.sim.traffic.bicycle import bicycle, slip_of
from passerby.sim.traffic.replay import Roads
from passerby.tasks.base import Observation
from passerby.tasks.driving import DrivingTask

_HELD = 5  # steps
_NUDGE_EVERY, _LONGEST_NUDGE = 20, 4  # steps
_NUDGE = np.array([3.0, 0.5])  # the most, in acceleration and steering
_NUDGE_SPEED = 4.0  # m/s, above which a nudge steers less


class Expert:
    """Takes the action of the grid that would fit the log best if it were held for five steps.

    In a share of the episodes it is `nudged`: every two seconds a wrong action is held for a
    moment. Learners then see what actions do, and how the expert gets back.
    """

    def __init__(self, task: DrivingTask, nudged: float = 0.0) -> None:
        self._task, self._share = task, nudged
        self._last = np.zeros(task.count, np.int64)

    def reset(self, where: np.ndarray) -> None:
        """A nudge never spans two episodes."""

    def act(self, observation: Observation) -> np.ndarray:
        actions = _search(self._task.replay.roads, ACCELERATIONS, STEERINGS)
        if self._share:
            cars, nudge = self._task.episodes, 2 * np.column_stack(self._noise("gas", "wheel")) - 1
            nudge[:, 1] *= _NUDGE_SPEED / np.maximum(abs(cars["speed"]), _NUDGE_SPEED)
            wrong = (GRID[actions] + _NUDGE * nudge).clip(-LARGEST_COMMAND, LARGEST_COMMAND)
            wrong = np.where(self._steps_into_nudge() == 0, nearest_actions(wrong), self._last)
            actions = self._last = np.where(self.is_nudged(), wrong, actions)
        return actions

    def is_nudged(self) -> np.ndarray:
        """[N]: whether the next action will not be its own."""
        task, steps = self._task, self._steps_into_nudge()
        chosen = hashed_uniform(derive_seed(task.key, "nudged"), task.episodes["number"])
        lasts = 1 + _LONGEST_NUDGE * self._noise("length")[0]
        return (chosen < self._share) & (steps >= 0) & (steps < lasts)

    def _steps_into_nudge(self) -> np.ndarray:
        first = (self._noise("start")[0] * (_NUDGE_EVERY - 2 * _LONGEST_NUDGE)).astype(int)
        return self._task.episodes["steps"] % _NUDGE_EVERY - first

    def _noise(self, *purposes: str) -> list[np.ndarray]:
        cars, key = self._task.episodes, self._task.key
        counters = cars["number"], cars["steps"] // _NUDGE_EVERY
        return [hashed_uniform(derive_seed(key, purpose), *counters) for purpose in purposes]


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
