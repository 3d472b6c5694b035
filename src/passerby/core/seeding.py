"""Random numbers that depend only on (split, seed, episode number)."""

import hashlib
import math
from typing import Any

import numpy as np

from passerby.core.jit import Record, scalar

SPLITS = ("train", "validation", "test")

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def derive_seed(*parts: str | int) -> int:
    """A 63-bit seed that differs for any two lists of parts."""
    digest = hashlib.sha256("/".join(map(str, parts)).encode()).digest()
    return int.from_bytes(digest[:8], "little") >> 1


@scalar
def _mix(bits: np.uint64) -> np.uint64:
    """SplitMix64's output function."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@scalar
def start_stream(stream: Record, key: int, number: int) -> None:
    """Seed the `random_state` field of a record for episode `number` of the series `key`."""
    stream.random_state = _mix(np.uint64(key) ^ _mix(np.uint64(number) + _GOLDEN))


@scalar
def uniform(stream: Record, low: float, high: float) -> float:
    stream.random_state += _GOLDEN
    return low + (high - low) * float(_mix(stream.random_state) >> np.uint64(11)) * 2.0**-53


@scalar
def normal_pair(stream: Record) -> complex:
    """Two independent standard normal numbers."""
    radius = math.sqrt(-2 * math.log(1 - uniform(stream, 0.0, 1.0)))
    angle = uniform(stream, 0.0, math.tau)
    return complex(radius * math.cos(angle), radius * math.sin(angle))


@scalar
def pick(stream: Record, count: int) -> int:
    """One of 0 to `count` - 1."""
    return int(uniform(stream, 0.0, float(count)))


@scalar
def chance(stream: Record, probability: float) -> bool:
    return uniform(stream, 0.0, 1.0) < probability


@scalar
def hashed(key: int | np.uint64, counter: int) -> np.uint64:
    """64 random bits that depend only on the two numbers."""
    return _mix((np.uint64(key) ^ _mix(np.uint64(counter))) + _GOLDEN)


@scalar
def hashed_share(key: int | np.uint64, counter: int) -> float:
    """The same, as a number in [0, 1)."""
    return float(hashed(key, counter) >> np.uint64(11)) * 2.0**-53


def hashed_uniform(key: int, *counters: np.ndarray) -> np.ndarray:
    """Numbers in [0, 1) that depend only on `key` and, element by element, on the counters."""
    bits: Any = np.uint64(key)
    for counter in counters:
        bits = _mix((bits ^ counter.astype(np.uint64)) + _GOLDEN)
    return (bits >> np.uint64(11)) * 2.0**-53
