"""`passerby inspect`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tyro.conf import Positional

from passerby.cli.options import Command


@dataclass(frozen=True, kw_only=True)
class Inspect(Command):
    """Say what passerby reads in a file or folder."""

    file: Positional[Path]
    """A ROS map's YAML file, or a folder of episodes."""
    preview: Path | None = None
    """A new .png file for a picture of the map's walls, walkable area and camera views."""
    robot: str | None = None
    """Whose walkable area to find: classic or pepper (the default)."""

    def run(self) -> dict[str, Any]:
        from passerby.apps.inspect import inspect

        return inspect(self.file, self.preview, self.robot)
