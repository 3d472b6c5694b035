"""`passerby patrol`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tyro.conf import Positional

from passerby.cli.options import Command
from passerby.core.people_settings import PatrolSettings
from passerby.core.settings import SceneOptions


@dataclass(frozen=True, kw_only=True)
class Patrol(PatrolSettings, SceneOptions, Command):
    """Score the patrol in the simulator: does it reach the largest group that stands too close?"""

    policy: Positional[Path]
    """An .onnx file from `passerby export`. Its robot needs a laser."""
    scene: str = "gallery"
    """A building: a built-in name, a map, a floor-plan image or a mesh."""
    odometry: str = "drifting"
    """exact, drifting or faulty, or amounts such as `drifting,slips=0.02`."""
    episodes: int = 20
    """How many to play."""
    seed: int = 0
    """Which series of episodes."""
    split: Literal["test", "validation"] = "test"
    """Tune on validation episodes, and keep the test ones for the end."""
    out: Path | None = None
    """A new .mp4 file that shows them, at five times real time."""

    def run(self) -> dict[str, Any]:
        from passerby.apps.patrol import patrol
        from passerby.robot.policy_file import PolicyFile
        from passerby.scenes.catalog import load_scene

        policy = PolicyFile(self.policy)
        scene = load_scene(self.scene, policy.card.wheeled, self, self.split)
        terms = {"odometry": self.odometry, "seed": self.seed, "split": self.split}
        return patrol(policy, scene, self, self.episodes, self.out, **terms)
