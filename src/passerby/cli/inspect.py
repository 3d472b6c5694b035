"""`passerby inspect`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tyro.conf import Positional

from passerby.cli.options import SceneCommand


@dataclass(frozen=True, kw_only=True)
class Inspect(SceneCommand):
    """Say what passerby reads in a file or folder."""

    file: Positional[Path]
    """A ROS map, a floor-plan image, a mesh, a robot file, recorded pedestrians, a ROS bag, a
    traffic log or a folder of those, a folder of episodes or an .onnx policy."""
    preview: Path | None = None
    """A new .png file for a picture of a scene's walls, walkable area and camera views."""

    def run(self) -> dict[str, Any]:
        from passerby.apps.inspect import inspect

        return inspect(self.file, self.preview, self.robot, self.scene_options())
