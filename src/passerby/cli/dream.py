"""`passerby dream`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tyro.conf import Positional

from passerby.cli.options import SceneCommand


@dataclass(frozen=True, kw_only=True)
class Dream(SceneCommand):
    """Film a world model's dreams beside the truth, and plot their error step by step."""

    model: Positional[Path]
    """A run of world-model, wm-ppo or dreamer; or of d-bc or ditto, whose policy is then filmed
    driving in the dream."""
    out: Path
    """A new .mp4 or .gif file. The plot is written beside it, as .png."""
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
        result = dream(self.model, self.out, options=self.scene_options(), **given)
        return {name: value for name, value in result.items() if self.json or name != "curves"}
