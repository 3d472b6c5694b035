"""A robot's trials and a car's, where either will do."""

from typing import Any

from passerby.core.settings import RunConfig
from passerby.rollout.driving import DrivingTrial, evaluate_driver
from passerby.rollout.evaluate import USUAL_EPISODES, PolicyMaker, Trial, evaluate
from passerby.rollout.expert import Expert
from passerby.rollout.orca import Orca
from passerby.rollout.planner import Planner
from passerby.rollout.policy import Policy
from passerby.rollout.route import RouteTrial, evaluate_routes
from passerby.scenes.scene import Scene
from passerby.tasks.base import BatchedTask
from passerby.tasks.driving import DrivingTask
from passerby.tasks.task import Task
from passerby.tasks.traffic import Traffic

AnyScene = Scene | Traffic
AnyTrial = Trial | DrivingTrial | RouteTrial

TEACHERS = {"camera": "planner", "lidar": "planner", "crowd": "orca", "driving": "expert"}
TEACHERS["route"] = "planner"
"""By task, the baseline that sees the true state."""


def trial_of(config: RunConfig, scene: AnyScene, split: str = "test", seed: int = 0) -> AnyTrial:
    """On the terms that the run was trained on."""
    if isinstance(scene, Scene):
        return Trial.of_run(config, scene, split=split, seed=seed)
    if config.task == "route":
        return RouteTrial(seed=seed, split=split)
    return DrivingTrial(scene, config.cone, seed, split)


def teacher_for(task: BatchedTask) -> Policy:
    if isinstance(task, DrivingTask):
        return Expert(task)
    assert isinstance(task, Task)
    return Orca(task) if TEACHERS[task.name] == "orca" else Planner(task)


def score(
    make_policy: PolicyMaker, trial: AnyTrial, episodes: int | None, quietly: bool = False
) -> dict[str, Any]:
    """The summary of an evaluation; `quietly` shows no progress and skips the social metrics."""
    title = None if quietly else "eval"
    if isinstance(trial, DrivingTrial):
        return evaluate_driver(make_policy, trial, episodes, title=title)
    count = USUAL_EPISODES if episodes is None else episodes
    if isinstance(trial, RouteTrial):
        return evaluate_routes(make_policy, trial, count, title=title)
    return evaluate(make_policy, trial, count, title=title, social=not quietly).summary
