"""What a thing looks like: triangles in its own frame, with x forward, y left and z up."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

Colour = tuple[float, float, float]
"""Red, green and blue from 0 to 1."""
WHITE = (1.0, 1.0, 1.0)


class Label(IntEnum):
    """The classes of the label image."""

    BACKGROUND = 0
    WALL = 1
    OBSTACLE = 2
    PERSON = 3
    GOAL = 4
    FLOOR = 5
    CEILING = 6


class Tint(IntEnum):
    """Which colour of an instance's palette multiplies a material."""

    NONE = 0
    WOOD = 1
    SKIN = 2
    HAIR = 3
    TOP = 4
    FOREARM = 5
    TROUSERS = 6
    SHIN = 7
    SHOES = 8
    FABRIC = 9
    PLASTER = 10
    CARPET = 11


@dataclass(frozen=True, eq=False)
class Material:
    label: int
    """A `Label`, or in a town its own class."""
    texture: np.ndarray | None = None
    """[S, S, 3] RGB, uint8 or floats in 0-1, with row 0 at v = 0 and S a power of two."""
    tint: Tint = Tint.NONE
    glows: bool = False
    """It is equally bright whichever way it faces, as a window or a screen is."""


class Surface(NamedTuple):
    """Triangles of one material."""

    corners: np.ndarray  # [T, 3, 3], anticlockwise seen from outside
    uv: np.ndarray  # [T, 3, 2]; v runs up the texture, and both repeat
    material: Material
    colour: Colour | np.ndarray = WHITE  # multiplies the material; one, or [T, 3]

    def moved(self, x: float = 0, y: float = 0, z: float = 0, yaw: float = 0) -> "Surface":
        """Turned about the z axis, then shifted."""
        cos, sin = np.cos(yaw), np.sin(yaw)
        turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        return self._replace(corners=self.corners @ turn + (x, y, z))


class Model:
    """Surfaces that are culled together. Each blocks the way with its convex hull."""

    def __init__(
        self,
        *surfaces: Surface,
        shadow: bool = True,
        two_sided: bool = False,
        finer: tuple["Model", ...] = (),
        error: float = 0.0,
    ) -> None:
        """The `finer` models are drawn instead wherever `error` metres are over a pixel."""
        self.surfaces, self.shadow, self.two_sided = surfaces, shadow, two_sided
        self.finer, self.error = finer, error if finer else 0.0

    @cached_property
    def bounds(self) -> np.ndarray:
        """[2, 3]: the lowest and highest corner, of the finer models too."""
        points = [surface.corners.reshape(-1, 3) for surface in self.surfaces]
        joined = np.concatenate(points + [model.bounds for model in self.finer])
        return np.array([joined.min(axis=0), joined.max(axis=0)], float)

    def finest(self) -> Iterator[Surface]:
        for model in self.finer:
            yield from model.finest()
        if not self.finer:
            yield from self.surfaces
