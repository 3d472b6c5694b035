"""Where the episodes of task `driving` come from: generated towns, or a stream of scene files."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np

from passerby.core.car import REPLAYED_STEPS
from passerby.core.errors import InputError
from passerby.core.progress import console
from passerby.core.seeding import derive_seed
from passerby.formats.traffic import read_traffic, traffic_files
from passerby.formats.traffic_log import TrafficLog
from passerby.scenes.town.layout import lay_out_town
from passerby.sim.traffic.contact import candidate_egos, drives_clear
from passerby.sim.traffic.replay import Drive
from passerby.sim.traffic.town_log import log_town

TOWN = "town"
EGOS_PER_TOWN = 8

_TURNING, _GIVING_WAY = 4, 2  # of those egos, at least, if the town has so many
_HELD_OUT = 0.1  # of a folder's files for the test, and as many for validation
_FILES_KEPT = 64  # in memory


@dataclass(frozen=True)
class Towns:
    """Endless, and different in each split."""

    name = TOWN
    is_endless = True

    def drives(self, split: str, seed: int, first: int = 0) -> Iterator[Drive]:
        """The episodes of a series, from number `first` on."""
        numbers = count(first // EGOS_PER_TOWN)
        series = (drive for number in numbers for drive in town_drives(split, seed, number))
        return islice(series, first % EGOS_PER_TOWN, None)


@dataclass(frozen=True)
class Logs:
    """Each usable ego of each file, once. Files are read when their turn comes."""

    path: Path
    files: tuple[Path, ...]
    holds_out: bool = True
    """Whether each split has files of its own. Otherwise, or of a single file, all have all."""
    learned: frozenset[int] = frozenset()
    """Fingerprints of scenes that are left out, since the policy has learned from them."""
    skipped: dict[str, str] = field(default_factory=dict, compare=False)
    """Why each file was of no use, among those read so far."""
    known: set[str] = field(default_factory=set, compare=False)
    """The files among those that hold `learned` scenes."""
    is_endless = False

    @property
    def name(self) -> str:
        return self.path.resolve().name

    def files_of(self, split: str) -> list[Path]:
        if not self.holds_out or len(self.files) == 1:
            return list(self.files)
        files = sorted(self.files, key=lambda file: derive_seed(file.name.split(".json")[0]))
        test = math.ceil(_HELD_OUT * len(files))
        validation = test * (len(files) > 2)
        spans = {"test": slice(test), "validation": slice(test, test + validation)}
        return files[spans.get(split, slice(test + validation, None))]

    def drives(self, split: str, seed: int, first: int = 0) -> Iterator[Drive]:
        files = self.files_of(split)
        if split == "train":
            files.sort(key=lambda file: derive_seed(seed, file.name))
        return islice(self._usable(files, split), first, None)

    def _usable(self, files: list[Path], split: str) -> Iterator[Drive]:
        found = False
        for file in files:
            try:
                drives = file_drives(file)
            except InputError as error:
                if not self.path.is_dir():
                    raise
                if file.name not in self.skipped:
                    console.print(f"Skipped: {error}")
                self.skipped[file.name] = str(error)
                continue
            if drives[0].log.fingerprint() in self.learned:
                self.known.add(file.name)
            else:
                found = True
                yield from drives
        if not found and self.known:
            raise InputError(
                f"{self.path} has only scenes that the policy learned from; give others"
            )
        if not found:
            among = f" among its {len(files)} files for split {split}" if self.holds_out else ""
            raise InputError(f"{self.path} has no usable scene{among}; add scenes to the folder")


Traffic = Towns | Logs


def find_traffic(scene: str | Path | None) -> Traffic:
    if scene is None or (isinstance(scene, str) and scene.lower() == TOWN):
        return Towns()
    if not (path := Path(scene)).exists() or not (files := traffic_files(path)):
        raise InputError(
            f"{scene} is not {TOWN}, a Nocturne or GPUDrive scene (.json or .json.gz) or a folder "
            "of those, which task driving needs; check the path. Subfolders are not read"
        )
    return Logs(path, tuple(files))


def require_town(scene: object) -> None:
    if scene is not None and str(scene).lower() != TOWN:
        raise InputError(f"task route has only the scene {TOWN}, not {scene}; leave that out")


def usable_egos(log: TrafficLog) -> list[int]:
    return [ego for ego in candidate_egos(log).tolist() if drives_clear(log, ego)]


def file_drives(file: Path) -> list[Drive]:
    drives = _kept_drives(file, file.stat().st_mtime_ns if file.exists() else 0)
    if isinstance(drives, str):
        raise InputError(drives)
    return drives


@lru_cache(_FILES_KEPT)
def _kept_drives(file: Path, changed: int) -> list[Drive] | str:
    """Or why there are none."""
    try:
        log = read_traffic(file)
    except InputError as error:
        return str(error)
    cause = "no vehicle is valid throughout, ends over 5 m from its start and collides with nothing"
    if len(log.poses) <= REPLAYED_STEPS + 1:
        cause = f"it has {len(log.poses)} steps, and an episode needs {REPLAYED_STEPS + 2}"
    drives = [Drive(log, ego) for ego in usable_egos(log)]
    return drives or f"{file} has no usable ego: {cause}; give another scene"


def town_drives(split: str, seed: int, number: int) -> list[Drive]:
    """Always EGOS_PER_TOWN of them, so that an episode's number says which town it is in."""
    for attempt in count():
        random = np.random.default_rng(derive_seed(TOWN, split, seed, number, attempt))
        log, gives_way = log_town(f"{TOWN} {number}", lay_out_town(random), random)
        egos, chosen = random.permutation(candidate_egos(log)), list[int]()
        wishes: list[tuple[Any, int]] = [
            (turns(log), _TURNING),
            (gives_way[REPLAYED_STEPS:].any(axis=0), _GIVING_WAY),
        ]
        for fits, most in (*wishes, (log.poses["valid"][0], EGOS_PER_TOWN)):
            others = (ego for ego in egos[fits[egos]].tolist() if ego not in chosen)
            clear = (ego for ego in others if drives_clear(log, ego))
            chosen += list(islice(clear, min(most, EGOS_PER_TOWN - len(chosen))))
        if len(chosen) == EGOS_PER_TOWN:
            break
    return [Drive(log, ego) for ego in random.permutation(chosen).tolist()]


def turns(log: TrafficLog) -> np.ndarray:
    """[users]: whether each turns by over 45 degrees while it would be controlled."""
    before, after = log.poses["facing"][[REPLAYED_STEPS, -1]]
    return (after * before.conj()).real < math.cos(math.pi / 4)
