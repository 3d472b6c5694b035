"""What a camera shows of people, and the geometry that turns its pixels into directions."""

import math
from typing import NamedTuple

import numpy as np

from passerby.core.cropping import Intrinsics

JOINTS = 17
"""COCO's: the nose, then left and right eye, ear, shoulder, elbow, wrist, hip, knee and ankle."""


class Detections(NamedTuple):
    """In pixels from the picture's top left corner."""

    boxes: np.ndarray  # [N, 4] left, top, right, bottom
    joints: np.ndarray  # [N, JOINTS, 2] x, y; NaN where not found


class View(NamedTuple):
    lens: Intrinsics
    size: tuple[int, int]  # width, height
    pitch: float = 0.0  # radians up
    height: float | None = None  # metres above level ground

    @property
    def focal(self) -> float:
        """Pixels, upright."""
        return self.lens.focal_y * self.size[1]

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """[..., 2] to [..., 3] metres forward, left and up, on the level, per metre of depth."""
        lens = self.lens
        x = (pixels[..., 0] / self.size[0] - lens.centre_x) / lens.focal_x
        y = (pixels[..., 1] / self.size[1] - lens.centre_y) / lens.focal_y
        if any(lens.distortion):
            x, y = _undistorted(x, y, lens.distortion)
        cos, sin = math.cos(self.pitch), math.sin(self.pitch)
        return np.stack([cos + sin * y, -x, sin - cos * y], -1)

    def slopes(self, pixels: np.ndarray) -> np.ndarray:
        """[..., 2]: metres left and up per metre forward."""
        rays = self.rays(pixels)
        return rays[..., 1:] / rays[..., :1].clip(min=0.05)

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """[..., 3] metres forward, left and up to [..., 3] x, y and depth, without distortion."""
        lens, (forward, left, up) = self.lens, np.moveaxis(points, -1, 0)
        cos, sin = math.cos(self.pitch), math.sin(self.pitch)
        depth = np.maximum(cos * forward + sin * up, 1e-3)
        x = (lens.centre_x - lens.focal_x * left / depth) * self.size[0]
        y = (lens.centre_y - lens.focal_y * (cos * up - sin * forward) / depth) * self.size[1]
        return np.stack([x, y, depth], -1)


def _undistorted(
    seen_x: np.ndarray, seen_y: np.ndarray, distortion: tuple[float, ...]
) -> tuple[np.ndarray, np.ndarray]:
    (k1, k2, p1, p2, k3, k4, k5, k6, *_), x, y = (*distortion, *[0.0] * 8), seen_x, seen_y
    for _ in range(10):
        r = x * x + y * y
        radial = (1 + r * (k1 + r * (k2 + r * k3))) / (1 + r * (k4 + r * (k5 + r * k6)))
        shift = 2 * p1 * x * y + p2 * (r + 2 * x * x), 2 * p2 * x * y + p1 * (r + 2 * y * y)
        x, y = (seen_x - shift[0]) / radial.clip(0.3, 3), (seen_y - shift[1]) / radial.clip(0.3, 3)
    return x, y
