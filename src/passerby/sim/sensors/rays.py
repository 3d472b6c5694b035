"""The rays that a laser policy gets of each scan."""

from typing import Any, NamedTuple

import numpy as np

from passerby.core.errors import InputError
from passerby.core.jit import scalar
from passerby.core.scans import Beams, RayFan, Scan, fill_gaps, resample
from passerby.sim.sensors.laser import Laser
from passerby.sim.simulator import Simulator


class Scratch(NamedTuple):
    misses: np.ndarray  # [workers, rays] float32


class Rays:
    """`ranges` is [N, rays] float32 metres from the robot's centre, from right to left."""

    def __init__(self, simulator: Simulator, laser: Laser) -> None:
        spec, self._device, self._laser = laser.spec, simulator.device, laser
        if np.isnan(Scan(np.full(spec.beams, np.inf, np.float32), laser.beams).rays(spec)).any():
            raise InputError(
                f"the laser of {simulator.scene.robot.name} has no beam near some of its "
                f"{spec.rays} rays; lower laser.rays or laser.ray_span in the robot file"
            )
        self._fan = RayFan.of(spec)
        self.ranges = self._device.put(np.zeros((simulator.count, spec.rays), np.float32))
        self._scratch = self._device.scratch(
            simulator.count, lambda new: Scratch(new((spec.rays,), np.float32))
        )

    def update(self, envs: np.ndarray) -> None:
        """From the laser's last scans."""
        given = self._laser.scan, self._laser.beams, self._fan, self.ranges, 0, self._scratch
        self._device.run(make_rays, envs, 1, given, 8)


@scalar
def make_rays(
    env: int,
    part: int,
    worker: int,
    scans: np.ndarray,
    beams: Beams,
    fan: RayFan,
    rays: np.ndarray,
    unused: Any,
    scratch: Scratch,
) -> None:
    resample(scans[env], beams, fan, rays[env], scratch.misses[worker])
    fill_gaps(rays[env])
