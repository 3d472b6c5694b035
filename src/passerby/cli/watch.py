"""`passerby watch`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from passerby.cli.options import TrialCommand
from passerby.core.files import numbered_file


@dataclass(frozen=True, kw_only=True)
class Watch(TrialCommand):
    """Film a policy: the robot's view beside a top view."""

    out: Path | None = None
    """A new .mp4 or .gif file. Default: watch-1.mp4, or the next number that is free."""
    episodes: int = 3
    """How many to film. They are the first that `eval` plays."""

    def run(self) -> dict[str, Any]:
        from passerby.studies.video import film

        out = self.out or numbered_file("watch", ".mp4")
        endings = film(*self.open(), self.episodes, out)
        return {"out": str(out), "episodes": len(endings), "outcomes": endings}
