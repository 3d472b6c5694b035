"""What a user asks of `train`, and the config that it comes to for a new or a resumed run."""

import math
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

import numpy as np

from passerby.apps.runs import read_config
from passerby.core.errors import InputError
from passerby.core.settings import Budget, PPOSettings, RunConfig, WorldModelSettings
from passerby.formats.ros_map import read_map
from passerby.scenes.catalog import BUILT_IN, find_map
from passerby.scenes.scene import Scene
from passerby.store.checkpoint import load_checkpoint
from passerby.store.run import Run

DEFAULT_BUDGET = Budget(minutes=10)


@dataclass(frozen=True)
class Request:
    """What is None takes its default in a new run, and stays as it was in a resumed one."""

    method: str
    scene: str | None = None
    robot: str | None = None
    budget: Budget | None = None
    seed: int | None = None
    world_model: WorldModelSettings = field(default_factory=WorldModelSettings)
    ppo: PPOSettings = field(default_factory=PPOSettings)

    def new_config(self, scene: Scene) -> RunConfig:
        return RunConfig(
            method=self.method,
            scene=scene.name,
            robot=scene.robot,
            budget=self.budget or DEFAULT_BUDGET,
            seed=self.seed or 0,
            world_model=self.world_model,
            ppo=self.ppo,
        )

    def resumed_config(self, run: Run) -> RunConfig:
        """The run's own config. Only its budget may change; any other difference is refused."""
        config = read_config(run)
        asked = {
            "method": (self.method, config.method),
            "--robot": (self.robot, config.robot.name),
            "--seed": (self.seed, config.seed),
        }
        for group in ("world_model", "ppo"):
            for setting in fields(getattr(self, group)):
                new, old = (getattr(getattr(each, group), setting.name) for each in (self, config))
                option = f"--{group}.{setting.name}".replace("_", "-")
                asked[option] = (None if new == setting.default else new, old)
        if self.scene is not None and not _is_own_scene(self.scene, run, config):
            asked["--scene"] = (f"this {self.scene}", config.scene)
        for option, (new, old) in asked.items():
            if new is not None and new != old:
                raise InputError(
                    f"{run.folder} was started with {option} {old}, not {new}; "
                    "resume it as it was, or start a new run"
                )
        if self.budget is None or self.budget == config.budget:
            return config
        _require_unspent(self.budget, run)
        return replace(config, budget=self.budget)


def _require_unspent(budget: Budget, run: Run) -> None:
    if not run.has_checkpoint():
        return
    position = load_checkpoint(run.checkpoint).note["position"]
    steps, minutes = position["steps"], position["seconds"] / 60
    if steps >= (budget.steps or math.inf) or minutes >= (budget.minutes or math.inf):
        raise InputError(
            f"{run.folder} has already had {steps:,} steps in {minutes:.2f} minutes; "
            "--minutes and --steps are the whole run's budget, so give a larger one"
        )


def _is_own_scene(scene: str, run: Run, config: RunConfig) -> bool:
    if scene in BUILT_IN or config.scene in BUILT_IN:
        return scene == config.scene
    given, own = read_map(find_map(Path(scene))), read_map(run.map)
    return given.resolution == own.resolution and np.array_equal(given.cells, own.cells)
