"""What may reach the wheels: speeds from which the robot can stop, and no sudden starts."""

import cmath
import math

import numpy as np

from passerby.core.drive_settings import DriveSettings
from passerby.core.robot import LaserSpec, Robot
from passerby.core.scans import Scan

_MARGIN = 0.03  # metres left after stopping
_REACTION = 0.3  # seconds from a beam to the brakes
_CREEP = 0.02  # m/s: it stops rather than go slower
_TURN_ACCELERATION = 8.0  # rad/s^2
_AHEAD = LaserSpec(z=1, rays=5, ray_span=math.radians(48), ray_kind="sector")


def is_unknown(scan: Scan, bearing: float = 0.0) -> bool:
    """Whether some 12 degrees of the 60 round that way have no beam that is known."""
    offset, first = scan.beams.offset * cmath.rect(1, -bearing), scan.beams.first_angle - bearing
    turned = Scan(scan.ranges, scan.beams._replace(offset=offset, first_angle=first))
    return bool(np.isnan(turned.rays(_AHEAD)).any())


class Governor:
    """Commands are (forward, sideways, turn). Points are complex, in the robot's frame."""

    def __init__(self, robot: Robot, settings: DriveSettings) -> None:
        self._radius, self._reaction = robot.radius, _REACTION + robot.action_delay + robot.inertia
        self._braking = min(settings.max_acceleration, robot.max_acceleration or math.inf)
        turning = min(_TURN_ACCELERATION, robot.max_turn_acceleration or math.inf)
        self._accelerations = self._braking, turning
        self.pace = min(settings.max_speed / robot.max_speed, 1.0)
        """The share of the robot's own speeds that is allowed."""
        self.largest = self.pace * robot.largest_command.astype(float)

    def limited(self, command: np.ndarray) -> np.ndarray:
        command = command.clip(-self.largest, self.largest)
        command[:2] /= max(math.hypot(*command[:2]) / self.largest[0], 1)
        return command

    def ramped(self, before: np.ndarray, wish: np.ndarray, seconds: float) -> np.ndarray:
        change = wish - before
        sizes = math.hypot(*change[:2]), abs(change[2])
        shift, turn = (
            min(most * seconds / max(size, 1e-9), 1.0)
            for most, size in zip(self._accelerations, sizes, strict=True)
        )
        return before + change * (shift, shift, turn)

    def stopping_distance(self, speed: float) -> float:
        return _MARGIN + speed * self._reaction + speed**2 / (2 * self._braking)

    def slowed(
        self, wish: np.ndarray, going: list[complex], points: np.ndarray
    ) -> np.ndarray | None:
        """The wish, at a speed that leaves twice the room to stop. None if an obstacle is within
        the stopping distance, of a velocity that it is `going` at, or of a creep the wished way."""
        for each in going:
            if abs(each) > _CREEP and self.gap(points, each) < self.stopping_distance(abs(each)):
                return None
        if (way := complex(*wish[:2])) == 0:
            return wish
        room = max(min(self.gap(points, way), 1e3) - _MARGIN, 0) / 2
        speed = self._braking * (
            math.sqrt(self._reaction**2 + 2 * room / self._braking) - self._reaction
        )
        share = min(speed / abs(way), 1.0)
        return None if speed < _CREEP else wish * (share, share, 1)

    def gap(self, points: np.ndarray, way: complex) -> float:
        """Metres that the robot could slide that way before it touched a point."""
        points = points * way.conjugate() / abs(way)
        points = points[(points.real > 0) & (abs(points.imag) < self._radius)]
        return float((points.real - np.sqrt(self._radius**2 - points.imag**2)).min(initial=np.inf))
