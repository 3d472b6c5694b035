"""The ways that traffic follows: lanes along streets, and links between them across junctions."""

from typing import NamedTuple

import numpy as np

from passerby.core.jit import record
from passerby.scenes.town.streets import LANE_WIDTH, Junction, Street

NONE = -1
MOST_EXITS, MOST_RIVALS = 3, 16

_SIDEWAYS = 2.2  # m/s^2 that drivers accept in a bend
_CLEARANCE = 3.2  # metres between two links that can be driven at once
_T = np.linspace(0, 1, 100)
_BEZIER = np.array([(1 - _T) ** 3, 3 * _T * (1 - _T) ** 2, 3 * _T**2 * (1 - _T), _T**3], complex)

SPOT = record(position=np.complex128, ahead=np.complex128, speed=np.float64)
WAY = record(
    first=np.int64,  # of its SPOTs, which are evenly spaced
    spots=np.int64,
    length=np.float64,
    exits=(np.int64, MOST_EXITS),  # the ways that go on from it, then NONE
    junction=np.int64,  # NONE for a lane; this and the rest are about a link
    rivals=(np.int64, MOST_RIVALS),  # the links that it crosses or joins, then NONE
    axis=np.int64,  # of the street that it leaves
    turn=np.int64,  # 1 left, 0 straight on, -1 right
    has_lights=np.bool_,
    has_sign=np.bool_,
)


class Network(NamedTuple):
    ways: np.ndarray  # WAY: the lanes, then the links
    spots: np.ndarray  # SPOT, about a metre apart

    def line(self, way: int) -> np.ndarray:
        return self.spots["position"][self.ways["first"][way] :][: self.ways["spots"][way]]


class _Lane(NamedTuple):
    street: Street
    rank: int  # 0 is nearest the street's middle
    leaves: int  # this junction, ...
    meets: int  # ... for this one
    line: np.ndarray


class _Link(NamedTuple):
    source: int
    target: int
    turn: int


def open_stretch(street: Street, junctions: list[Junction]) -> np.ndarray:
    """Metres along a street, about one apart, from one junction's stop line to the other's."""
    start, end = (junctions[each].reach for each in street.ends)
    end = max(street.along[-1] - end, start + 4)
    return np.linspace(start, end, int(end - start) + 1)


def connect(streets: list[Street], junctions: list[Junction]) -> Network:
    """Traffic keeps to the right."""
    lanes = []
    for street in streets:
        along, (start, end) = open_stretch(street, junctions), street.ends
        for rank in range(street.lanes):
            offset = (rank + 0.5) * LANE_WIDTH
            lanes.append(_Lane(street, rank, start, end, street.at(along, -offset)))
            lanes.append(_Lane(street, rank, end, start, street.at(along, offset)[::-1]))
    links = [link for source in range(len(lanes)) for link in _links_from(source, lanes)]
    lines = [lane.line for lane in lanes]
    lines += [_curve(lines[link.source], lines[link.target]) for link in links]

    ways = np.zeros(len(lines), WAY)
    ways["exits"] = ways["rivals"] = ways["junction"] = NONE
    ways["spots"] = list(map(len, lines))
    ways["first"] = ways["spots"].cumsum() - ways["spots"]
    for number, (source, target, turn) in enumerate(links, len(lanes)):
        lane, way, exits = lanes[source], ways[number], ways["exits"][source]
        junction, axis = junctions[lane.meets], lane.street.axis
        exits[exits.argmin()], way["exits"][0] = number, target
        way["junction"], way["axis"], way["turn"] = lane.meets, axis, turn
        way["has_lights"] = junction.has_lights
        is_minor = len(junction.arms) > 2 and axis == junction.minor_axis
        way["has_sign"] = is_minor and not junction.has_lights
    speeds = [lane.street.speed for lane in (*lanes, *(lanes[link.source] for link in links))]
    network = Network(ways, _spots(np.concatenate(lines), ways, np.array(speeds)))
    _find_rivals(network)
    return network


def _links_from(source: int, lanes: list[_Lane]) -> list[_Link]:
    """Left from the inner lane, right from the outer, and straight on from any."""
    lane, usual, other = lanes[source], [], []
    for target, onward in enumerate(lanes):
        if onward.leaves != lane.meets or onward.street is lane.street:
            continue
        angle = np.angle((onward.line[1] - onward.line[0]) / (lane.line[-1] - lane.line[-2]))
        turn = 0 if onward.street.axis == lane.street.axis else int(np.sign(angle))
        outer = lane.street.lanes - 1, onward.street.lanes - 1
        keeps_rank = onward.rank == min(lane.rank, outer[1])
        if {0: keeps_rank, 1: lane.rank == onward.rank == 0}.get(
            turn, (lane.rank, onward.rank) == outer
        ):
            usual.append(_Link(source, target, turn))
        elif keeps_rank:
            other.append(_Link(source, target, turn))
    return usual or other[:1]


def _curve(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """A Bezier curve from one line's end to the other's start, as evenly spaced points."""
    start, end, ways = before[-1], after[0], (before[-1] - before[-2], after[1] - after[0])
    out, back = (0.39 * abs(end - start) * way / abs(way) for way in ways)
    points = np.array([start, start + out, end - back, end]) @ _BEZIER
    along = np.append(0, abs(points[1:] - points[:-1]).cumsum())
    steps = int(along[-1])
    return np.interp(np.arange(steps + 1) * (along[-1] / steps), along, points)


def _spots(points: np.ndarray, ways: np.ndarray, speeds: np.ndarray) -> np.ndarray:
    """And sets each way's length."""
    lasts, steps = ways["first"] + ways["spots"] - 1, np.diff(points, append=0)
    steps[lasts] = steps[lasts - 1]
    ways["length"] = np.add.reduceat(abs(steps), ways["first"]) - abs(steps[lasts])
    bends = abs(np.angle(np.roll(steps, -1) / steps)) / abs(steps)
    bends[lasts] = 0
    spots = np.zeros(len(points), SPOT)
    spots["position"], spots["ahead"] = points, steps / abs(steps)
    spots["speed"] = np.minimum(speeds.repeat(ways["spots"]), np.sqrt(_SIDEWAYS / (bends + 1e-9)))
    return spots


def _find_rivals(network: Network) -> None:
    """Links from one lane are no rivals: whoever is behind just follows."""
    ways = network.ways
    for junction in range(ways["junction"].max() + 1):
        (links,) = (ways["junction"] == junction).nonzero()
        picks = np.linspace(0, ways["spots"][links] - 1, 16, dtype=int).T
        points = network.spots["position"][ways["first"][links, None] + picks]
        gaps = abs(points[:, None, :, None] - points[None, :, None, :])
        meet = (gaps.min(axis=(2, 3)) < _CLEARANCE) & (gaps[:, :, 0, 0] > 0)
        for link, row in zip(links, meet, strict=True):
            ways["rivals"][link, : row.sum()] = links[row]
