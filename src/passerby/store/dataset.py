"""The episodes that a model learns from: the first so many of each of several stores."""

import math
from collections.abc import Sequence

import numpy as np

from passerby.store.episodes import EpisodeStore

_HELD_OUT = 0.1


def training_count(episodes: int) -> int:
    """How many of a user's store are learned from. The last tenth is held out, if any remain."""
    return max(episodes - math.ceil(_HELD_OUT * episodes), 1)


class Dataset:
    """Rows are numbered through all its parts."""

    def __init__(self, parts: Sequence[tuple[EpisodeStore, int]]) -> None:
        self._stores = [store for store, _ in parts]
        sizes = [store.lengths[:count] + 1 for store, count in parts]
        self.episode_starts = np.cumsum([0, *np.concatenate(sizes)])
        """Each episode's first row, and then the number of rows."""
        self._part_starts = np.cumsum([0, *map(np.sum, sizes)])
        self.rows = int(self._part_starts[-1])
        self.fields = {name for store in self._stores for name in store.fields}

    def read(self, name: str, rows: np.ndarray) -> np.ndarray:
        """One field at rows of any shape. Where a store lacks it, it is NaN, or 0 if whole."""
        if len(self._stores) == 1:
            return self._stores[0].read(name, rows)
        parts = np.searchsorted(self._part_starts, rows, side="right") - 1
        found = {
            part: store.read(name, rows[parts == part] - self._part_starts[part])
            for part, store in enumerate(self._stores)
            if name in store.fields
        }
        some = next(iter(found.values()))
        absent = np.nan if some.dtype.kind == "f" else 0
        values = np.full((*rows.shape, *some.shape[1:]), absent, some.dtype)
        for part, own in found.items():
            values[parts == part] = own
        return values

    def sample_windows(
        self, random: np.random.Generator, count: int, length: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """[count, length] consecutive rows of one episode each, and which of them are valid.

        A window is moved to lie inside its episode; if the episode is shorter, its last row is
        repeated and marked invalid.
        """
        middles = random.integers(self.rows, size=count)
        episodes = np.searchsorted(self.episode_starts, middles, side="right") - 1
        start, end = self.episode_starts[episodes], self.episode_starts[episodes + 1]
        rows = np.maximum(np.minimum(middles - length // 2, end - length), start)[:, None]
        rows = rows + np.arange(length)
        return np.minimum(rows, end[:, None] - 1), rows < end[:, None]
