"""A few seconds of traffic as plain arrays, whether logged or generated.

Points are complex numbers in metres, near the origin. Rows in time are 0.1 s apart.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import shapely

from passerby.core.jit import record
from passerby.core.plane import to_points, to_xy
from passerby.core.seeding import derive_seed

_TOLERANCE = 0.03  # metres by which a road's polyline may be straightened


class User(IntEnum):
    VEHICLE = 0
    PEDESTRIAN = 1
    CYCLIST = 2
    OTHER = 3


class Road(IntEnum):
    """In the order in which they are drawn. The last three are a light's colours."""

    DRIVEWAY = 0
    LANE = 1
    SPEED_BUMP = 2
    CROSSWALK = 3
    ROAD_LINE = 4
    ROAD_EDGE = 5
    STOP_SIGN = 6
    GREEN = 7
    YELLOW = 8
    RED = 9


DARK = -1  # a light whose state is not known

USER = record(length=np.float32, width=np.float32, kind=np.int32)
POSE = record(position=np.complex64, facing=np.complex64, velocity=np.complex64, valid=np.bool_)
SEGMENT = record(start=np.complex64, end=np.complex64, kind=np.int32)
LIGHT = record(position=np.complex64, colour=np.int32)


class TrafficLog(NamedTuple):
    name: str
    users: np.ndarray  # [users] USER
    poses: np.ndarray  # [steps, users] POSE; all zeros where not valid
    segments: np.ndarray  # [segments] SEGMENT, ordered by kind; a sign's has no length
    lights: np.ndarray  # [steps, lights] LIGHT

    def fingerprint(self) -> int:
        """The same for one scene under any name and in either format."""
        speeds = abs(self.poses["velocity"][::30]).sum(axis=0)
        traits = np.sort((100 * self.users["length"]).round() + 10_000 * speeds.round())
        return derive_seed(traits.astype("<f8").tobytes().hex())


def segments_of(roads: Sequence[tuple[Road, np.ndarray]]) -> np.ndarray:
    """SEGMENTs from kinds and their polylines. Of all kinds but signs, one point is nothing."""
    lines = [(kind, line) for kind, line in roads if len(line) > 1 and kind != Road.STOP_SIGN]
    signs = [line[0] for kind, line in roads if len(line) and kind == Road.STOP_SIGN]
    segments = np.array([(sign, sign, Road.STOP_SIGN) for sign in signs], SEGMENT)
    if not lines:
        return segments
    kinds, polylines = zip(*sorted(lines, key=lambda road: road[0]), strict=True)
    owners = np.repeat(np.arange(len(lines)), list(map(len, polylines)))
    shapes = shapely.linestrings(to_xy(np.concatenate(polylines)), indices=owners)
    straightened = shapely.simplify(shapes, _TOLERANCE, preserve_topology=False)
    xy, owners = shapely.get_coordinates(straightened, return_index=True)
    points = to_points(xy).astype(np.complex64)
    (firsts,) = ((owners[1:] == owners[:-1]) & (points[1:] != points[:-1])).nonzero()
    pieces = np.zeros(len(firsts), SEGMENT)
    pieces["start"], pieces["end"] = points[firsts], points[firsts + 1]
    pieces["kind"] = np.array(kinds)[owners[firsts]]
    return np.concatenate([pieces, segments], dtype=SEGMENT)
