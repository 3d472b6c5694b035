"""DITTO's episode files, whose actions are taken to be those of task driving's grid.

A row has a frame and the action taken at it. `vecobs` may be a pickle, and is never read.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from passerby.core.car import GRID, NO_ACTION, nearest_actions
from passerby.core.errors import InputError
from passerby.core.files import replacing
from passerby.core.imitation_settings import SIZES, Cone
from passerby.formats.npz import names_in, read_npz, shape_in
from passerby.formats.recording import FEWEST_STEPS, TOO_SHORT, Account, episode_of

Episode = dict[str, np.ndarray]

_PER_ROW = "actions", "rewards", "terminals", "resets"
_OURS = {"goal": (5,), "velocity": (1,), "cone_range": (), "bare": ()}
_KEPT = {"size": (2,), "view": (4, 24), "room": (4, 24), "nudged": (), "scene": ()}
"""Further keys, so that our own episodes come back whole."""


def is_ditto_file(path: Path) -> bool:
    return path.suffix.lower() == ".npz" and "images" in names_in(path)


def cone_of(path: Path) -> Cone:
    """Without unpacking its images, which are checked when they are read."""
    rows, size = read_npz(path, _OURS), (*shape_in(path, "images"), 0, 0)[1]
    if rows.keys() != _OURS.keys() or not all(each.size for each in rows.values()):
        return Cone("bare", size)
    metres = _checked(path, "cone_range", rows["cone_range"], rows["cone_range"].shape).flat[0]
    return Cone("bare" if rows["bare"].any() else "image", size, float(metres))


def ditto_episodes(path: Path, account: Account) -> Iterator[Episode]:
    rows = _read(path)
    images, account.images = rows["images"], len(rows["images"])
    if "goal" not in rows:
        account.notes.append("it has no goals and no speeds, so its policies get none")
        rows |= {name: np.zeros((len(images), *shape)) for name, shape in _OURS.items()}
    starts = (rows["resets"][1:] != 0) | (rows["terminals"][:-1] != 0)
    for span in np.split(np.arange(len(images)), np.flatnonzero(starts) + 1):
        if len(span) <= FEWEST_STEPS:
            account.dropped[TOO_SHORT] += len(span)
            continue
        frames = images[span, ..., :3].repeat(3 if images.shape[-1] == 1 else 1, axis=-1)
        steps = GRID[rows["actions"][span[:-1]].astype(int)], rows["rewards"][span[:-1]]
        ended = bool(rows["terminals"][span[-1]])
        episode = episode_of(frames, rows["goal"][span], rows["velocity"][span], *steps, ended)
        yield episode | {name: rows[name][span] for name in _KEPT if name in rows}


def write_ditto(path: Path, episodes: Iterable[Episode], cone: Cone) -> None:
    """An episode's last frame has a row too, with no action."""
    parts = []
    for episode in episodes:
        rows = np.arange(len(episode["image"]))
        part = {
            "images": episode["image"],
            "actions": np.append(nearest_actions(episode["action"]), NO_ACTION),
            "rewards": np.append(episode["reward"], np.float32(0)),
            "terminals": (rows == rows[-1]) & episode["terminated"][-1],
            "resets": rows == 0,
        }
        own = episode | {"cone_range": np.full(len(rows), cone.range)}
        own["bare"] = np.full(len(rows), cone.form == "bare")
        parts.append(part | {name: own[name] for name in _OURS | _KEPT if name in own})
    arrays = {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, **arrays)  # type: ignore[arg-type]


def _read(path: Path) -> dict[str, np.ndarray]:
    rows = read_npz(path, ["images", *_PER_ROW, *_OURS, *_KEPT])
    images = rows.pop("images")
    images = images[..., None] if images.ndim == 3 else images
    shapes = [(size, size, channels) for size in SIZES for channels in (1, 3, 4)]
    if images.shape[1:] not in shapes or images.dtype != np.uint8 or not len(images):
        raise InputError(
            f"{path}: images is {images.shape} of {images.dtype}; give T x 64 x 64 x C uint8, with "
            "1, 3 or 4 channels, or the same at 128 or 256"
        )
    rows.setdefault("rewards", np.zeros(len(images)))
    if not _OURS.keys() <= rows.keys():  # another program's keys may mean anything
        rows = {name: rows[name] for name in _PER_ROW if name in rows}
    for name, shape in (dict.fromkeys(_PER_ROW, ()) | _OURS | _KEPT).items():
        if name in _PER_ROW and name not in rows:
            raise InputError(f"{path} has no {name}; DITTO's have images, {', '.join(_PER_ROW)}")
        if name in rows:
            rows[name] = _checked(path, name, rows[name], (len(images), *shape))
    if not np.isin(rows["actions"], np.arange(len(GRID))).all():
        raise InputError(f"{path} has actions other than 0 to {len(GRID) - 1}; give the grid's")
    return rows | {"images": images}


def _checked(path: Path, name: str, values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    fits = values.shape in (shape, (*shape, 1)) and values.dtype.kind in "biuf"
    if not (fits and np.isfinite(values).all()):
        raise InputError(
            f"{path}: {name} is {values.shape} of {values.dtype}, not {shape} finite numbers; "
            "give one for each image, with an action as its number"
        )
    return values.reshape(shape)
