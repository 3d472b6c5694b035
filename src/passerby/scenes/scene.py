"""A scene: one or more places, built for one robot."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np

from passerby.core.errors import require_choice, require_whole
from passerby.core.grid import OccupancyGrid
from passerby.core.realism import EFFECTS, OF_PLACE
from passerby.core.robot import Robot
from passerby.scenes.assets import Assets
from passerby.scenes.ground import Ground
from passerby.scenes.rules import Rules
from passerby.scenes.stage import Stage, ground_of

Levels = int | tuple[int, int] | Literal["all", "test", "training", "harder", "crowded"]
"""One level, the lowest and highest of a range, or for each place its own: all its levels, its
test level, those up to its test level, the upper half of those, or the nearest to 5 to 20."""


@dataclass(frozen=True)
class Place:
    """What Python needs to know of a row of `Stage.places`."""

    name: str
    rules: Rules
    lowest_level: int
    highest_level: int
    test_levels: tuple[int, int]
    max_people: int
    origin: complex
    """Where its frame starts in the frame of the file that it was made of."""
    grid: OccupancyGrid | None
    """That file, if it was a map."""


@dataclass(frozen=True)
class Scene:
    name: str
    robot: Robot
    radius: float
    """What must stay clear round the robot's centre: its own radius, unless a task asks more."""
    effects: frozenset[str]
    """The realism that is on for the robot and its camera; each place has its own besides."""
    assets: Assets
    stage: Stage
    places: tuple[Place, ...]
    members: tuple[range, ...]
    """The places of each scene in a mixture. Members take turns, episode by episode."""
    rebuild: Callable[[str], "Scene"] | None = None
    """For a scene whose layouts are held out: the same scene with those of a given split."""
    widen: Callable[[float], "Scene"] | None = None
    """The same scene, with paths for a given radius."""

    def with_radius(self, least: float) -> "Scene":
        if least <= self.radius:
            return self
        return replace(self.widen(least) if self.widen else self, name=self.name, radius=least)

    def for_split(self, split: str) -> "Scene":
        return self if self.rebuild is None else self.rebuild(split)

    def with_rules(self, change: Callable[[Rules], Rules]) -> "Scene":
        """For rules that nothing was built by: not the layout or the steering radius."""
        places = tuple(replace(place, rules=change(place.rules)) for place in self.places)
        rows = self.stage.places.copy()
        for name in Rules._fields:
            rows[name] = [getattr(place.rules, name) for place in places]
        stage = self.stage._replace(places=rows)
        return replace(self, places=places, stage=stage, rebuild=None, widen=None)

    def ground(self, place: int = 0) -> Ground:
        """The robot's."""
        return ground_of(self.stage, self.stage.places["ground"][place])

    def realism(self) -> list[str]:
        """The effects that are on anywhere in it."""
        somewhere = {effect for effect in OF_PLACE if self.stage.places[effect].any()}
        return [effect for effect in EFFECTS if effect in somewhere | self.effects]

    @property
    def max_people(self) -> int:
        return min(place.max_people for place in self.places)

    def level_ranges(self, levels: Levels) -> np.ndarray:
        """[places, 2]: each one's lowest and highest level. A place that lacks a level which
        another has takes its own nearest."""
        own = np.array([(p.lowest_level, p.highest_level, *p.test_levels) for p in self.places])
        if isinstance(levels, str):
            named = {"all": own[:, :2], "test": own[:, 2:], "training": own[:, [0, 3]]}
            named["harder"] = np.stack([own[:, 3] // 2 + 1, own[:, 3]], axis=1).clip(max=own[:, 3:])
            named["crowded"] = np.clip([5, 20], own[:, :1], own[:, 1:2])
            require_choice("level", levels, named)
            return named[levels]
        is_range = isinstance(levels, tuple | list) and len(levels) == 2
        lowest, highest = cast(tuple[int, int], levels if is_range else (levels, levels))
        require_whole(f"the level in {self.name}", lowest, own[:, 0].min(), own[:, 1].max())
        require_whole(f"the level in {self.name}", highest, lowest, own[:, 1].max())
        return np.clip([lowest, highest], own[:, :1], own[:, 1:2])
