"""The settings of a simulated ROS 2 robot."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class ServeSettings:
    goals: int = 0
    """Send so many goals, each from a new start, and then report how many were reached. Default:
    send none, and run until Ctrl-C."""
    within: float = 0.8
    """Metres from a goal at which it counts as reached."""
    lockstep: bool = False
    """Publish /clock, and step as soon as `drive --sim-time` has answered."""
    stamped: bool = False
    """Listen to TwistStamped, as bases do from ROS 2 Jazzy on, in place of Twist."""
    namespace: str = ""
    """Of every topic."""
    network: bool = False
    """Be seen from other machines. A real robot there would obey the same commands."""
    save_map: Path | None = None
    """A new .yaml file for the map, written before it starts, for `drive --map`."""
