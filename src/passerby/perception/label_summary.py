"""From a town's label images to the few numbers that a driver needs of them."""

import numpy as np

from passerby.core.jit import kernel
from passerby.core.route import LANE_BANDS, LENGTH
from passerby.scenes.town.models import Seen
from passerby.sim.sensors.street_camera import CAMERA

WAY_METRES = np.arange(26.0)

_SECTORS = 16
_TOP, _HORIZON, _NEAR = 24, 32, 41  # rows; the last sees the ground 10 m away
_KINDS = np.full(len(Seen), 3)  # by class: vehicle, person, marking, beside the road, or nothing
_KINDS[[Seen.VEHICLE, Seen.PERSON, Seen.MARKING, Seen.ROAD, Seen.SKY]] = 0, 1, 2, -1, -1
_BAND = 1.1  # metres across
_FOCAL = CAMERA.width / 2 / np.tan(CAMERA.field_of_view / 2)
_AHEAD, _HEIGHT = CAMERA.x, CAMERA.z


@kernel
def summarise_labels(labels: np.ndarray) -> np.ndarray:
    """[N, LABELLED_SIZE]: for each kind and sector of the view, how low in it that kind reaches,
    which on level ground is its nearness; and how much of the far and the near rows it fills."""
    count, height, width = labels.shape
    summary, share = np.zeros((count, 4, 3, _SECTORS), np.float32), _SECTORS / width
    lowest = np.zeros(4)
    for frame in range(count):
        for column in range(width):
            sector, lowest[:] = column * _SECTORS // width, 0
            for row in range(_TOP, height):
                kind = _KINDS[labels[frame, row, column]]
                if kind >= 0:
                    band, rows = (1, _NEAR - _TOP) if row < _NEAR else (2, height - _NEAR)
                    summary[frame, kind, band, sector] += share / rows
                    lowest[kind] = max(row - _HORIZON, 0) / (height - _HORIZON)
            for kind in range(4):  # a road user may fill one column alone, so it is not averaged
                at, low = (frame, kind, 0, sector), lowest[kind]
                summary[at] = max(summary[at], low) if kind < 2 else summary[at] + share * low
    return 2 * np.sqrt(summary.reshape(count, -1))  # or what is small and far would be lost


@kernel
def in_the_way(labels: np.ndarray, ways: np.ndarray) -> np.ndarray:
    """[N, 2 x LANE_BANDS]: how near along its way the first vehicle, and the first person, stands
    in each band beside that way, from right to left. `ways` are [N, WAY_METRES] complex, in the
    car's frame."""
    count, height, width = labels.shape
    nearness = np.zeros((count, 2, LANE_BANDS), np.float32)
    for frame in range(count):
        way = ways[frame]
        for column in range(width):
            feet = np.zeros(2, np.int64)
            for row in range(_HORIZON + 3, height):
                kind = _KINDS[labels[frame, row, column]]
                if 0 <= kind < 2:
                    feet[kind] = row
            for kind in np.nonzero(feet)[0]:
                depth = _HEIGHT * _FOCAL / (feet[kind] + 1 - _HORIZON)
                point = _AHEAD + depth * complex(1, (width / 2 - 0.5 - column) / _FOCAL)
                metres = np.argmin(np.abs(way[:-1] - point))
                left = ((point - way[metres]) * (way[metres + 1] - way[metres]).conjugate()).imag
                band = int(np.floor(left / _BAND + LANE_BANDS / 2))
                if 0 <= band < LANE_BANDS:
                    near = 12 / (4 + max(metres - LENGTH / 2, 0)) - 0.4
                    nearness[frame, kind, band] = max(nearness[frame, kind, band], near)
    return nearness.reshape(count, -1)
