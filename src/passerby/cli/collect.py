"""`passerby collect`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tyro.conf import Positional

from passerby.cli.options import PolicyCommand
from passerby.core.imitation_settings import ImitationSettings

_ENVS = 32


@dataclass(frozen=True, kw_only=True)
class Collect(PolicyCommand):
    """Record a policy's training episodes."""

    policy: Positional[str] = "explorer"
    """A run folder, or a baseline: straight, planner, explorer, orca, expert or coast."""
    out: Path
    """A new folder for the episodes."""
    level: int | None = None
    """Difficulty. Default: every level up to the test level, in turn."""
    episodes: int = 100
    """How many to record; a step takes 13 kB."""
    depth: bool = False
    """Record depth images too."""
    labels: bool = False
    """Record label images too."""
    laser: bool = False
    """Record laser scans too."""
    nudged: float = ImitationSettings.nudged
    """For expert: the share of episodes in which a wrong action now and then pushes the car off its
    way. Learners need those to see what actions do; they are marked, and not imitated."""

    def run(self) -> dict[str, Any]:
        from passerby.apps.collect import collect
        from passerby.core.errors import InputError, require_between
        from passerby.rollout.driving import DrivingTrial
        from passerby.rollout.expert import Expert

        make_policy, trial = self.opened("train")
        require_between("--nudged", self.nudged, 0, 1)
        if "nudged" in self.typed and self.policy != "expert":
            raise InputError("--nudged is for expert; leave it out")
        if isinstance(trial, DrivingTrial):
            cars = trial.task(_ENVS)
            driver = Expert(cars, self.nudged) if self.policy == "expert" else make_policy(cars)
            return collect(cars, driver, self.policy, self.episodes, self.out)
        sensors = {name: True for name in ("depth", "labels", "laser") if getattr(self, name)}
        if sensors.keys() - {"laser"} and trial.task_name != "camera":
            raise InputError(f"--{next(iter(sensors))} is for task camera; leave it out")
        task = trial.task(_ENVS, level="training" if self.level is None else self.level, **sensors)
        return collect(
            task, trial.stacked(make_policy(task), task), self.policy, self.episodes, self.out
        )
