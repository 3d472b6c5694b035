"""Geometry on the ground. A point or vector is the complex number x + iy, in metres.

Multiplying by `1j` turns a vector left by a right angle, multiplying by `direction(yaw)` turns it
by `yaw`, and multiplying by that direction's conjugate takes it into a frame that faces `yaw`.
"""

import math

import numpy as np

from passerby.core.jit import scalar


@scalar
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@scalar
def cross(a: complex, b: complex) -> float:
    """Positive when `b` points to the left of `a`."""
    return a.real * b.imag - a.imag * b.real


@scalar
def squared(a: complex) -> float:
    return dot(a, a)


@scalar
def length(a: complex) -> float:
    return math.sqrt(squared(a))


@scalar
def unit(a: complex) -> complex:
    """`a` at length 1; zero stays zero."""
    return a * (1.0 / max(length(a), 1e-300))


@scalar
def direction(yaw: float) -> complex:
    return complex(math.cos(yaw), math.sin(yaw))


@scalar
def bearing(a: complex) -> float:
    return math.atan2(a.imag, a.real)


@scalar
def wrap(angle: float) -> float:
    """The same angle in [-pi, pi)."""
    return (angle + math.pi) % math.tau - math.pi


@scalar
def squared_distance_to_segment(point: complex, start: complex, end: complex) -> float:
    span, offset = end - start, point - start
    share = min(max(dot(offset, span) / squared(span), 0.0), 1.0)
    return squared(offset - share * span)


def to_points(xy: np.ndarray) -> np.ndarray:
    """[..., 2] floats to [...] complex."""
    return xy[..., 0] + 1j * xy[..., 1]


def to_xy(points: np.ndarray) -> np.ndarray:
    """[...] complex to [..., 2] floats."""
    return np.stack([points.real, points.imag], axis=-1)
