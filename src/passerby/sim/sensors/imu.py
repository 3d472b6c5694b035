"""A level vehicle's IMU: accelerations, then turn rates, each forward, left and up."""

import numpy as np
from scipy.interpolate import CubicSpline

GRAVITY = 9.81
# Standard deviations, of a cheap part that has been roughly calibrated:
NOISE = np.repeat([0.15, 0.01], 3)  # of one sample
BIAS = np.repeat([0.08, 0.002], 3)  # through one drive


def measure_imu(
    position: np.ndarray,
    yaw: np.ndarray,
    interval: float,
    samples: int,
    random: np.random.Generator,
) -> np.ndarray:
    """[T - 1, samples, 6] between T poses that lie on a smooth path, `interval` seconds apart."""
    times = interval * np.arange(len(yaw))
    between = times[:-1, None] + interval * (np.arange(samples) + 0.5) / samples
    heading = CubicSpline(times, np.unwrap(yaw))
    acceleration = CubicSpline(times, position)(between, 2) * np.exp(-1j * heading(between))
    true = np.zeros((*between.shape, 6))
    true[..., 0], true[..., 1], true[..., 2] = acceleration.real, acceleration.imag, GRAVITY
    true[..., 5] = heading(between, 1)
    return (true + random.normal(0, BIAS) + random.normal(0, NOISE, true.shape)).astype(np.float32)
