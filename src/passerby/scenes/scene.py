"""A scene: what it looks like, where one can walk, and how episodes are laid out in it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from passerby.core.jit import record
from passerby.core.robot import Robot
from passerby.scenes.assets import Assets
from passerby.scenes.ground import Ground

LEVEL = record(
    people=np.int64,
    boxes=np.int64,
    slowest=np.float64,  # people's preferred speeds are uniform between these, in m/s
    fastest=np.float64,
    farthest_goal=np.float64,  # metres in a straight line, where goals are random
)


class Rules(NamedTuple):
    """How a scene is populated. Lengths are in metres."""

    arena: bool
    """Walls and boxes are placed anew in each episode and people cross between them. Otherwise the
    scene is a building: fixed walls, with people who follow shortest paths."""
    goal_radius: float
    steering_radius: float
    """A person's radius when choosing where to walk."""
    contact_radius: float
    """A person's radius when touching the robot."""
    driving_margin: float
    """Added to the robot's radius, as people see it, while it drives."""
    wall_mesh: int = 0
    """An arena's props: a wall 1 m long, a unit box and the goal's marker."""
    box_mesh: int = 0
    goal_mesh: int = 0


@dataclass(frozen=True)
class Scene:
    name: str
    robot: Robot
    """The robot that the walkable area was worked out for."""
    assets: Assets
    ground: Ground
    rules: Rules
    levels: np.ndarray
    """LEVEL, indexed by the level's number."""
    lowest_level: int
    test_level: int
    max_people: int
    """How many fit."""
    outlines: list[np.ndarray] = field(default_factory=list)
    """The rings that `ground.edges` came from."""
    origin: complex = 0j
    """Where the scene's frame starts, from the lower-left corner of the map that it was made of."""

    @property
    def highest_level(self) -> int:
        return len(self.levels) - 1
