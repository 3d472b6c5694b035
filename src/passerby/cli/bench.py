"""`passerby bench`."""

from dataclasses import dataclass
from typing import Any

from passerby.cli.options import Command


@dataclass(frozen=True, kw_only=True)
class Bench(Command):
    """Measure the simulator's speed, beside MuJoCo's software renderer if that is installed."""

    scene: str = "simple"
    """`simple` or a ROS map's YAML file. MuJoCo always draws a scene like `simple`."""
    level: int | None = None
    """Difficulty. Default: the scene's test level."""
    envs: int = 256
    """Environments stepped together."""
    seconds: float = 20.0
    """How long to measure."""

    def run(self) -> dict[str, Any]:
        from passerby.studies.bench import benchmark

        return benchmark(self.scene, self.level, self.envs, self.seconds)
