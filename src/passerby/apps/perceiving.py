"""Running each perception network, with its scores, its speed and a plot."""

import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Protocol

import numpy as np
from PIL import Image

from passerby.core.footage import Clip, Traversals
from passerby.estimation import scores
from passerby.estimation.scores import Lookups
from passerby.estimation.trajectories import drifts, path_errors
from passerby.perception.odometry import OdometryNetwork
from passerby.perception.segmenter import Segmenter
from passerby.studies import perception_plots as plots

_SHOWN = 6


class Describer(Protocol):
    size: tuple[int, int]

    def describe(self, images: np.ndarray) -> np.ndarray: ...


class Verdict(NamedTuple):
    scores: dict[str, Any]
    plot: Callable[[], bytes]


class _Stopwatch:
    """Of the network alone."""

    def __init__(self) -> None:
        self.frames, self._seconds = 0, 0.0

    def timed(self, run: Callable[[Any], np.ndarray], given: Any) -> np.ndarray:
        began = time.perf_counter()
        result = run(given)
        self.frames, self._seconds = (
            self.frames + len(result),
            self._seconds + time.perf_counter() - began,
        )
        return result

    @property
    def speed(self) -> dict[str, float]:
        return {"frames_per_second": self.frames / self._seconds}


def judge_places(describer: Describer, sets: Iterable[Traversals]) -> tuple[Verdict, Lookups]:
    """Each query is looked up in its own set. The plot's examples are of the last."""
    watch, parts = _Stopwatch(), []
    for both in sets:
        queries, references = (
            watch.timed(describer.describe, each) for each in (both.queries, both.references)
        )
        parts.append(scores.look_up(queries, references, both.matches))
    found = parts[0] if len(parts) == 1 else Lookups(*map(np.concatenate, zip(*parts, strict=True)))
    result: dict[str, Any] = {
        "queries": len(found.best),
        "references": (watch.frames - len(found.best)) // len(parts),
    }
    result |= {} if found.is_right is None else scores.place_scores(found)
    return Verdict(result | watch.speed, lambda: plots.plot_places(found, both, parts[-1])), found


def judge_labels(
    network: Segmenter,
    pictures: Iterable[tuple[np.ndarray, np.ndarray | None]],
    names: list[str],
    keep: Callable[[np.ndarray], None] = lambda labels: None,
) -> Verdict:
    """Pictures of any size, each with its mask or without. Labels are made, scored and given to
    `keep` at the mask's size, or else the picture's."""
    watch, counts, shown = _Stopwatch(), np.zeros((network.classes,) * 2, int), []
    for picture, mask in pictures:
        small = np.asarray(Image.fromarray(picture).resize(network.size, Image.Resampling.BILINEAR))
        (labels,) = watch.timed(network.label, small[None])
        size = (picture if mask is None else mask).shape[1::-1]
        keep(whole := np.asarray(Image.fromarray(labels).resize(size, Image.Resampling.NEAREST)))
        if mask is not None:
            counts += scores.confusion(whole, mask, network.classes)
        if watch.frames.bit_count() == 1:  # the first, second, fourth: however many there are
            shown.append((small, mask, labels))
    result: dict[str, Any] = {"frames": watch.frames}
    if counts.any():
        result |= scores.segment_scores(counts)
        result["iou"] = dict(zip(names, result["iou"], strict=True))
    return Verdict(
        result | watch.speed, lambda: plots.plot_labels(shown[-_SHOWN:], names, result.get("iou"))
    )


def judge_clips(network: OdometryNetwork, clips: Iterable[Clip]) -> tuple[Verdict, np.ndarray]:
    """Each path starts at its true pose, and is not aligned further. The plot and the poses are of
    the last clip. Errors are means over the clips, and the drift over all their stretches."""
    watch, errors, stretches = _Stopwatch(), [], []
    for clip in clips:
        poses = watch.timed(network.follow, clip)
        if clip.poses is not None:
            poses = clip.poses[0] @ poses
            errors.append(path_errors(poses, clip.poses))
            stretches += drifts(poses, clip.poses).tolist()
    result: dict[str, Any] = {"frames": watch.frames}
    if errors:
        names = "ape", "rpe", "rpe_rotation", "length"
        result |= {"clips": len(errors), "drift": float(np.mean(stretches)) if stretches else None}
        result |= {name: float(np.mean([each[name] or 0 for each in errors])) for name in names}
    return Verdict(result | watch.speed, lambda: plots.plot_path(poses, clip.poses)), poses
