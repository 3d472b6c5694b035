"""The car of task `driving`: its actions, and what a network needs to know of it."""

from dataclasses import dataclass

import numpy as np

from passerby.core.imitation_settings import Cone

TIME_STEP = 0.1  # seconds
REPLAYED_STEPS, CONTROLLED_STEPS = 10, 80
FIELD_OF_VIEW = 2.1  # radians across the cone
GOAL_RADIUS = 2.0

LARGEST_COMMAND = np.array([6, 1], np.float32)  # m/s^2, and radians of steering to the left
LEVELS = 13, 21
ACCELERATIONS, STEERINGS = (
    np.linspace(-most, most, levels).astype(np.float32)
    for most, levels in zip(LARGEST_COMMAND.tolist(), LEVELS, strict=True)
)
GRID = np.stack(np.meshgrid(ACCELERATIONS, STEERINGS, indexing="ij"), -1).reshape(-1, 2)
"""[273, 2]: the command of each action."""
NO_ACTION = len(GRID) // 2


def nearest_actions(commands: np.ndarray) -> np.ndarray:
    """[..., 2] commands to their places in the GRID."""
    levels = ((commands / LARGEST_COMMAND + 1) / 2 * (np.array(LEVELS) - 1)).round().astype(int)
    return levels[..., 0] * LEVELS[1] + levels[..., 1]


@dataclass(frozen=True)
class Car:
    """What stands for the `Robot` in task driving. Its size is each episode's own."""

    cone: Cone
    name: str = "car"

    limits = np.array([10], np.float32)  # the scale of its speed
    largest_command, moves = LARGEST_COMMAND, GRID

    @property
    def resolution(self) -> tuple[int, int]:
        return self.cone.size, self.cone.size
