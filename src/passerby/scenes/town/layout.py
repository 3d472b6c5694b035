"""A whole town: its streets and lanes, crossings, kerbs, markings and parked cars."""

from typing import NamedTuple

import numpy as np
import shapely

from passerby.core.jit import record
from passerby.core.plane import to_points, to_xy
from passerby.formats.traffic_log import Road, segments_of
from passerby.scenes.town.lanes import NONE, Network, connect, open_stretch
from passerby.scenes.town.streets import (
    KERB_RADIUS,
    LANE_WIDTH,
    PARKING_WIDTH,
    Junction,
    Street,
    lay_out_streets,
)

CROSSING_WIDTH = 3.0

_PAVEMENT_WALK = 9.0  # metres
_PARKING_SPACE = 6.5

CROSSING = record(
    path=(np.complex128, 4),  # along the pavement to the kerb, across, and along the other side
    junction=np.int64,  # whose lights it obeys, or NONE
    axis=np.int64,  # of the street that it crosses
)


class Town(NamedTuple):
    streets: list[Street]
    junctions: list[Junction]
    network: Network
    tarmac: shapely.Polygon
    crossings: np.ndarray  # CROSSING
    zebras: np.ndarray  # [crossings, 4] complex corners
    parked: np.ndarray  # [cars, 2] complex: the position, and the way that it faces
    cycles: np.ndarray  # [junctions, 2]: seconds of each green, and into the cycle at time 0

    def stop_lines(self, control: str) -> np.ndarray:
        """One link for each lane that ends at lights (`has_lights`) or a sign (`has_sign`)."""
        ways = self.network.ways
        links = ways["exits"][ways["junction"] == NONE, 0]
        return links[ways[control][links]]

    def painted_lines(self) -> list[np.ndarray]:
        lines = []
        for street in self.streets:
            along, most = open_stretch(street, self.junctions), street.lanes - 1 + street.parking
            lines += [street.at(along, rank * LANE_WIDTH) for rank in range(-most, most + 1)]
        return lines

    def segments(self) -> np.ndarray:
        """Its roads as a log has them."""
        network, rings = self.network, shapely.get_rings(self.tarmac)
        roads = [(Road.LANE, network.line(way)) for way in range(len(network.ways))]
        roads += [(Road.ROAD_EDGE, to_points(shapely.get_coordinates(ring))) for ring in rings]
        roads += [(Road.ROAD_LINE, line) for line in self.painted_lines()]
        roads += [(Road.CROSSWALK, np.append(zebra, zebra[0])) for zebra in self.zebras]
        roads += [(Road.STOP_SIGN, network.line(link)) for link in self.stop_lines("has_sign")]
        return segments_of(roads)


def lay_out_town(random: np.random.Generator) -> Town:
    streets, junctions = lay_out_streets(random)
    crossings, zebras, parked = [], [], []
    for street in streets:
        start, end = open_stretch(street, junctions)[[0, -1]]
        spots = [(start - 2, street.ends[0], 1), (end + 2, street.ends[1], -1)]
        spots = [spot for spot in spots if len(junctions[spot[1]].arms) > 2]
        if end - start > 30 and random.random() < 0.4:
            spots.append((random.uniform(start + 12, end - 12), NONE, 1))
        for along, junction, inward in spots:
            lights = junction if junction != NONE and junctions[junction].has_lights else NONE
            crossings.append((_path_across(street, along, inward), lights, street.axis))
            corners = np.array([[-1, 1, 1, -1], [-1, -1, 1, 1]])
            zebras.append(
                street.at(along + corners[0] * CROSSING_WIDTH / 2, corners[1] * street.half_width)
            )
        if street.parking:
            spaces = np.arange(start + 4, end - 4, _PARKING_SPACE)
            free = [each for each in spaces if all(abs(each - spot[0]) > 5 for spot in spots)]
            parked += _parked_cars(street, free, random)
    cycles = random.uniform((7, 0), (13, 40), (len(junctions), 2))
    return Town(
        streets,
        junctions,
        connect(streets, junctions),
        _tarmac(streets, junctions),
        np.array(crossings, CROSSING),
        np.array(zebras),
        np.reshape(parked, (-1, 2)),
        cycles,
    )


def _path_across(street: Street, along: float, inward: int) -> np.ndarray:
    walk = inward * _PAVEMENT_WALK * np.array([1, 0, 0, 1])
    return street.at(along + walk, (street.half_width + 1.4) * np.array([1, 1, -1, -1]))


def _parked_cars(
    street: Street, spaces: list[float], random: np.random.Generator
) -> list[tuple[complex, complex]]:
    cars = []
    for side in (-1, 1):
        for along in spaces:
            if random.random() < 0.5:
                left = side * (street.half_width - PARKING_WIDTH / 2)
                here, ahead = street.at(np.array([along, along - side]), left)
                cars.append((here, (ahead - here) / abs(ahead - here)))
    return cars


def _tarmac(streets: list[Street], junctions: list[Junction]) -> shapely.Polygon:
    """Growing it and shrinking it again rounds the kerbs at the corners."""
    centres = [shapely.LineString(to_xy(street.centre)).simplify(0.03) for street in streets]
    widths = np.array([street.half_width for street in streets]) + KERB_RADIUS
    middles = shapely.points(to_xy(np.array([junction.position for junction in junctions])))
    discs = shapely.buffer(middles, [widths[each.arms].min() for each in junctions], quad_segs=6)
    grown = shapely.union_all([*shapely.buffer(centres, widths, cap_style="flat"), *discs])
    return grown.buffer(-KERB_RADIUS, quad_segs=6)
