"""A town's streets and junctions: a bent grid with a few streets left out."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product

import numpy as np

LANE_WIDTH, PARKING_WIDTH, KERB_RADIUS = 3.5, 2.3, 7.0

_JUNCTIONS = 4  # along each side
_BLOCK, _JITTER = (52.0, 88.0), 5.5  # metres; together they give blocks of 40 to 100
_BOW = 0.05  # of a street's length
_MOST_LEFT_OUT = 4


@dataclass(frozen=True)
class Street:
    ends: tuple[int, int]  # its junctions
    axis: int  # 0 if it runs east, 1 if north
    centre: np.ndarray  # complex points, about a metre apart
    lanes: int  # each way
    parking: bool  # along both sides
    speed: float

    @property
    def half_width(self) -> float:
        return self.lanes * LANE_WIDTH + self.parking * PARKING_WIDTH

    @cached_property
    def along(self) -> np.ndarray:
        """Metres to each point of the centre."""
        return np.append(0, abs(np.diff(self.centre)).cumsum())

    @cached_property
    def _left(self) -> np.ndarray:
        ahead = np.gradient(self.centre)
        return 1j * ahead / abs(ahead)

    def at(self, along: np.ndarray | float, left: np.ndarray | float) -> np.ndarray:
        """The points so many metres along the centre, and to its left."""
        centre, side = (np.interp(along, self.along, each) for each in (self.centre, self._left))
        return centre + left * side


@dataclass(frozen=True)
class Junction:
    position: complex
    arms: list[int]  # its streets
    reach: float  # metres along each arm to the stop line
    has_lights: bool
    minor_axis: int  # without lights, the streets that have stop signs


def lay_out_streets(random: np.random.Generator) -> tuple[list[Street], list[Junction]]:
    x, y = random.uniform(*_BLOCK, (2, _JUNCTIONS)).cumsum(axis=1)
    grid = x + 1j * y[:, None]
    jitter = random.uniform(-_JITTER, _JITTER, (2, *grid.shape))
    corners = (grid - grid.mean() + jitter[0] + 1j * jitter[1]).ravel()
    streets = []
    for axis, line in product(range(2), range(_JUNCTIONS)):
        lanes, speed = 1 + (random.random() < 0.25), random.uniform(7, 13)
        numbers = np.arange(grid.size).reshape(grid.shape).swapaxes(0, axis)[line].tolist()
        for ends in pairwise(numbers):
            centre = _bowed(corners[ends[0]], corners[ends[1]], random.uniform(-_BOW, _BOW))
            streets.append(Street(ends, axis, centre, lanes, random.random() < 0.4, speed))
    for _ in range(random.integers(_MOST_LEFT_OUT + 1)):
        arms = np.bincount(np.ravel([street.ends for street in streets]))
        index = random.integers(len(streets))
        if sorted(arms[list(streets[index].ends)]) in ([3, 4], [4, 4]):
            del streets[index]
    return streets, [_junction(n, corner, streets, random) for n, corner in enumerate(corners)]


def _bowed(start: complex, end: complex, bow: float) -> np.ndarray:
    shares = np.linspace(0, 1, int(abs(end - start)))
    return start + (end - start) * (shares + 1j * bow * np.sin(np.pi * shares))


def _junction(
    number: int, position: complex, streets: list[Street], random: np.random.Generator
) -> Junction:
    arms = [index for index, street in enumerate(streets) if number in street.ends]
    axes = [streets[arm].axis for arm in arms]
    minor_axis = min(random.permutation(2).tolist(), key=axes.count)
    reach = max(streets[arm].half_width for arm in arms) + KERB_RADIUS
    return Junction(position, arms, reach, len(arms) > 2 and random.random() < 0.55, minor_axis)
