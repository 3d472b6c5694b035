"""A level vehicle's IMU: accelerations, then turn rates, each forward, left and up."""

import numpy as np

from passerby.core.jit import Record, scalar
from passerby.core.seeding import normal_pair

GRAVITY = 9.81
# Standard deviations, of a cheap part that has been roughly calibrated:
NOISE = np.repeat([0.15, 0.01], 3)  # of one sample
BIAS = np.repeat([0.08, 0.002], 3)  # through one drive


@scalar
def feel(car: Record, acceleration: complex, turn_rate: float, samples: np.ndarray) -> None:
    """Fill [samples, 6] of a steady motion. The car has a `random_state` and an `imu_bias`."""
    true = acceleration.real, acceleration.imag, GRAVITY, 0.0, 0.0, turn_rate
    for sample in range(len(samples)):
        for axis in range(6):
            noise = NOISE[axis] * normal_pair(car).real
            samples[sample, axis] = true[axis] + car.imu_bias[axis] + noise
