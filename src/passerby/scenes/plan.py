"""A place as its builder describes it, for any robot."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from numbers import Complex
from typing import NamedTuple

import numpy as np
import shapely

from passerby.core.errors import InputError, require_choice, require_whole
from passerby.core.grid import OccupancyGrid
from passerby.core.realism import OF_PLACE
from passerby.scenes.model import Model
from passerby.scenes.recorded import RecordedCrowd
from passerby.scenes.rules import (
    ARENA,
    HIGHEST_LEVEL,
    PATROL,
    REPLAY,
    ROOM,
    Rules,
    has_floor,
    roaming_levels,
)

LAMP_SPACING = 2.4  # metres: indoors, a lamp hangs at every multiple of this in x and y


class Placement(NamedTuple):
    model: Model
    at: complex  # x + iy
    yaw: float
    scale: tuple[float, float, float]
    palette: int
    repeats: float
    solid: bool
    loose: bool


class ArenaProps(NamedTuple):
    """What the simulator builds an arena of."""

    walls: Sequence[Model]  # each runs from x = 0 to 1 and faces -y
    wall_width: float  # metres that one would like to span; 0 stretches it, repeating its texture
    box: Model  # a unit cube
    goal: Model


@dataclass
class Plan:
    name: str
    floor: shapely.Polygon = field(default_factory=shapely.Polygon)
    """Where one could go if nothing stood there. Its outline is solid."""
    rules: Rules = field(default_factory=Rules)
    robot: str = "pepper"
    """The default."""
    effects: frozenset[str] = frozenset({"shadows"})
    """The realism that is on by default."""
    indoors: bool = True
    """It has lamps that can be off."""
    levels: np.ndarray = field(default_factory=roaming_levels)
    """LEVEL, indexed by the level's number."""
    lowest_level: int = 0
    test_levels: tuple[int, int] = (10, 10)
    max_people: int | None = None
    """By default as many as the floor holds in comfort, and at most twice that."""
    destinations: int = 128
    """How many places can be a goal."""
    landmarks: Sequence[complex] = ()
    """The first of those; the rest are random."""
    routes: Sequence[tuple[int, int]] = ()
    """In a PATROL, the two landmarks between which each person walks."""
    arena: ArenaProps | None = None
    cylinder: Model | None = None
    """What glides about in a ROOM."""
    recorded: RecordedCrowd | None = None
    crowd_floor: shapely.Polygon | None = None
    """The floor for people, where it differs from the robot's."""
    origin: complex = 0j
    """Where the plan's frame starts in the frame of the file that it was made of."""
    grid: OccupancyGrid | None = None
    """The map that it was made of, whose lower-left corner that frame is."""
    placements: list[Placement] = field(default_factory=list)

    def check(self) -> None:
        """Kernels trust what they are given, so all that they index by is checked here."""
        for effect in self.effects:
            require_choice(f"effect of {self.name}", effect, OF_PLACE)
        require_whole(
            f"the number of levels of {self.name}", len(self.levels), 1, HIGHEST_LEVEL + 1
        )
        for below, level in pairwise((0, self.lowest_level, *self.test_levels)):
            require_whole(f"a level of {self.name}", level, below, len(self.levels) - 1)
        require_whole(
            f"the destinations of {self.name}", self.destinations, max(len(self.landmarks), 1), 4096
        )
        if (self.rules.layout == ARENA) != (self.arena is not None):
            raise InputError(
                f"the plan {self.name} needs both an ARENA layout and props, or neither"
            )
        if (self.rules.layout == ROOM) != (self.cylinder is not None):
            raise InputError(
                f"the plan {self.name} needs both a ROOM layout and a cylinder, or neither"
            )
        if (self.rules.layout == REPLAY) != (self.recorded is not None):
            raise InputError(
                f"the plan {self.name} needs both a REPLAY layout and a recording, or neither"
            )
        if has_floor(self.rules.layout) and (self.floor.is_empty or not self.floor.is_valid):
            raise InputError(f"the plan {self.name} needs a floor that is a valid polygon")
        if not shapely.contains_xy(
            self.floor, np.real(self.landmarks), np.imag(self.landmarks)
        ).all():
            raise InputError(f"a landmark of {self.name} is not on its floor")
        if self.rules.layout == PATROL:
            require_whole(f"the number of routes of {self.name}", len(self.routes), 1, 10_000)
            for index in (*np.ravel(self.routes), *self.levels["start"], *self.levels["goal"]):
                require_whole(
                    f"a landmark's index in {self.name}", index, 0, len(self.landmarks) - 1
                )

    def put(
        self,
        model: Model,
        at: complex = 0j,
        yaw: float = 0.0,
        *,
        scale: tuple[float, float, float] = (1, 1, 1),
        palette: int = 0,
        repeats: float = 1.0,
        solid: bool = True,
        loose: bool = False,
    ) -> None:
        """Stand a model at x + iy. What is `solid` blocks the way; what is `loose` can be moved."""
        if (
            not isinstance(at, Complex)
            or not np.isfinite([at, yaw, *scale]).all()
            or min(scale) <= 0
        ):
            raise InputError(
                f"a model needs a finite place x + yj and positive scales, not {at}, {scale}"
            )
        self.placements.append(Placement(model, at, yaw, scale, palette, repeats, solid, loose))
