"""What every task shares: a batch of numbered episodes that are reset and stepped by mask."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from passerby.core.errors import InputError, require_choice, require_whole
from passerby.core.seeding import SPLITS, derive_seed
from passerby.core.settings import MAX_SEED
from passerby.sim.step import RESET, STEP, WAIT
from passerby.tasks.judge import TERMINAL, TIMED_OUT

Observation = dict[str, np.ndarray]


class Feedback(NamedTuple):
    """[N] each, about the last step."""

    reward: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray

    @property
    def ended(self) -> np.ndarray:
        return self.terminated | self.truncated


class BatchedTask(ABC):
    """Nothing resets by itself, so a final observation is never lost. `reset` and `step` overwrite
    the observation's arrays in place, or without `reuse_arrays` make new ones."""

    name: str
    time_step: float
    largest_command: np.ndarray
    scores: np.ndarray
    """[N] records with the last step's `reward`, the `outcome` and the `time_limit`."""

    def __init__(self, count: int, split: str, reuse_arrays: bool) -> None:
        require_choice("split", split, SPLITS)
        self.count, self.split, self.reuse_arrays = count, split, reuse_arrays

    @property
    @abstractmethod
    def episodes(self) -> np.ndarray:
        """[N] records with each episode's `number` and its `steps` so far."""

    @property
    @abstractmethod
    def observation(self) -> Observation: ...

    @property
    def host_observation(self) -> Observation:
        """The same as NumPy arrays, which on a GPU are copies."""
        return self.observation

    @abstractmethod
    def commands(self, actions: ArrayLike) -> np.ndarray:
        """Checked float32 commands, from actions in any of the task's forms."""

    @abstractmethod
    def _obey(self, orders: np.ndarray, commands: np.ndarray) -> None:
        """Reset, step and sense, and update `scores`."""

    def restart(self, seed: int) -> None:
        """Go back to episode 0 of `seed` at the next reset."""
        require_whole("seed", seed, 0, MAX_SEED)
        self.seed, self.key, self.next_episode = int(seed), derive_seed(self.split, int(seed)), 0

    def startable(self, wanted: int) -> int:
        """How many of so many more episodes there are."""
        return wanted

    def reset(self, where: np.ndarray | None = None) -> Observation:
        """Start the next episodes, in every environment or where the mask is true."""
        orders = np.where(np.ones(self.count, bool) if where is None else where, RESET, WAIT)
        self.carry_out(orders, np.zeros((self.count, len(self.largest_command)), np.float32))
        return self.observation

    def step(self, actions: ArrayLike, where: np.ndarray | None = None) -> Feedback:
        """Act in every environment, or where the mask is true. See `commands` for the actions."""
        orders = np.where(np.ones(self.count, bool) if where is None else where, STEP, WAIT)
        return self.carry_out(orders, self.commands(actions))

    def carry_out(self, orders: np.ndarray, commands: np.ndarray) -> Feedback:
        """Let each environment WAIT, STEP or RESET, given checked `commands`."""
        if orders.shape != (self.count,):
            raise InputError(f"expected a mask of {self.count} environments, not {orders.shape}")
        stepping = orders == STEP
        if not self.scores["time_limit"][stepping].all():
            raise InputError("an environment must be reset before its first step")
        self._obey(orders, commands)
        outcome = self.scores["outcome"] * stepping
        return Feedback(self.scores["reward"] * stepping, TERMINAL[outcome], TIMED_OUT[outcome])


def checked_commands(actions: np.ndarray, largest: np.ndarray, meaning: str) -> np.ndarray:
    if not (fits := (abs(actions) <= largest * (1 + 1e-6)).all(axis=1)).all():
        raise InputError(
            f"action {actions[~fits][0].tolist()} must be finite and within plus or minus "
            f"{largest.astype(float).round(6).tolist()} ({meaning})"
        )
    return actions.astype(np.float32)


def plain_fields(tables: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Writable views of every field of these records, with points as (x, y)."""
    fields = {}
    for table, rows in tables.items():
        for name in rows.dtype.names or ():
            column = rows[name]
            is_point = column.dtype == complex
            fields[f"{table}.{name}"] = column[..., None].view(float) if is_point else column
    return fields
