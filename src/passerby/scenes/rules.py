"""How episodes are laid out and judged in a place. Lengths are in metres."""

from typing import NamedTuple

import numpy as np

from passerby.core.jit import record, scalar

ARENA = 0  # walls and boxes are placed anew in each episode, and people cross between them
PATROL = 1  # people walk to and fro on set routes
ROAM = 2  # people go where they like, and stop to idle and talk
CIRCLE, SQUARE = 3, 4  # CrowdNav's: everyone crosses open ground once
REPLAY = 5  # people walk as they were recorded
ROOM = 6  # Covy's: a square with nobody in it, in which cylinders may glide about

ROOM_REACH = 2.0  # from its middle to each wall
CYLINDER_RADIUS, CYLINDER_SIDES = 0.15, 16

HIGHEST_LEVEL = 50
NEAREST_GOAL = 2.0

LEVEL = record(
    people=np.int64,
    boxes=np.int64,  # in a ROOM, the cylinders that move, at the speeds below
    slowest=np.float64,  # people's preferred speeds are uniform between these, in m/s
    fastest=np.float64,
    farthest_goal=np.float64,  # in a straight line, where goals are random
    route=np.float64,  # if not 0, the length of the shortest path to those, instead
    start=np.int64,  # in a PATROL, the robot's start and goal, as indices of landmarks
    goal=np.int64,
)


class Rules(NamedTuple):
    layout: int = ROAM
    goal_radius: float = 0.8
    guided: bool = False
    """The robot is told a point on the shortest path, in place of the goal itself."""
    strict: bool = False
    """Any contact with a person fails, and rewards are dense."""
    steering_radius: float = 0.3
    """A person's radius when choosing where to walk."""
    contact_radius: float = 0.2
    """A person's radius when touching the robot."""
    driving_margin: float = -0.05
    """Added to the robot's radius, as people see it, while it drives."""
    standing_margin: float = 0.05
    """The same, while it is at rest."""
    foresight: float = 2.0
    """Seconds for which people plan to keep clear of each other."""


STRICT = Rules(ARENA, strict=True, steering_radius=0.33, contact_radius=0.33, driving_margin=0.05)
"""For `simple`, `city` and `office`."""
ROOMY = Rules(goal_radius=1.42)
"""For `modern`, `cathedral` and `gallery`."""
GUIDED = Rules(guided=True)
"""For users' files."""
CROSSING = Rules(
    CIRCLE,
    goal_radius=0.3,
    strict=True,
    steering_radius=0.31,
    contact_radius=0.3,
    driving_margin=0.01,
    standing_margin=0.01,
    foresight=5.0,
)
"""For `circle` and `square`."""


@scalar
def has_paths(layout: int) -> bool:
    """Whether its goals are destinations, with shortest paths to them."""
    return layout in (PATROL, ROAM)


def has_floor(layout: int) -> bool:
    """Whether it has fixed walls."""
    return has_paths(layout) or layout == ROOM


@scalar
def is_crossing(layout: int) -> bool:
    return layout in (CIRCLE, SQUARE)


def level_table(**columns: object) -> np.ndarray:
    """LEVEL rows from columns, or from one value for a whole column."""
    table = np.zeros(len(np.asarray(columns["people"])), LEVEL)
    for name, column in columns.items():
        table[name] = column
    return table


def roaming_levels() -> np.ndarray:
    levels = np.arange(HIGHEST_LEVEL + 1)
    return level_table(people=levels, slowest=0.5, fastest=1.0, farthest_goal=7.0 + levels)
