"""Covy's experiments on seeing people (its Figs. 6, 7 and 9 and Tables 2 and 3), on the simulator's
own detections."""

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import psutil
from PIL import Image

from passerby.core.errors import InputError
from passerby.core.people_settings import TOO_CLOSE, ModelChoice
from passerby.core.progress import progress_bar
from passerby.core.seeding import derive_seed
from passerby.estimation.locating import locate
from passerby.estimation.watching import FRAMES, Watcher
from passerby.perception.locator import load_locator
from passerby.scenes.catalog import load_scene
from passerby.sim.sensors.detections import Glimpse, PeopleCamera
from passerby.tasks.camera import CameraTask

RANGES = {"within 6 m": (1.5, 6.0), "6 to 16 m": (6.0, 16.0)}
DISTANCES, SIDEWAYS = range(2, 21), (-0.8, 0.0, 0.8)  # metres


class Equipment(NamedTuple):
    has_depth: bool
    knows_height: bool


SENSES = {
    "RGB-D": Equipment(True, True),
    "RGB": Equipment(False, True),
    "RGB, height unknown": Equipment(False, False),
}


class Bench:
    """Covy on open ground, with people of 1.52 to 1.92 m who stand and face any way. Its camera's
    pitch is off by half a degree or so, as any real one's is."""

    def __init__(self, seed: int) -> None:
        self._task = CameraTask(load_scene("square", "covy"), 1, people=2, split="test", seed=seed)
        self.camera, self.locator = PeopleCamera(self._task.simulator), load_locator().locate
        self.random = np.random.default_rng(derive_seed("test", "seeing", seed))

    def glimpse(self, places: np.ndarray) -> Glimpse:
        self._task.reset()
        world = self._task.simulator.world
        world.robots["position"], world.robots["yaw"] = -self.camera.mount.position, 0
        world.episodes["person_count"], world.people["position"][0, : len(places)] = (
            len(places),
            places,
        )
        world.people["yaw"] = self.random.uniform(0, math.tau, 2)
        return self.camera.glimpse(0)

    def watch(self, places: np.ndarray, frames: int) -> dict[str, tuple[np.ndarray, bool]]:
        """For each kind of camera: where it finds people after so many frames, and if in breach."""
        glimpse, found = self.glimpse(places), {}
        view = self.camera.view._replace(pitch=self.random.normal(0, math.radians(0.5)))
        shots = [
            (glimpse.detected(self.random)[0], glimpse.measured_depth(self.random))
            for _ in range(frames)
        ]
        for name, senses in SENSES.items():
            own = view if senses.knows_height else view._replace(height=None)
            watcher = Watcher(self.locator)
            for seen, depth in shots:
                watcher.take(own, seen, depth if senses.has_depth else None)
            crowd = watcher.everyone(own)
            found[name] = crowd.positions, bool(crowd.groups)
        return found

    def pair(self, nearest: float, farthest: float) -> np.ndarray:
        """0.5 to 2.5 m apart in any direction, both within that range and the field of view."""
        uniform, edge = self.random.uniform, 0.9 * math.atan(0.5 / self.camera.view.lens.focal_x)
        half = uniform(0.5, 2.5) / 2
        while True:
            middle = uniform(nearest, farthest) * np.exp(1j * uniform(-edge, edge))
            places = middle + half * np.exp(1j * uniform(0, math.tau)) * np.array([1, -1])
            if (
                (abs(np.angle(places)) < edge).all()
                and nearest <= abs(places).min()
                and abs(places).max() <= farthest
            ):
                return places


def positions(bench: Bench, repeats: int) -> dict[str, np.ndarray]:
    """[distances, sideways, repeats] estimates from one picture each; NaN where it was missed."""
    found = {
        name: np.full((len(DISTANCES), len(SIDEWAYS), repeats), np.nan, complex) for name in SENSES
    }
    with progress_bar("positions") as show:
        for at in np.ndindex(len(DISTANCES), len(SIDEWAYS), repeats):
            place = complex(DISTANCES[at[0]], SIDEWAYS[at[1]])
            for name, (seen, _) in bench.watch(np.array([place]), 1).items():
                found[name][at] = seen[0] if len(seen) else np.nan
            show(at[0] / len(DISTANCES), "")
    return found


def breaches(bench: Bench, pairs: int) -> dict[str, dict[str, dict[str, float]]]:
    """By range and camera. A pair of whom one hides the other counts too."""
    results: dict[str, dict[str, dict[str, float]]] = {}
    for title, limits in RANGES.items():
        counts = {name: np.zeros((2, 2, 2), int) for name in SENSES}  # both seen, true, flagged
        with progress_bar(title) as show:
            for done in range(pairs):
                places = bench.pair(*limits)
                is_breach = abs(places[0] - places[1]) < TOO_CLOSE
                for name, (seen, flagged) in bench.watch(places, FRAMES).items():
                    counts[name][int(len(seen) > 1), int(is_breach), int(flagged)] += 1
                show((done + 1) / pairs, "")
        results[title] = {name: _rates(table) for name, table in counts.items()}
    return results


def _rates(table: np.ndarray) -> dict[str, float]:
    cleared, false_alarms, missed, caught = table.sum(0).ravel().tolist()
    return {
        "one_hidden": float(table[0].sum() / table.sum()),
        "accuracy_if_both_seen": float(table[1].trace() / max(table[1].sum(), 1)),
        "accuracy": (cleared + caught) / (cleared + false_alarms + missed + caught),
        "precision": caught / max(caught + false_alarms, 1),
        "recall": caught / max(caught + missed, 1),
        **{"cleared": cleared, "false_alarms": false_alarms, "missed": missed, "caught": caught},
    }


def stages(bench: Bench) -> dict[str, dict[str, float]]:
    """Milliseconds for a picture of two people, and the process's megabytes once the stage has run.
    The pretrained networks are left out where they cannot be loaded."""
    glimpse, view = bench.glimpse(np.array([3 + 0.6j, 4 - 0.6j])), bench.camera.view
    seen, depth, watcher = glimpse.seen, glimpse.depth, Watcher(bench.locator)
    boxes_alone = seen._replace(joints=np.full_like(seen.joints, np.nan))
    found = {
        "depth": _timed(lambda: locate(view, boxes_alone, depth, bench.locator)),
        "locator": _timed(lambda: locate(view, seen, None, bench.locator)),
        "those two, tracks and breaches": _timed(lambda: watcher.update(view, seen, depth)),
    }
    from passerby.perception.finder import Finder

    try:
        finder, picture = Finder(ModelChoice()), Image.fromarray(glimpse.image)
    except InputError:
        return found
    joints: Any = finder.joints
    found["joints"] = _timed(lambda: joints(picture, seen.boxes))
    return found | {"detector": _timed(lambda: finder.detector(picture), 3)}


def _timed(work: Callable[[], object], repeats: int = 30) -> dict[str, float]:
    seconds = []
    for _ in range(repeats + 1):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    megabytes = psutil.Process().memory_info().rss / 1e6
    return {"milliseconds": 1e3 * float(np.median(seconds[1:])), "megabytes": megabytes}
