"""NavDreams' own episode files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from passerby.core.errors import InputError
from passerby.formats.npz import read_npz
from passerby.formats.recording import FEWEST_STEPS, TOO_SHORT, Account, episode_of

_SHAPES = {"scans": (64, 64, 3), "robotstates": (5,), "actions": (3,), "rewards": (), "dones": ()}
_ENDING_REWARD = 20  # a goal earns 100 and a collision costs 25; running out of time does neither


def navdreams_episodes(
    path: Path, actions: str | None, account: Account
) -> Iterator[dict[str, np.ndarray]]:
    """`actions` says whether a row's action came `before` its frame or `after`; None finds out."""
    rows = _read(path)
    images, goal, velocity = rows["scans"], rows["robotstates"][:, :2], rows["robotstates"][:, 2:]
    actions = actions or _find_order(path, rows["actions"], velocity, rows["dones"] != 0)
    account.images = len(images)
    account.notes.append(f"each row's action was taken {actions} its frame")
    for span in np.split(np.arange(len(images)), np.flatnonzero(rows["dones"]) + 1):
        if len(span) <= FEWEST_STEPS:
            account.dropped[TOO_SHORT] += len(span)
        elif not all(np.isfinite(values[span]).all() for values in rows.values()):
            account.dropped["in an episode with numbers that are not finite"] += len(span)
        else:
            steps = span[1:] if actions == "before" else span[:-1]
            reward = rows["rewards"][steps]
            ended = bool(rows["dones"][span[-1]] and abs(reward[-1]) > _ENDING_REWARD)
            frames = images[span].clip(0, 255).astype(np.uint8)  # those made of bags are floats
            yield episode_of(
                frames, goal[span], velocity[span], rows["actions"][steps], reward, ended
            )


def _read(path: Path) -> dict[str, np.ndarray]:
    rows = read_npz(path, _SHAPES)
    for name, shape in _SHAPES.items():
        if name not in rows:
            raise InputError(f"{path} has no {name}; a NavDreams file has {', '.join(_SHAPES)}")
        expected = (*rows["scans"].shape[:1], *shape)
        if rows[name].shape != expected or rows[name].dtype.kind not in "biuf":
            raise InputError(
                f"{path}: {name} is {rows[name].shape} of {rows[name].dtype}, not {expected} "
                "numbers; give a file of NavDreams' camera episodes"
            )
    if rows["scans"].dtype.kind == "f" and np.nanmax(rows["scans"], initial=0) <= 1:
        rows["scans"] = (rows["scans"] * 255).round()
    return rows


def _find_order(path: Path, action: np.ndarray, velocity: np.ndarray, dones: np.ndarray) -> str:
    """A velocity is most like the action that led to it."""
    within = ~dones[:-1]
    errors = {
        "before": np.nansum(abs(action[1:] - velocity[1:])[within]),
        "after": np.nansum(abs(action[:-1] - velocity[1:])[within]),
    }
    best, other = sorted(errors, key=errors.__getitem__)
    if errors[best] < 0.8 * errors[other] or (action[1:] == action[:-1])[within].all():
        return best
    raise InputError(
        f"{path} does not show whether a row's action led to its frame or followed it; give "
        "--actions before for NavDreams' simulated episodes, or --actions after for those of bags"
    )
