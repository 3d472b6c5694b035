"""The robot description: it drives the simulator and is stored with every policy."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from passerby.core.errors import require_choice

LEFT, FORWARD, RIGHT = range(3)


@dataclass(frozen=True)
class Robot:
    """A round robot with one level camera above its centre."""

    name: str
    radius: float
    """Metres."""
    max_speed: float
    """Metres per second."""
    max_turn_rate: float
    """Radians per second."""
    inertia: float
    """Time constant in seconds with which velocity follows a command; 0 is instant."""
    camera_height: float
    """Metres above the floor."""
    field_of_view: float
    """Radians across the image's width."""
    camera_shake: float
    """Radians that the camera tilts up per m/s^2 of forward acceleration."""

    @cached_property
    def limits(self) -> np.ndarray:
        """The largest (forward, sideways, turn) command."""
        return np.array([self.max_speed, self.max_speed, self.max_turn_rate], np.float32)

    @cached_property
    def moves(self) -> np.ndarray:
        """[3, 3]: the (forward, sideways, turn) command of LEFT, FORWARD and RIGHT."""
        return np.array([[0, 0, 1], [1, 0, 0], [0, 0, -1]], np.float32) * self.limits


PRESETS = {
    "classic": Robot(
        "classic",
        radius=0.3,
        max_speed=1.0,
        max_turn_rate=0.5,
        inertia=0.0,
        camera_height=1.21,
        field_of_view=math.radians(75.7),
        camera_shake=0.0,
    ),
    "pepper": Robot(
        "pepper",
        radius=0.3,
        max_speed=1.0,
        max_turn_rate=1.5,
        inertia=0.15,
        camera_height=1.15,
        field_of_view=math.radians(44.3),
        camera_shake=0.005,
    ),
}


def find_robot(robot: str | Robot) -> Robot:
    if isinstance(robot, Robot):
        return robot
    require_choice("robot", robot, PRESETS)
    return PRESETS[robot]
