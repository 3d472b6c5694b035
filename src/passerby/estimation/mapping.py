"""An occupancy grid from scans whose poses are known."""

from collections.abc import Sequence

import numpy as np

from passerby.core.errors import InputError
from passerby.core.grid import FREE, OCCUPIED, UNKNOWN, OccupancyGrid
from passerby.core.jit import kernel
from passerby.core.plane import length
from passerby.core.pose import Pose
from passerby.core.scans import Scan

_MOST_CELLS = 100_000_000
_FARTHEST = 30.0  # metres
_SOLID = 0.25  # a cell is occupied if this share of the beams that came to it ended there


def map_of(scans: Sequence[Scan], poses: Sequence[Pose], resolution: float) -> OccupancyGrid:
    seen = (scan.points() for scan in scans)
    ends = [pose.outward(p[abs(p) < _FARTHEST]) for p, pose in zip(seen, poses, strict=True)]
    lasers = [pose.outward(scan.beams.offset) for scan, pose in zip(scans, poses, strict=True)]
    if not any(map(len, ends)):
        raise InputError("no beam of any scan met anything, so there is nothing to map")
    everything = np.concatenate([*ends, lasers])
    corner = complex(everything.real.min(), everything.imag.min()) - 1 - 1j
    size = (complex(everything.real.max(), everything.imag.max()) + 1 + 1j - corner) / resolution
    if not size.real * size.imag <= _MOST_CELLS:
        raise InputError(f"the map would have over {_MOST_CELLS:,} cells; raise --resolution")
    hits, visits = np.zeros((2, int(size.imag) + 1, int(size.real) + 1), np.int32)
    for laser, points in zip(lasers, ends, strict=True):
        _trace((laser - corner) / resolution, (points - corner) / resolution, hits, visits)
    cells = np.where(hits >= _SOLID * visits, np.uint8(OCCUPIED), np.uint8(FREE))
    cells[visits == 0] = UNKNOWN
    return OccupancyGrid(cells, resolution, (corner.real, corner.imag, 0.0))


@kernel
def _trace(start: complex, ends: np.ndarray, hits: np.ndarray, visits: np.ndarray) -> None:
    """Lengths are in cells."""
    for end in ends:
        hits[int(end.imag), int(end.real)] += 1
        steps = int(length(end - start)) + 1
        for step in range(steps + 1):
            point = end + (start - end) * (step / steps)
            visits[int(point.imag), int(point.real)] += 1
