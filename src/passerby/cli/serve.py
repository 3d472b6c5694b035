"""`passerby serve`."""

from dataclasses import dataclass
from typing import Any

from passerby.cli.options import SceneCommand
from passerby.core.serve_settings import ServeSettings


@dataclass(frozen=True, kw_only=True)
class Serve(ServeSettings, SceneCommand):
    """Run the simulator as a ROS 2 robot, on this machine only unless --network is given."""

    scene: str = "gallery"
    """A built-in name, or a map, floor-plan image, mesh or file of recorded pedestrians."""
    robot: str | None = "turtlebot4"
    """A robot file or a preset."""
    level: int | None = None
    """Difficulty. Default: the scene's test level."""
    people: int | None = None
    """Number of people, in place of the level's."""
    odometry: str = "drifting"
    """exact, drifting or faulty, or amounts such as `drifting,slips=0.02`."""
    seed: int = 0
    """Which series of starts, goals and crowds."""

    def run(self) -> dict[str, Any]:
        from passerby.apps.serve import SimulatedWorld, serve
        from passerby.scenes.catalog import load_scene

        scene = load_scene(self.scene, self.robot, self.scene_options(), "test")
        level = "test" if self.level is None else self.level
        terms = {"people": self.people, "odometry": self.odometry, "seed": self.seed}
        return serve(SimulatedWorld(scene, level=level, split="test", **terms), self)
