"""Where something stands on the ground, and which way it faces."""

import cmath
import math
from typing import Any, NamedTuple


class Pose(NamedTuple):
    """Also a frame, and a motion: the pose that it leads to from the origin."""

    position: complex = 0j
    yaw: float = 0.0

    @classmethod
    def of(cls, x: float, y: float, yaw: float) -> "Pose":
        return cls(complex(x, y), float(yaw))

    @classmethod
    def driven(cls, velocity: Any, seconds: float) -> "Pose":
        """The motion at a steady (forward, sideways, turn) velocity."""
        forward, sideways, turn = (float(part) * seconds for part in velocity)
        return cls(complex(forward, sideways) * cmath.rect(1, turn / 2), turn)

    def numbers(self) -> list[float]:
        return [self.position.real, self.position.imag, self.yaw]

    def velocity(self, seconds: float) -> list[float]:
        """The inverse of `driven`."""
        shift = self.position * cmath.rect(1 / seconds, -self.yaw / 2)
        return [shift.real, shift.imag, self.yaw / seconds]

    def outward(self, points: Any) -> Any:
        """Complex points of this frame, in the frame that it is given in."""
        return self.position + points * cmath.rect(1, self.yaw)

    def inward(self, points: Any) -> Any:
        return (points - self.position) * cmath.rect(1, -self.yaw)

    def then(self, motion: "Pose") -> "Pose":
        return Pose(self.outward(motion.position), math.remainder(self.yaw + motion.yaw, math.tau))

    def motion_to(self, other: "Pose") -> "Pose":
        return Pose(self.inward(other.position), math.remainder(other.yaw - self.yaw, math.tau))

    def exceeds(self, metres: float, radians: float) -> bool:
        return abs(self.position) > metres or abs(self.yaw) > radians
