"""`passerby import`."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

from tyro.conf import Positional

from passerby.cli.options import Command
from passerby.formats.bag_topics import Topics


@dataclass(frozen=True, kw_only=True)
class Import(Topics, Command):
    """Turn ROS bags, and the files of NavDreams and DITTO, into episodes."""

    files: Positional[tuple[Path, ...]]
    """ROS 1 bags, ROS 2 bags (a folder, .db3 or .mcap), .npz files of NavDreams or DITTO, or their
    folder."""
    out: Path
    """A new folder, or one of imported episodes to add to."""
    robot: str = "classic"
    """A robot file or a preset: pictures are cropped and scaled to its camera's."""
    actions: Literal["before", "after"] | None = None
    """Whether a NavDreams row's action came before its frame. Default: as velocities show."""

    def run(self) -> dict[str, Any]:
        from passerby.apps.importing import import_recordings
        from passerby.core.errors import InputError
        from passerby.formats.robot_file import find_robot

        if not self.files:
            raise InputError("name a bag or an .npz file to import")
        topics = Topics(**{each.name: getattr(self, each.name) for each in fields(Topics)})
        robot = find_robot(self.robot).for_learning()
        return import_recordings(self.files, self.out, robot, topics, self.actions)
