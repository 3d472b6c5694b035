"""`passerby people`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tyro.conf import Positional

from passerby.cli.options import Command
from passerby.core.people_settings import TOO_CLOSE, ModelChoice
from passerby.core.shot_settings import ShotSettings


@dataclass(frozen=True, kw_only=True)
class People(ModelChoice, ShotSettings, Command):
    """Find where people stand, and who stands too close. No picture leaves this machine."""

    input: Positional[tuple[Path, ...]]
    """Photos, folders of photos, a video or a ROS bag."""
    too_close: float = TOO_CLOSE
    """Metres between two people that count as a breach."""
    out: Path | None = None
    """A new .json file, or a .csv file with a row for each person in each frame."""
    pictures: Path | None = None
    """A new folder for annotated pictures, each beside a top view. Default: none is saved."""

    def run(self) -> dict[str, Any]:
        from passerby.apps.people import brief, find_people

        result = find_people(self.input, self, self, self.too_close, self.out, self.pictures)
        return result if self.json else brief(result)
