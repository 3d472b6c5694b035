"""The driver of task `route` that sees the true state."""

import numpy as np

from passerby.core.route import LARGEST_COMMAND
from passerby.core.seeding import derive_seed, hashed_uniform
from passerby.tasks.base import Observation
from passerby.tasks.route import RouteTask
from passerby.tasks.route_truth import route_truth

_LAG = 0.4  # seconds


class RoutePlanner:
    """It keeps to its lane at the safe speed, and heeds no lights. With `whim` from 0 to 1 it also
    weaves and changes its pace, so that learners see more than perfect driving."""

    def __init__(self, task: RouteTask, whim: float = 0.0) -> None:
        self._task, self._whim = task, whim

    def reset(self, where: np.ndarray) -> None:
        pass

    def act(self, observation: Observation) -> np.ndarray:
        truth = route_truth(self._task)
        pace, pedal = 1 + 0.5 * self._noise("pace", 30), 2 * self._noise("pedal", 2)
        wheel = 0.12 * self._noise("weave", 7) + 0.1 * self._noise("jerk", 1)
        acceleration = ((pace * truth.safe_speed - truth.speed) / _LAG).clip(max=2.5)
        commands = np.column_stack([acceleration + pedal, truth.steering + wheel])
        return commands.clip(-LARGEST_COMMAND, LARGEST_COMMAND)

    def _noise(self, purpose: str, lasts: int) -> np.ndarray:
        cars, key = self._task.episodes, derive_seed(self._task.key, purpose)
        return self._whim * (2 * hashed_uniform(key, cars["number"], cars["steps"] // lasts) - 1)
