"""Scoring a driver of task `route`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from passerby.core.errors import require_whole
from passerby.core.progress import progress_bar
from passerby.core.route import HARDEST, TIME_STEP
from passerby.rollout.evaluate import MAX_EPISODES, PolicyMaker, mean_or_none, rates
from passerby.rollout.play import Snapshot, play_out
from passerby.sim.traffic.trip import Trip
from passerby.store.episodes import Episode
from passerby.tasks.judge import COLLIDED, Outcome
from passerby.tasks.route import RouteTask
from passerby.tasks.traffic import TOWN


@dataclass(frozen=True)
class RouteTrial:
    """Which episodes to play."""

    level: int = HARDEST
    seed: int = 0
    split: str = "test"
    task_name = "route"

    def task(self, count: int) -> RouteTask:
        return RouteTask(count, level=self.level, split=self.split, seed=self.seed)


class Followed(NamedTuple):
    number: int
    score: np.void  # the task's SCORE at the end
    metres: float  # along the route, likewise
    trip: Trip
    episode: Episode

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.score["outcome"])


def follow_routes(
    make_policy: PolicyMaker, task: RouteTask, count: int, snapshot: Snapshot
) -> Iterator[Followed]:
    for env, episode in play_out(task, make_policy(task), count, snapshot):
        car, score = task.episodes[env], task.scores[env].copy()
        yield Followed(int(car["number"]), score, car["along"], task.trips[env], episode)


def evaluate_routes(
    make_policy: PolicyMaker,
    trial: RouteTrial,
    episodes: int,
    envs: int = 32,
    title: str | None = "eval",
) -> dict[str, Any]:
    require_whole("--episodes", episodes, 1, MAX_EPISODES)
    task, rows = trial.task(min(envs, episodes)), []
    with progress_bar(title) as show:
        for each in follow_routes(make_policy, task, episodes, lambda _: {}):
            rows.append((each.score, each.metres, len(each.episode["action"])))
            show(len(rows) / episodes, f"{len(rows)} episodes")
    scores, metres, steps = map(np.array, zip(*rows, strict=True))
    outcomes, seconds = scores["outcome"], steps * TIME_STEP
    marks = {"success": outcomes == Outcome.SUCCESS, "collision": COLLIDED[outcomes]}
    for outcome in Outcome.TIMEOUT, Outcome.HIT_VEHICLE, Outcome.HIT_PERSON, Outcome.OFF_ROAD:
        marks[outcome.name.lower()] = outcomes == outcome
    terms = {"task": trial.task_name, "scene": TOWN, "level": trial.level, "split": trial.split}
    return {
        **terms,
        "seed": trial.seed,
        "episodes": episodes,
        "time": mean_or_none(seconds[marks["success"]]),
        "speed": math.fsum(metres) / math.fsum(seconds),
        "steering_rate": math.fsum(scores["steered"]) / math.fsum(seconds),
        "out_of_lane": float(scores["strayed"].sum() / steps.sum()),
        **rates(marks),
    }
