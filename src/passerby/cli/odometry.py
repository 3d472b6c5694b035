"""`passerby odometry` and `passerby trajectory`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tyro.conf import Positional

from passerby.cli.options import Command


@dataclass(frozen=True, kw_only=True)
class Odometry(Command):
    """Follow a camera's path from its frames and an IMU."""

    model: Positional[Path]
    """A run of `train odometry`."""
    clip: Positional[Path]
    """A folder with `images` and `imu.csv`. With `poses.txt` the path is also scored."""
    fps: float | None = None
    """Frames a second. Default: as the clip's `times.txt` has them, or else 10."""
    out: Path | None = None
    """A new .txt file for the poses, in KITTI's form."""
    plot: Path | None = None
    """A new .png file."""

    def run(self) -> dict[str, Any]:
        from passerby.apps.perceiving_files import follow_clip

        return follow_clip(self.model, self.clip, self.fps, self.out, self.plot)


@dataclass(frozen=True, kw_only=True)
class Trajectory(Command):
    """Measure an estimated path against the true one: APE, RPE and drift."""

    estimate: Positional[Path]
    """Poses in KITTI's form: a 3 x 4 matrix on each line, perhaps after its frame's number."""
    truth: Positional[Path]
    """The same."""
    align: Literal["none", "se3", "sim3"] = "se3"
    """First move the estimate to fit the truth best; sim3 also scales it."""
    plot: Path | None = None
    """A new .png file."""

    def run(self) -> dict[str, Any]:
        from passerby.apps.trajectory import compare_paths

        return compare_paths(self.estimate, self.truth, self.align, self.plot)
