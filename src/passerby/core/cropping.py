"""Making a real camera's picture look like one from the camera that a policy knows."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from passerby.core.robot import CameraSpec


class Intrinsics(NamedTuple):
    """A pinhole's, in shares of the picture's width and height, so that they survive resizing."""

    focal_x: float
    focal_y: float
    centre_x: float = 0.5
    centre_y: float = 0.5
    distortion: tuple[float, ...] = ()  # OpenCV's k1, k2, p1, p2, k3 and so on; cropping ignores it

    @classmethod
    def of_pixels(
        cls, size: tuple[int, int], focal_x: float, focal_y: float, x: float, y: float
    ) -> "Intrinsics | None":
        """None if they make no sense. In pixels, (0, 0) is the middle of the first."""
        width, height = size
        if not (0 < focal_x < 1e7 and 0 < focal_y < 1e7 and 0 < x < width and 0 < y < height):
            return None
        return cls(focal_x / width, focal_y / height, (x + 0.5) / width, (y + 0.5) / height)

    @classmethod
    def of_angle(cls, size: tuple[int, int], field_of_view: float) -> "Intrinsics":
        focal = 0.5 / math.tan(field_of_view / 2)
        return cls(focal, focal * size[0] / size[1])

    @classmethod
    def assumed(cls, size: tuple[int, int], camera: CameraSpec) -> "Intrinsics":
        """Those of a picture whose largest middle part shows what `camera` would."""
        width, height = size
        focal = (
            min(width, height * camera.width / camera.height)
            / 2
            / math.tan(camera.field_of_view / 2)
        )
        return cls(focal / width, focal / height)


def usable_field_of_view(lens: Intrinsics, camera: CameraSpec) -> float:
    """Radians across: the camera's own, or less if the real picture does not reach so far."""
    across = min(lens.centre_x, 1 - lens.centre_x) / lens.focal_x
    upright = min(lens.centre_y, 1 - lens.centre_y) / lens.focal_y * camera.width / camera.height
    return min(camera.field_of_view, 2 * math.atan(min(across, upright)))


def cropped(picture: Image.Image, lens: Intrinsics, camera: CameraSpec) -> np.ndarray:
    """[H, W, 3] uint8: the camera's field of view round the optical axis, at its resolution."""
    reach = math.tan(usable_field_of_view(lens, camera) / 2)
    half = reach * np.array([lens.focal_x, lens.focal_y * camera.height / camera.width])
    centre = np.array([lens.centre_x, lens.centre_y])
    left, top, right, bottom = (np.clip([centre - half, centre + half], 0, 1) * picture.size).flat
    size = camera.width, camera.height
    return np.asarray(picture.resize(size, Image.Resampling.BILINEAR, (left, top, right, bottom)))
