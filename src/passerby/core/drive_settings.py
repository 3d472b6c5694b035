"""The settings of `drive`."""

from dataclasses import dataclass
from typing import Literal

from passerby.core.errors import InputError, require_between


@dataclass(frozen=True, kw_only=True)
class DriveSettings:
    max_speed: float = 0.35
    """Metres a second. A quicker robot's policy runs in slow motion."""
    max_acceleration: float = 1.0
    """Metres a second squared, or the robot's own if that is less. Give one that the base can also
    brake with: it sets the stopping distance."""
    stale_after: float = 0.35
    """Seconds after which a reading is too old to drive by."""
    odometry: Literal["wheels", "laser"] = "wheels"
    """laser: by scan matching, for a robot without encoders."""
    no_laser: bool = False
    """Drive a camera policy without scans, and so with nothing that checks for obstacles."""
    zero_is_clear: bool = False
    """For a laser that reports 0 where it meets nothing, as the TurtleBot 3's LDS-01 does."""
    fov: float | None = None
    """Degrees across the camera's image, if it has no calibrated CameraInfo."""
    search: bool = False
    """With --map: look for the robot all over it, rather than wait to be told where it is."""

    def check(self, has_map: bool) -> None:
        require_between("--max-speed", self.max_speed, 0.02, 3)
        require_between("--max-acceleration", self.max_acceleration, 0.05, 20)
        require_between("--stale-after", self.stale_after, 0.05, 2)
        if self.fov is not None:
            require_between("--fov, in degrees,", self.fov, 10, 170)
        if self.no_laser and (has_map or self.odometry == "laser"):
            raise InputError("--map and --odometry laser need scans; leave out --no-laser")
        if self.search and not has_map:
            raise InputError("--search needs --map")
