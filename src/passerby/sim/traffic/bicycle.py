"""Nocturne's bicycle model."""

import math

from passerby.core.car import TIME_STEP
from passerby.core.jit import scalar
from passerby.core.plane import direction, scaled


@scalar
def slip_of(steering: float) -> complex:
    """The way that the car's middle moves, in the car's own frame."""
    return direction(math.atan(math.tan(steering) / 2))


@scalar
def bicycle(
    position: complex, yaw: float, speed: float, length: float, acceleration: float, slip: complex
) -> tuple[complex, float, float]:
    """The position, yaw and speed one step later. Braking past rest reverses."""
    metres = (speed + acceleration * TIME_STEP / 2) * TIME_STEP
    turn = 2 * metres * slip.imag / length  # 2 sin(slip) is cos(slip) tan(steering)
    moved = scaled(direction(yaw) * slip, metres)
    return position + moved, yaw + turn, speed + acceleration * TIME_STEP
