"""The latest steps of a batch of environments, in a fixed amount of memory."""

from collections.abc import Mapping, Sequence

import numpy as np


class Replay:
    """A ring of rows, each one moment of every environment. Rows are numbered from the first that
    was ever added, and the oldest are dropped a `segment` at a time."""

    def __init__(self, capacity: int, envs: int, segment: int, start: int = 0) -> None:
        """It holds at most `capacity` steps. `start` numbers the next row, a segment's first."""
        self._envs, self._segment = envs, segment
        self._length = capacity // envs // segment * segment
        self._fields: dict[str, np.ndarray] = {}
        self.start = self.end = start

    def add(self, row: Mapping[str, np.ndarray]) -> None:
        """Each field is [envs, ...]."""
        if self.end - self.start == self._length:
            self.start += self._segment
        for name, values in row.items():
            if name not in self._fields:
                self._fields[name] = np.empty((self._length, *values.shape), values.dtype)
            self._fields[name][self.end % self._length] = values
        self.end += 1

    def rows(self, name: str) -> np.ndarray:
        """[rows, envs, ...], oldest first."""
        return self._fields[name][np.arange(self.start, self.end) % self._length]

    def sample(
        self,
        random: np.random.Generator,
        count: int,
        length: int,
        names: Sequence[str] = (),
        since: int = 0,
    ) -> dict[str, np.ndarray]:
        """[count, length, ...] of these fields, or of all: consecutive steps of one environment
        each, from row `since` on."""
        firsts = random.integers(max(self.start, since), self.end - length + 1, size=(count, 1))
        rows = (firsts + np.arange(length)) % self._length
        envs = random.integers(self._envs, size=(count, 1))
        return {name: self._fields[name][rows, envs] for name in names or self._fields}

    def state(self) -> dict[str, np.ndarray]:
        return {name: self.rows(name) for name in self._fields} | {"start": np.array(self.start)}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        fields = {name: rows for name, rows in state.items() if name != "start"}
        self.start = self.end = int(state["start"])
        for row in zip(*fields.values(), strict=True):
            self.add(dict(zip(fields, row, strict=True)))
