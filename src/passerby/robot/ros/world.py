"""What a simulator must offer to be served as a ROS 2 robot."""

from typing import NamedTuple, Protocol

import numpy as np

from passerby.core.grid import OccupancyGrid
from passerby.core.pose import Pose
from passerby.core.robot import Robot


class Errand(NamedTuple):
    goal: complex  # on the map
    seconds: float  # allowed


class World(Protocol):
    robot: Robot
    time_step: float
    grid: OccupancyGrid | None

    def reset(self) -> Errand:
        """Put the robot down somewhere new. Its odometry does not notice."""

    def step(self, command: np.ndarray) -> str | None:
        """Follow (forward, sideways, turn). Returns `obstacle` or `person` if it ran into one."""

    def pose(self) -> Pose:
        """The true one, on the map."""

    def odometry(self) -> tuple[Pose, np.ndarray]:
        """What the wheels say of the pose and the velocity."""

    def scan(self) -> np.ndarray:
        """[beams] float32 metres, as in the robot's description; inf where a beam met nothing."""

    def image(self) -> np.ndarray:
        """[H, W, 3] uint8, over the field of view in the robot's description."""
