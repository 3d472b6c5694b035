"""The car of task `route`, and the form in which it is told its way."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

TIME_STEP = 0.2  # seconds
LENGTH, WIDTH, TOP_SPEED = 4.5, 1.9, 10.0
LARGEST_COMMAND = np.array([4, 0.7], np.float32)  # m/s^2, and radians of steering to the left
LEVELS = "straight", "one turn", "navigation", "navigation with traffic"
HARDEST = len(LEVELS) - 1

POINTS, SPACING = 160, 3.0  # of a route, which runs on beyond its goal; metres between them

LABELLED_SIZE, LANE_BANDS = 192, 7
COMMAND_SIZE = 14 + 2 * LANE_BANDS  # the way ahead, and who is seen to stand in it
CODE_SIZE = LABELLED_SIZE + COMMAND_SIZE + 4
"""What an agent makes of a frame: labels, that command, its velocity, and a view's likeness."""


class Column(IntEnum):
    """Of a route: [POINTS, columns] along the middle of its lanes."""

    X = 0
    Y = 1
    HEADING = 2  # without jumps
    TURN = 3  # at the junction that it is in or comes to next: 1 left, 0 straight on, -1 right
    TO_JUNCTION = 4  # metres to that junction's stop line; negative within it
    TO_GOAL = 5  # metres; negative beyond it


@dataclass(frozen=True)
class RouteCar:
    """What stands for the `Robot` in task route."""

    name: str = "car"

    limits = np.array([1, 1, 0.2], np.float32) * 5  # the scale of its forward, sideways and turn
    largest_command, moves = LARGEST_COMMAND, np.zeros((0, 2), np.float32)
