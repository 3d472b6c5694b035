"""`passerby collect`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tyro.conf import Positional

from passerby.cli.options import PolicyCommand
from passerby.core.imitation_settings import ROBOTS_NUDGED, ImitationSettings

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
    nudged: float | None = None
    """The share of episodes in which a wrong action now and then pushes the policy off its way.
    Such steps are marked, and not imitated. Default: 0.5 for expert, 1 for planner, else 0."""

    def run(self) -> dict[str, Any]:
        from passerby.apps.collect import collect
        from passerby.core.errors import InputError, require_between
        from passerby.rollout.driving import DrivingTrial
        from passerby.rollout.nudged import Nudged
        from passerby.rollout.route import RouteTrial

        usual = {"expert": ImitationSettings.nudged, "planner": ROBOTS_NUDGED}.get(self.policy, 0)
        require_between("--nudged", share := usual if self.nudged is None else self.nudged, 0, 1)
        make_policy, trial = self.opened("train")
        if isinstance(trial, RouteTrial):
            raise InputError("episodes of task route cannot be stored; `watch` films them")
        sensors = {name: True for name in ("depth", "labels", "laser") if getattr(self, name)}
        if sensors.keys() - {"laser"} and trial.task_name != "camera":
            raise InputError(f"--{next(iter(sensors))} is for task camera; leave it out")
        task: Any
        if isinstance(trial, DrivingTrial):
            policy = make_policy(task := trial.task(_ENVS))
        else:
            task = trial.task(
                _ENVS, level="training" if self.level is None else self.level, **sensors
            )
            policy = trial.stacked(make_policy(task), task)
        policy = Nudged(policy, task, share) if share else policy
        return collect(task, policy, self.policy, self.episodes, self.out)
