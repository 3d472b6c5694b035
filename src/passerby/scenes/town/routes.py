"""Routes through a town's lanes, of each difficulty."""

from typing import NamedTuple

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d

from passerby.core.plane import to_points, to_xy
from passerby.core.route import POINTS, SPACING, Column
from passerby.scenes.town.lanes import NONE, Network
from passerby.scenes.town.layout import Town

# By level: the least and most metres to the goal, and the fewest and most turns on the way.
_DEMANDS = (80, 200, 0, 0), (80, 200, 1, 1), (200, 400, 2, 99), (200, 400, 2, 99)
_TRIES = 2000
_ALONE = 8.0  # metres round the goal that the route enters only once
_CLEARANCES = {
    -1: 1.7,
    0: 1.7,
    1: 2.4,
}  # metres by turn; on the outside of a bend a nose swings out


class Route(NamedTuple):
    points: np.ndarray  # [POINTS, Column] in the town's frame
    ways: np.ndarray  # that it follows, to beyond its last point
    starts: np.ndarray  # metres along the route at which each way does; the first is negative
    goal: complex


def kerb_detours(town: Town) -> np.ndarray:
    """How far each spot must move for a car to clear the kerb, which some links cut."""
    ways, spots = town.network
    detours = np.zeros(len(spots), complex)
    for turn, metres in _CLEARANCES.items():
        own = ((ways["junction"] != NONE) & (ways["turn"] == turn)).repeat(ways["spots"])
        shapely.prepare(clear := town.tarmac.buffer(-metres, quad_segs=4))
        own[own] = ~shapely.contains_xy(clear, to_xy(spots["position"][own]))
        lines = shapely.shortest_line(shapely.points(to_xy(spots["position"][own])), clear)
        detours[own] = to_points(shapely.get_coordinates(lines)[1::2]) - spots["position"][own]
    return detours


def draw_route(
    network: Network, detours: np.ndarray, level: int, random: np.random.Generator
) -> Route:
    """It starts and ends on a lane, and uses no way twice before its goal."""
    least, most, fewest, most_turns = _DEMANDS[level]
    all_ways, metres = network.ways, np.arange(POINTS) * SPACING
    lanes = np.flatnonzero((all_ways["junction"] == NONE) & (all_ways["length"] > 12))
    for _ in range(_TRIES):
        ways, length = [random.choice(lanes)], random.uniform(least, most)
        ends = [all_ways["length"][ways[0]] * random.uniform(0.5, 0.9)]
        while ends[-1] <= metres[-1] or all_ways["junction"][ways[-1]] == NONE:
            exits = all_ways["exits"][ways[-1]]
            ways.append(exits[random.integers((exits != NONE).sum())])
            ends.append(ends[-1] + all_ways["length"][ways[-1]])
        own, last = all_ways[ways], np.searchsorted(ends, length)
        turns = np.count_nonzero(own["turn"][:last])
        if own["junction"][last] != NONE or not fewest <= turns <= most_turns:
            continue
        route = _route(network, detours, np.array(ways), ends - own["length"], length)
        early = route.points[route.points[:, Column.TO_GOAL] > 2 * _ALONE]
        gaps = abs(early[:, Column.X] + 1j * early[:, Column.Y] - route.goal)
        if len(set(ways[: last + 1])) > last and gaps.min() > _ALONE:
            return route
    raise RuntimeError(f"this town has no route of level {level}")


def _route(
    network: Network, detours: np.ndarray, ways: np.ndarray, starts: np.ndarray, length: float
) -> Route:
    own, metres = network.ways[ways], np.arange(POINTS) * SPACING
    spots = np.concatenate([way["first"] + np.arange(way["spots"] - 1) for way in own])
    line = network.spots["position"][spots] + 1.15 * gaussian_filter1d(detours[spots], 2)
    along = np.concatenate(
        [np.linspace(0, way["length"], way["spots"] - 1, endpoint=False) for way in own]
    ) + starts.repeat(own["spots"] - 1)
    position = np.interp(metres, along, line)
    heading = np.interp(metres, along, np.unwrap(np.angle(np.gradient(line))))
    link = (np.searchsorted(starts, metres, "right") - 1) | 1  # lanes and links alternate
    rest = own["turn"][link], starts[link] - metres, length - metres
    points = np.column_stack([position.real, position.imag, heading, *rest])
    return Route(points, ways, starts, complex(np.interp(length, along, line)))
