"""`passerby dream`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tyro.conf import Positional

from passerby.cli.options import SceneCommand
from passerby.core.files import numbered_file


@dataclass(frozen=True, kw_only=True)
class Dream(SceneCommand):
    """Film a world model's dreams beside the truth, and plot their error step by step."""

    model: Positional[Path]
    """pretrained:world; a run of world-model, wm-ppo, dreamer or rddrl; or one of d-bc or
    ditto, whose policy is then filmed driving in the dream."""
    out: Path | None = None
    """A new .mp4 or .gif file. The plot is written beside it, as .png. Default: dream-1.mp4, or
    the next number that is free."""
    scene: str | None = None
    """Where to simulate the episodes. Default: the run's own scene."""
    data: tuple[Path, ...] = ()
    """Folders of episodes, in place of simulated ones. What the run learned from is left out."""
    episodes: int = 100
    """How many to measure; with --data, at most so many of each folder."""
    filmed: int = 4
    """How many of those to film."""
    context: int = 16
    """Frames that the model watches first."""
    length: int = 48
    """Frames that it then dreams, from the true actions."""
    split: Literal["test", "validation"] = "test"
    """Tune on validation episodes, and keep the test ones for the end."""
    seed: int = 0
    """Which series of simulated episodes."""

    def run(self) -> dict[str, Any]:
        from passerby.apps.dream import dream

        names = "scene", "robot", "data", "episodes", "filmed", "context", "length", "split", "seed"
        given = {name: getattr(self, name) for name in names}
        out = self.out or numbered_file("dream", ".mp4", ".png")
        result = dream(self.model, out, options=self.scene_options(), **given)
        return {name: value for name, value in result.items() if self.json or name != "curves"}
