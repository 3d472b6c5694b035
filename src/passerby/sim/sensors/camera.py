"""The robot's camera: colour, depth and labels at any resolution."""

import math

import numpy as np

from passerby.core.errors import InputError, require_whole
from passerby.core.robot import MAX_IMAGE_SIDE, CameraSpec
from passerby.sim.sensors.frame import Easel, Frames, Lens, draw_frame, new_easel
from passerby.sim.sensors.instances import most_meshes
from passerby.sim.sensors.raster import LANES
from passerby.sim.sensors.shading import sky_tints
from passerby.sim.simulator import Simulator

MAX_PIXELS = 2**30  # in a whole batch

Resolution = int | tuple[int, int] | None
"""A side, (height, width), or None for that of the robot's camera."""


class Camera:
    def __init__(
        self,
        simulator: Simulator,
        resolution: Resolution = None,
        depth: bool = False,
        labels: bool = False,
        tolerance: float = 1.0,
    ) -> None:
        """The field of view spans the width. Coarser meshes stand in where they are within
        `tolerance` pixels of the true ones."""
        sides = _sides(simulator.scene.robot.resolution if resolution is None else resolution)
        shape, nothing = (simulator.count, *sides), (simulator.count, 0, 0)
        if math.prod(shape) > MAX_PIXELS:
            raise InputError(
                f"{shape[0]:,} images of {sides[0]} x {sides[1]} are over the limit of "
                f"{MAX_PIXELS:,} pixels; use fewer environments or a lower resolution"
            )
        self._simulator, device = simulator, simulator.device
        self._blank = device.put(new_frames(nothing, nothing, nothing))
        self.frames = device.put(
            new_frames(shape, shape if depth else nothing, shape if labels else nothing)
        )
        self._samples = 2 if "antialiasing" in simulator.scene.effects else 1
        self._strips = sides[1] if device.splits_frames else 1
        self._kits = {n: self._kit(sides, n, tolerance) for n in {1, self._samples}}

    def capture(self, envs: np.ndarray) -> Frames:
        """Draw the environments with these indices into `frames`, and leave the others."""
        frames = self.frames
        if self._samples == 1:
            self._draw(1, frames, envs)
            return frames
        self._draw(self._samples, self._blank._replace(image=frames.image), envs)
        if frames.depth.size or frames.labels.size:  # these stay those of each pixel's centre
            self._draw(1, frames._replace(image=self._blank.image), envs)
        return frames

    def _draw(self, samples: int, frames: Frames, envs: np.ndarray) -> None:
        simulator, (lens, easel) = self._simulator, self._kits[samples]
        scene = simulator.state, simulator.device_stage.places, simulator.device_assets
        simulator.device.run(draw_frame, envs, self._strips, (*scene, lens, frames, easel))

    def _kit(self, sides: tuple[int, ...], samples: int, tolerance: float) -> tuple[Lens, Easel]:
        scene, device = self._simulator.scene, self._simulator.device
        lens = lens_of(scene.robot.camera, sides, samples, tolerance)
        # With a thread per column, projecting a corner again is cheaper than keeping it.
        vertices = 4 if device.splits_frames else int(scene.assets.meshes["vertex_count"].max())
        sizes = lens.rows, lens.columns // self._strips, vertices, most_meshes(self._simulator)
        easel = device.scratch(
            self._simulator.count * self._strips, lambda new: new_easel(new, *sizes)
        )
        return device.put(lens), easel


def new_frames(image: tuple[int, ...], depth: tuple[int, ...], labels: tuple[int, ...]) -> Frames:
    return Frames(
        np.zeros((*image, 3), np.uint8), np.zeros(depth, np.float32), np.zeros(labels, np.uint8)
    )


def _sides(resolution: int | tuple[int, int]) -> tuple[int, ...]:
    sides = tuple(resolution) if isinstance(resolution, tuple | list) else (resolution,) * 2
    if len(sides) != 2:
        raise InputError(f"resolution must be a side or (height, width), not {resolution}")
    for side in sides:
        require_whole("resolution", side, 1, MAX_IMAGE_SIDE)
    return sides


def lens_of(spec: CameraSpec, sides: tuple[int, ...], samples: int, tolerance: float) -> Lens:
    focal = sides[1] / 2 / math.tan(spec.field_of_view / 2)
    return Lens(
        offset=complex(spec.x, spec.y),
        z=float(spec.z),
        yaw=float(spec.yaw),
        pitch=float(spec.pitch),
        focal=focal * samples,
        rows=int(sides[0]) * samples,
        columns=int(sides[1]) * samples,
        samples=samples,
        tolerance=tolerance / focal,
        sky=sky_tints(sides[0] * samples),
        row_numbers=np.arange(sides[0] * samples + LANES, dtype=np.float32),
    )
