"""The settings of `place`, `segmenter` and `odometry`."""

from dataclasses import dataclass
from typing import Literal

from passerby.core.errors import InputError, require_ranges

SIDE_STEP = 4  # pixels


@dataclass(frozen=True)
class PerceptionSettings:
    """The networks of place, segmenter and odometry. Each has defaults of its own."""

    network: Literal["small", "paper"] = "small"
    """As --size sets it."""
    width: int = 128
    """Pixels that pictures are scaled to. A segmenter's --data keep their size, up to 320."""
    height: int = 64
    """Likewise."""
    frames: int = 24_000
    """Most frames of towns to learn from, if no --data are given. Each takes up to 32 kB."""
    batch: int = 32
    """Pictures, or pairs of them, in each update."""
    learning_rate: float = 4e-3
    """The peak, from which it falls to 0."""
    classes: int = 9
    """The segmenter's. Higher values in a mask are unlabelled. Default: only 255 is."""
    sensors: Literal["both", "camera", "imu"] = "both"
    """What odometry gets."""

    def check(self) -> None:
        most = {"width": 2048, "height": 2048, "frames": 2_000_000, "batch": 4096, "classes": 255}
        require_ranges(self, "--perception", most, {"learning_rate": 1})
        if min(self.width, self.height) < 32 or self.width % SIDE_STEP or self.height % SIDE_STEP:
            raise InputError(
                f"--perception.width and .height must be multiples of {SIDE_STEP}, from 32 up"
            )
