"""Scoring a driver in closed loop, with every episode run on to the end of its log."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from passerby.core.errors import require_whole
from passerby.core.imitation_settings import Cone
from passerby.core.progress import progress_bar
from passerby.rollout.evaluate import MAX_EPISODES, USUAL_EPISODES, PolicyMaker, mean_or_none, rates
from passerby.rollout.play import Snapshot, play_out
from passerby.sim.traffic.replay import Drive
from passerby.store.episodes import Episode
from passerby.tasks.driving import DrivingTask
from passerby.tasks.judge import COLLIDED, Outcome
from passerby.tasks.traffic import Logs, Traffic


@dataclass(frozen=True)
class DrivingTrial:
    """Which episodes to play."""

    scene: Traffic
    cone: Cone = field(default_factory=Cone)
    seed: int = 0
    split: str = "test"
    task_name = "driving"

    def task(self, count: int) -> DrivingTask:
        terms: dict[str, Any] = {"cone": self.cone, "split": self.split, "seed": self.seed}
        return DrivingTask(self.scene, count, runs_on=True, repeats=False, **terms)


class Driven(NamedTuple):
    number: int
    score: np.void  # the task's SCORE at the end
    error: float  # metres from the log, likewise
    drive: Drive
    episode: Episode

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.score["outcome"])


def drive(
    make_policy: PolicyMaker, task: DrivingTask, count: int, snapshot: Snapshot
) -> Iterator[Driven]:
    for env, episode in play_out(task, make_policy(task), count, snapshot):
        car, own = task.episodes[env], task.replay.drives[env]
        yield Driven(int(car["number"]), task.scores[env].copy(), car["error"], own, episode)


def evaluate_driver(
    make_policy: PolicyMaker,
    trial: DrivingTrial,
    episodes: int | None,
    envs: int = 100,
    title: str | None = "eval",
) -> dict[str, Any]:
    """By default over 500 episodes of `town`, or every usable ego of the files."""
    usual = USUAL_EPISODES if trial.scene.is_endless else MAX_EPISODES
    require_whole("--episodes", most := usual if episodes is None else episodes, 1, MAX_EPISODES)
    rows = []
    with progress_bar(title) as show:
        for driven in drive(make_policy, trial.task(min(envs, most)), most, lambda _: {}):
            rows.append((driven.score, driven.error))
            show(len(rows) / most, f"{len(rows)} episodes")
    scores, total = np.array([score for score, _ in rows]), len(rows)
    outcomes = scores["outcome"]
    marks = {
        "success": outcomes == Outcome.SUCCESS,
        "collision": COLLIDED[outcomes],
        "timeout": outcomes == Outcome.TIMEOUT,
        "hit_vehicle": outcomes == Outcome.HIT_VEHICLE,
        "hit_person": outcomes == Outcome.HIT_PERSON,
        "off_road": scores["off_road"],
        "goal": scores["reached"],
        "strict_goal": scores["matched"] & ~COLLIDED[outcomes],
    }
    terms = {"task": trial.task_name, "scene": trial.scene.name, "cone": asdict(trial.cone)}
    return {
        **terms,
        "split": trial.split,
        "seed": trial.seed,
        "episodes": total,
        **rates(marks),
        "ade": math.fsum(scores["total_error"] / scores["time_limit"]) / total,
        "fde": math.fsum(error for _, error in rows) / total,
        "time": mean_or_none(scores["arrival"][marks["success"]]),
        **(
            {"skipped": list(logs.skipped), "learned": len(logs.known)}
            if isinstance(logs := trial.scene, Logs)
            else {}
        ),
    }
