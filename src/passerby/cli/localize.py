"""`passerby localize` and `passerby map`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from tyro.conf import Positional, arg

from passerby.cli.options import Command
from passerby.core.errors import require_whole
from passerby.core.settings import MAX_SEED

Start = Annotated[tuple[float, float, float] | None, arg(metavar="X Y YAW")]


@dataclass(frozen=True, kw_only=True)
class LogCommand(Command):
    recording: Positional[Path]
    """A ROS 1 or ROS 2 bag, or a CARMEN log."""
    scan_topic: str | None = None
    """Of a bag that has several."""
    odometry_topic: str | None = None
    """Of a bag that has several."""


@dataclass(frozen=True, kw_only=True)
class Localize(LogCommand):
    """Find a recording's way on a map, by AMCL."""

    map: Path
    """A ROS map's YAML file."""
    start: Start = None
    """About where it starts, in metres and radians. Default: search the whole map."""
    odometry: Literal["wheels", "laser"] = "wheels"
    """The recorded odometry, or scan matching, which is also taken if none was recorded."""
    out: Path | None = None
    """A new .csv file for the poses, their standard deviations and their fit."""
    plot: Path | None = None
    """A new .png file for a picture of the way on the map."""
    seed: int = 0
    """Of the particles."""

    def run(self) -> dict[str, Any]:
        from passerby.apps.localize import localize, read_log
        from passerby.core.files import require_new_file

        require_whole("--seed", self.seed, 0, MAX_SEED)
        for option, path, suffix in (("--out", self.out, ".csv"), ("--plot", self.plot, ".png")):
            require_new_file(option, path, (suffix,))
        log = read_log(self.recording, self.scan_topic, self.odometry_topic)
        wheels = self.odometry == "wheels"
        result = localize(log, self.map, self.start, wheels, self.seed, self.out, self.plot)
        hidden = () if self.json else ("poses", "covariance")
        return {name: value for name, value in result.items() if name not in hidden}


@dataclass(frozen=True, kw_only=True)
class Map(LogCommand):
    """Draw a ROS map from a recording whose poses SLAM has corrected."""

    out: Path
    """A new .yaml file. Its image is written beside it."""
    resolution: float = 0.05
    """Metres per cell."""

    def run(self) -> dict[str, Any]:
        from passerby.apps.localize import make_map, read_log
        from passerby.formats.ros_map import require_new_map

        require_new_map("--out", self.out)
        log = read_log(self.recording, self.scan_topic, self.odometry_topic)
        return make_map(log, self.resolution, self.out)
