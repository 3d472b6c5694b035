"""What the three perception networks learn from and are run on. Images are [N, H, W, 3] uint8."""

from typing import NamedTuple

import numpy as np

UNLABELLED = 255
IMU_SAMPLES = 10  # between two frames


class Labelled(NamedTuple):
    images: np.ndarray
    labels: np.ndarray | None  # [N, H, W] uint8: a class, or UNLABELLED
    names: list[str]


class Traversals(NamedTuple):
    """Views of known places, and views to look up among them."""

    references: np.ndarray
    queries: np.ndarray
    matches: np.ndarray | None  # [queries, references] bool: whether the two show one place
    reference_names: list[str]
    query_names: list[str]


class Pairs(NamedTuple):
    """Two views of each place. Views of different places may be alike only if they are `near`."""

    first: np.ndarray
    second: np.ndarray
    places: np.ndarray  # [N] complex: under 1 apart is near
    offsets: np.ndarray | None = None  # [N, 3]: the first is so far ahead, left and turned


class Clip(NamedTuple):
    name: str
    images: np.ndarray  # [T, H, W] uint8, grey
    imu: np.ndarray  # [T - 1, IMU_SAMPLES, 6] m/s^2, then rad/s; forward, left and up
    intervals: np.ndarray  # [T - 1] seconds
    poses: np.ndarray | None  # [T, 4, 4] from the camera (x forward, y left, z up) to the world


def grey(images: np.ndarray) -> np.ndarray:
    """[..., 3] RGB to [...] uint8."""
    return (images @ np.array([0.299, 0.587, 0.114], np.float32)).astype(np.uint8)
