"""`passerby watch`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from passerby.cli.options import TrialCommand


@dataclass(frozen=True, kw_only=True)
class Watch(TrialCommand):
    """Film a policy: the robot's view beside a top view."""

    out: Path
    """A new .mp4 or .gif file."""
    episodes: int = 3
    """How many to film. They are the first that `eval` plays."""

    def run(self) -> dict[str, Any]:
        from passerby.studies.video import film

        endings = film(*self.open(), self.episodes, self.out)
        return {"out": str(self.out), "episodes": len(endings), "outcomes": endings}
