"""`passerby collect`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tyro.conf import Positional

from passerby.cli.options import PolicyCommand

_ENVS = 32


@dataclass(frozen=True, kw_only=True)
class Collect(PolicyCommand):
    """Record a policy's training episodes."""

    policy: Positional[str] = "explorer"
    """A run folder, or a baseline: straight, planner, explorer or orca."""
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

    def run(self) -> dict[str, Any]:
        from passerby.apps.collect import collect
        from passerby.core.errors import InputError

        make_policy, trial = self.opened("train")
        sensors = {name: True for name in ("depth", "labels", "laser") if getattr(self, name)}
        if sensors.keys() - {"laser"} and trial.task_name != "camera":
            raise InputError(f"--{next(iter(sensors))} is for task camera; leave it out")
        task = trial.task(_ENVS, level="training" if self.level is None else self.level, **sensors)
        return collect(
            task, trial.stacked(make_policy(task), task), self.policy, self.episodes, self.out
        )
