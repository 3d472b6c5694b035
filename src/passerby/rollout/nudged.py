"""Pushing a teacher off its way, so that learners see what actions do and how it gets back."""

import numpy as np

from passerby.core.car import GRID, nearest_actions
from passerby.core.robot import FORWARD, LEFT, RIGHT
from passerby.core.seeding import derive_seed, hashed_uniform
from passerby.rollout.policy import Policy
from passerby.tasks.base import BatchedTask, Observation

_CAR_RHYTHM, _ROBOT_RHYTHM = (20, 4), (14, 5)  # steps between nudges; the most that one is held on
_CAR_NUDGE = np.array([3.0, 0.5])  # the most, in acceleration and steering
_CAR_SPEED = 4.0  # m/s, above which a nudge steers less
_MOVES = np.array([LEFT, FORWARD, RIGHT, FORWARD])


class Nudged:
    """In a `share` of the episodes, a wrong action is held for a moment every few seconds."""

    def __init__(self, teacher: Policy, task: BatchedTask, share: float) -> None:
        self._teacher, self._task, self._share = teacher, task, share
        self._every, self._longest = _CAR_RHYTHM if task.name == "driving" else _ROBOT_RHYTHM
        self._held = np.zeros((task.count, len(task.largest_command)), np.float32)

    def reset(self, where: np.ndarray) -> None:
        self._teacher.reset(where)

    def act(self, observation: Observation) -> np.ndarray:
        own, starts = self._teacher.act(observation), self._steps_into_nudge() == 0
        self._held[starts] = self._task.commands(self._wrong(own))[starts]
        return np.where(self.is_nudged()[:, None], self._held, self._task.commands(own))

    def is_nudged(self) -> np.ndarray:
        """[N]: whether the next action will not be the teacher's."""
        task, steps = self._task, self._steps_into_nudge()
        chosen = hashed_uniform(derive_seed(task.key, "nudged"), task.episodes["number"])
        lasts = 1 + self._longest * self._noise("length")
        return (chosen < self._share) & (steps >= 0) & (steps < lasts)

    def _wrong(self, own: np.ndarray) -> np.ndarray:
        task, largest = self._task, self._task.largest_command
        if task.name != "driving":
            return _MOVES[(self._noise("move") * len(_MOVES)).astype(int)]
        nudge = _CAR_NUDGE * (2 * np.column_stack([self._noise("gas"), self._noise("wheel")]) - 1)
        nudge[:, 1] *= _CAR_SPEED / np.maximum(abs(task.episodes["speed"]), _CAR_SPEED)
        return GRID[nearest_actions((task.commands(own) + nudge).clip(-largest, largest))]

    def _steps_into_nudge(self) -> np.ndarray:
        first = (self._noise("start") * (self._every - 2 * self._longest)).astype(int)
        return self._task.episodes["steps"] % self._every - first

    def _noise(self, purpose: str) -> np.ndarray:
        episodes, key = self._task.episodes, derive_seed(self._task.key, purpose)
        return hashed_uniform(key, episodes["number"], episodes["steps"] // self._every)
