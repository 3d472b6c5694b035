"""`passerby bench`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from passerby.cli.options import SceneCommand

Part = Literal["scenes", "crowd", "driving", "growth", "training", "start"]


@dataclass(frozen=True, kw_only=True)
class Bench(SceneCommand):
    """Measure the speed of the simulator and of training, beside whichever peers are installed."""

    parts: tuple[Part, ...] = ("scenes", "crowd", "driving", "growth", "training", "start")
    """What to measure. The options for a scene, --level and --device are for `scenes`."""
    scene: str | None = None
    """Scenes to time, separated by commas. Default: every furnished built-in one."""
    traffic: str | None = None
    """For `driving`: a traffic log or a folder of those. Default: town."""
    level: int | None = None
    """Difficulty. Default: each scene's test level."""
    envs: int = 256
    """Environments stepped together."""
    device: Literal["cpu", "cuda"] = "cpu"
    """Where they are stepped."""
    seconds: float = 30.0
    """How long to measure each part."""
    world_model: str | None = None
    """A `wm-ppo` run for `training`, whose learners are then also scored."""
    seed: int = 0
    """For `training`."""
    out: Path | None = None
    """A new .json file. A plot is written beside it, as .png."""

    def run(self) -> dict[str, Any]:
        from passerby.apps.bench import bench

        options = asdict(self.scene_options()) | {"robot": self.robot, "device": self.device}
        options |= {"envs": self.envs, "level": "test" if self.level is None else self.level}
        return bench(
            self.parts,
            self.scene,
            self.traffic,
            self.seconds,
            self.world_model,
            self.seed,
            self.out,
            **options,
        )
