"""Generated flats and offices: a floor plan, its furniture and its looks, all from a number."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from passerby.core.progress import progress_bar
from passerby.core.seeding import derive_seed
from passerby.scenes.built_in import disguises
from passerby.scenes.kit import materials, uses
from passerby.scenes.kit.furnishing import Furnisher
from passerby.scenes.kit.rooms import Box, Building, Style, shared_wall
from passerby.scenes.palettes import PALETTES
from passerby.scenes.plan import Plan

USUAL_POOL, HELD_OUT, LARGEST_POOL = 100, 40, 10_000

_NARROWEST, _CORRIDOR = 3.8, (2.0, 3.0)  # metres
_SHORTEST_WALL = 1.7  # that can take a door
_SECOND_DOOR = 0.4  # the chance of a door between rooms that are joined already
_FLOORS = (materials.CARPET, materials.BOARDS, materials.TILES, materials.PARQUET, materials.LINO)
_WALLS = (materials.PLASTER,) * 3 + (
    materials.STRIPED,
    materials.DADO,
    materials.BRICK,
    materials.PANELLED,
)
_USES = (
    (uses.study, uses.study, uses.meeting, uses.kitchen, uses.lounge, uses.store),
    (uses.lounge, uses.kitchen, uses.bedroom, uses.bedroom, uses.study),
    (uses.exhibition, uses.exhibition, uses.lounge, uses.store),
)


def pool(split: str, size: int, disguise: str, radius: float) -> Iterator[Plan]:
    """`size` layouts to train in. The other splits always have the same HELD_OUT of their own.
    `disguise` is empty, `restyled` or `mapped`; a map is cleaned for a robot of that `radius`."""
    count = size if split == "train" else HELD_OUT
    with progress_bar("interiors") as show:
        for number in range(count):
            own = plan(split, number)
            random = np.random.default_rng(derive_seed(disguise, split, number))
            if disguise == "mapped":
                own = disguises.mapped(own, random, radius)
            yield disguises.restyled(own, random) if disguise == "restyled" else own
            show(number / count, f"{number:,} of {count:,} layouts built")


def plan(split: str = "train", number: int = 0) -> Plan:
    random = np.random.default_rng(derive_seed("interiors", split, number))
    effects = frozenset({"shadows", "lights", "colours", "exposure"})
    home, building = Plan("interiors", effects=effects, destinations=32), Building()
    purposes = _USES[random.choice(3, p=(0.5, 0.4, 0.1))]
    ceiling, height = (
        (materials.PANELS, materials.SMOOTH)[random.integers(2)],
        random.uniform(2.5, 3.3),
    )
    for box in _floor_plan(random):
        floor, wall = _FLOORS[random.integers(len(_FLOORS))], _WALLS[random.integers(len(_WALLS))]
        building.room(
            *box, Style(floor, wall, ceiling, round(height, 1), int(random.integers(PALETTES)))
        )
    _join(building, random)
    building.build(home)
    for room in building.rooms:
        narrow = min(room.box.right - room.box.left, room.box.top - room.box.bottom) < _CORRIDOR[1]
        use = uses.corridor if narrow else purposes[random.integers(len(purposes))]
        use(Furnisher(home, room, random))
    return home


def _floor_plan(random: np.random.Generator) -> list[Box]:
    width, depth = random.uniform((12, 8), (20, 15)).round(1).tolist()
    hall = round(random.uniform(*_CORRIDOR), 1)
    if depth < 2 * _NARROWEST + hall or random.random() < 0.3:
        return _divide(Box(0, 0, width, depth), random)
    south = round(random.uniform(_NARROWEST, depth - hall - _NARROWEST), 1)
    shortened = round(width * random.choice([1, 1, 0.6]), 1)  # which makes an L
    wings = Box(0, 0, width, south), Box(0, south + hall, shortened, depth)
    return [
        Box(0, south, width, south + hall),
        *(box for wing in wings for box in _divide(wing, random)),
    ]


def _divide(box: Box, random: np.random.Generator) -> list[Box]:
    width, depth = box.right - box.left, box.top - box.bottom
    if max(width, depth) < 2 * _NARROWEST or width * depth < random.uniform(25, 65):
        return [box]
    cut = round(random.uniform(_NARROWEST, max(width, depth) - _NARROWEST), 1)
    if width > depth:
        halves = box._replace(right=box.left + cut), box._replace(left=box.left + cut)
    else:
        halves = box._replace(top=box.bottom + cut), box._replace(bottom=box.bottom + cut)
    return [room for half in halves for room in _divide(half, random)]


def _join(building: Building, random: np.random.Generator) -> None:
    """Doors that reach every room, and some more that make loops."""
    rooms, part = building.rooms, np.arange(len(building.rooms))
    for one, other in combinations(range(len(rooms)), 2):
        wall, _ = shared_wall(rooms[one], rooms[other])
        span = max(wall.right - wall.left, wall.top - wall.bottom)
        if span >= _SHORTEST_WALL and (part[one] != part[other] or random.random() < _SECOND_DOOR):
            width = random.uniform(1.2, 1.6) if random.random() < 0.8 else min(2.6, span - 0.3)
            building.door(rooms[one], rooms[other], random.uniform(0.1, 0.9), width)
            part[part == part[other]] = part[one]
