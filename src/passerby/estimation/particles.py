"""The kernels of AMCL: moving a cloud of poses, and finding its heaviest cluster."""

import math
from typing import NamedTuple

import numpy as np

from passerby.core.jit import Record, kernel, record, scalar
from passerby.core.plane import bearing, direction, length, squared, wrap
from passerby.core.seeding import hashed, normal_pair, uniform

STREAM = record(random_state=np.uint64)
FEWEST, MOST = 500, 2000

_ALPHA = 0.2  # variance of the odometry's error per square of its motion, in all four ways
_LEAST_NOISE = 0.01  # metres and radians, so that a cloud never shrinks to one pose
_BIN, _BIN_ANGLE = 0.5, math.radians(10)
_KLD_ERROR, _KLD_QUANTILE = 0.05, 2.326  # the latter of the normal distribution, at 99%
_CLUSTER, _CLUSTER_ANGLE = 0.75, 0.5  # its reach round the heaviest bin
_SLOTS = 2**14
_GOLDEN = (math.sqrt(5) - 1) / 2


class Cloud(NamedTuple):
    positions: np.ndarray  # complex
    yaws: np.ndarray
    weights: np.ndarray  # they sum to 1


@kernel
def moved(cloud: Cloud, shift: complex, turn: float, streams: np.ndarray) -> Cloud:
    """Draw particles by weight and move each as the odometry may have, until by KLD sampling they
    are enough for the bins that they fill."""
    positions, yaws = np.empty(MOST, np.complex128), np.empty(MOST)
    filled, bins, count = np.zeros(_SLOTS, np.bool_), 0, 0
    cumulative, draw = np.cumsum(cloud.weights), uniform(streams[0], 0.0, 1.0)
    while count < min(max(_enough(bins), FEWEST), MOST):
        draw = (draw + _GOLDEN) % 1  # evenly spread, wherever the sampling stops
        parent = min(int(np.searchsorted(cumulative, draw)), len(cumulative) - 1)
        step, swing = _noisy_motion(streams[0], shift, turn)
        positions[count] = cloud.positions[parent] + step * direction(cloud.yaws[parent])
        yaws[count] = wrap(cloud.yaws[parent] + swing)
        slot = _slot(positions[count], yaws[count])
        bins, count = bins + (not filled[slot]), count + 1
        filled[slot] = True
    return Cloud(positions[:count], yaws[:count], np.full(count, 1 / count))


@scalar
def _enough(bins: int) -> float:
    """Fox's bound on the particles for so many bins."""
    share = 2 / (9 * max(bins - 1, 1))
    return (bins - 1) / (2 * _KLD_ERROR) * (1 - share + math.sqrt(share) * _KLD_QUANTILE) ** 3


@scalar
def _noisy_motion(stream: Record, shift: complex, turn: float) -> tuple[complex, float]:
    """A turn, a move and a turn. Backing up is no half turn."""
    metres = length(shift)
    first = bearing(shift) if metres > 0.01 else 0.0
    second = wrap(turn - first)
    one, other = min(abs(first), math.pi - abs(first)), min(abs(second), math.pi - abs(second))
    a, b, c = normal_pair(stream), normal_pair(stream), normal_pair(stream)
    first += a.real * math.sqrt(_ALPHA * (one**2 + metres**2))
    second += a.imag * math.sqrt(_ALPHA * (other**2 + metres**2)) + _LEAST_NOISE * b.imag
    metres += b.real * math.sqrt(_ALPHA * (metres**2 + one**2 + other**2))
    return metres * direction(first) + _LEAST_NOISE * c, first + second


@scalar
def _slot(position: complex, yaw: float) -> int:
    x, y = math.floor(position.real / _BIN), math.floor(position.imag / _BIN)
    key = ((x << 24) + y << 8) + math.floor(yaw / _BIN_ANGLE)
    return int(hashed(key, 0) % np.uint64(_SLOTS))


@kernel
def summarised(cloud: Cloud) -> tuple[complex, float, np.ndarray]:
    """The mean of the heaviest cluster, and the whole cloud's [3, 3] covariance round that."""
    (positions, yaws, weights), mass, best, heaviest = cloud, np.zeros(_SLOTS), 0.0, 0
    for index, weight in enumerate(weights):
        slot = _slot(positions[index], yaws[index])
        mass[slot] += weight
        if mass[slot] > best:
            best, heaviest = mass[slot], index
    position, yaw, total = 0j, 0.0, 0.0
    for index, weight in enumerate(weights):
        offset, turn = positions[index] - positions[heaviest], wrap(yaws[index] - yaws[heaviest])
        if squared(offset) < _CLUSTER**2 and abs(turn) < _CLUSTER_ANGLE:
            position, yaw, total = position + weight * offset, yaw + weight * turn, total + weight
    position, yaw = positions[heaviest] + position / total, wrap(yaws[heaviest] + yaw / total)
    covariance = np.zeros((3, 3))
    for index, weight in enumerate(weights):
        offset = positions[index] - position
        error = offset.real, offset.imag, wrap(yaws[index] - yaw)
        for row in range(3):
            for column in range(3):
                covariance[row, column] += weight * error[row] * error[column]
    return position, yaw, covariance
