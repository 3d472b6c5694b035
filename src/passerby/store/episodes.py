"""Episodes on disk: memory-mapped `.npy` shards and a JSON manifest.

An episode of T steps takes T + 1 rows in every field of its shard. Row t holds observation t and
the step taken from it, so the step fields of the last row are zero.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from passerby.core.errors import InputError
from passerby.core.files import replacing
from passerby.store.versions import read_document, write_document

Episode = dict[str, np.ndarray]
"""T rows in each of STEP_FIELDS, and T + 1 in every other field."""

STEP_FIELDS = ("action", "reward", "terminated", "truncated")
MANIFEST = "manifest.json"
SHARD_STEPS = 8192  # a writer's aim: about 100 MB of images

_MOST_OPEN_FILES = 128  # each mapping holds one, and macOS allows a process 256


def in_shards(episodes: Iterable[Episode]) -> Iterator[list[Episode]]:
    shard, steps = [], 0
    for episode in episodes:
        shard.append(episode)
        if (steps := steps + len(episode["action"])) >= SHARD_STEPS:
            yield shard
            shard, steps = [], 0
    if shard:
        yield shard


class EpisodeWriter:
    def __init__(self, folder: Path, source: dict[str, Any], keep_shards: int = 0) -> None:
        """Start a store, or go on after its first `keep_shards`. `source` says what made it."""
        self._folder, self.source = folder, source
        self._shards: list[list[int]] = []
        self._fields: list[str] = []
        if keep_shards:
            manifest = read_document(folder / MANIFEST, "episodes")
            self._shards, self._fields = manifest["shards"][:keep_shards], manifest["fields"]

    def add_shard(self, episodes: Sequence[Episode]) -> None:
        """The manifest is written last, so a store that was cut short holds only whole shards."""
        self.write_shard(episodes)
        self.publish()

    def write_shard(self, episodes: Sequence[Episode]) -> None:
        """Readers do not see it before `publish`."""
        if self._shards and set(self._fields) != set(episodes[0]):
            raise InputError(f"{self._folder} holds episodes with other fields; choose another")
        self._fields = list(episodes[0])
        for name, first in episodes[0].items():
            padding = [np.zeros_like(first[:1])] if name in STEP_FIELDS else []
            rows = np.concatenate([part for each in episodes for part in (each[name], *padding)])
            with replacing(_field_path(self._folder, len(self._shards), name)) as partial:
                np.save(partial, rows)
        self._shards.append([len(episode["action"]) for episode in episodes])

    def publish(self) -> None:
        fields = {"source": self.source, "fields": self._fields, "shards": self._shards}
        write_document(self._folder / MANIFEST, "episodes", fields)

    def discard(self, keep_shards: int) -> None:
        """Delete the unpublished shards after the first so many, whole or not."""
        for shard, name in product(range(keep_shards, len(self._shards) + 1), self._fields):
            _field_path(self._folder, shard, name).unlink(missing_ok=True)
        del self._shards[keep_shards:]


class EpisodeStore:
    """Reads a store. Rows are numbered through all its shards."""

    def __init__(self, folder: str | Path) -> None:
        folder = Path(folder)
        manifest = read_document(folder / MANIFEST, "episodes")
        self.source, shards = manifest["source"], manifest["shards"]
        self.lengths = np.concatenate(shards)
        """Steps in each episode."""
        self.episode_starts = np.cumsum([0, *(self.lengths + 1)])
        sizes = [sum(shard) + len(shard) for shard in shards]
        self._shard_starts = np.cumsum([0, *sizes])
        self.rows = int(self._shard_starts[-1])
        self.fields: list[str] = manifest["fields"]

        @lru_cache(_MOST_OPEN_FILES)
        def shard_of(name: str, shard: int) -> np.ndarray:
            return _open(_field_path(folder, shard, name), sizes[shard])

        self._shard_of = shard_of
        for name, shard in product(self.fields, range(len(sizes))):
            shard_of(name, shard)  # so that damage shows now

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: int) -> Episode:
        rows = self.episode_starts[:-1][index] + np.arange(self.lengths[index] + 1)
        return {
            name: self.read(name, rows[:-1] if name in STEP_FIELDS else rows)
            for name in self.fields
        }

    def step_rows(self) -> np.ndarray:
        """All but each episode's last, which has no action."""
        return np.delete(np.arange(self.rows), self.episode_starts[1:] - 1)

    def fingerprint(self) -> str:
        """Of its first episode. Stores only grow, so it stays through that, moves and copies."""
        first = self[0]
        seen = first["image" if "image" in first else "goal"]
        return hashlib.sha256(seen.tobytes() + first["action"].tobytes()).hexdigest()[:16]

    def read(self, name: str, rows: np.ndarray) -> np.ndarray:
        """One field at row numbers of any shape."""
        shards = np.searchsorted(self._shard_starts, rows, side="right") - 1
        first = self._shard_of(name, 0)
        values = np.empty((*rows.shape, *first.shape[1:]), first.dtype)
        for shard in np.unique(shards).tolist():
            here = shards == shard
            values[here] = self._shard_of(name, shard)[rows[here] - self._shard_starts[shard]]
        return values


def _field_path(folder: Path, shard: int, name: str) -> Path:
    return folder / f"shard-{shard:05d}.{name}.npy"


def _open(path: Path, rows: int) -> np.ndarray:
    try:
        array = np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path} is missing or damaged ({error}); collect again") from error
    if len(array) != rows:
        raise InputError(f"{path} has {len(array)} rows, not the manifest's {rows}; collect again")
    return np.asarray(array)
