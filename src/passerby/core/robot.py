"""The robot description: it drives the simulator and is stored with every policy.

Mounts are in the robot's frame: x forward and y left of its centre, z above the floor.
"""

import math
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from passerby.core.errors import InputError, require_between, require_choice, require_whole

LEFT, FORWARD, RIGHT = range(3)
KINEMATICS = ("differential", "holonomic")
LEAST_RADIUS = 0.2  # metres that a laser policy, and a route, keep clear round any robot's centre
MAX_IMAGE_SIDE = 4096  # pixels

_NETWORK_STRIDE, _NETWORK_MOST, _NETWORK_USUAL = 16, 256, 64  # pixels


def _between(low: float, high: float, **default: Any) -> Any:
    return field(metadata={"range": (low, high)}, **default)


def _check_ranges(part: Any, prefix: str = "") -> None:
    for each in fields(part):
        if "range" in each.metadata and (value := getattr(part, each.name)) is not None:
            require = require_whole if each.type is int else require_between
            require(prefix + each.name, value, *each.metadata["range"])


@dataclass(frozen=True, kw_only=True)
class CameraSpec:
    """A pinhole camera with square pixels."""

    z: float = _between(0.02, 2.5)
    field_of_view: float = _between(0.1, 2.8)
    """Across the image's width."""
    x: float = _between(-1, 1, default=0.0)
    y: float = _between(-1, 1, default=0.0)
    pitch: float = _between(-1.2, 1.2, default=0.0)
    """Upward."""
    yaw: float = _between(-math.tau, math.tau, default=0.0)
    width: int = _between(1, MAX_IMAGE_SIDE, default=64)
    height: int = _between(1, MAX_IMAGE_SIDE, default=64)
    shake: float = _between(0, 0.05, default=0.0)
    """Radians that it tilts up per m/s^2 of forward acceleration."""

    def __post_init__(self) -> None:
        _check_ranges(self, "camera.")


@dataclass(frozen=True, kw_only=True)
class LaserSpec:
    """A level fan of beams, listed anticlockwise."""

    z: float = _between(0.02, 2.5)
    beams: int = _between(1, 8192, default=360)
    field_of_view: float = _between(0.01, math.tau + 0.01, default=math.tau)
    x: float = _between(-1, 1, default=0.0)
    y: float = _between(-1, 1, default=0.0)
    yaw: float = _between(-math.tau, math.tau, default=0.0)
    min_range: float = _between(0, 2, default=0.0)
    max_range: float = _between(0.1, 200, default=10.0)
    rays: int = _between(2, 512, default=10)
    """What a laser policy gets of a scan: so many ranges from the robot's centre, ..."""
    ray_span: float = _between(0.1, math.tau + 0.01, default=math.pi)
    """... evenly over this angle round its heading, ..."""
    ray_range: float = _between(0.3, 200, default=3.5)
    """... each at most this long."""
    ray_kind: str = "beam"
    """A ray is the `beam` closest to it in angle, or the shortest in its `sector`."""

    def __post_init__(self) -> None:
        _check_ranges(self, "laser.")
        require_choice("laser.ray_kind", self.ray_kind, ("beam", "sector"))
        if self.min_range >= self.max_range:
            raise InputError("laser.min_range must be below laser.max_range")

    @property
    def spacing(self) -> float:
        """Radians between beams. A fan has one at each edge; a full circle repeats none."""
        if self.field_of_view > math.tau - 0.01 or self.beams == 1:
            return math.tau / self.beams
        return self.field_of_view / (self.beams - 1)

    @property
    def angles(self) -> np.ndarray:
        """[beams] radians to the left of the laser's own x axis."""
        first = -min(self.field_of_view, math.tau) / 2 if self.beams > 1 else 0.0
        return first + self.spacing * np.arange(self.beams)

    @property
    def ray_angles(self) -> np.ndarray:
        """[rays] radians to the left of the robot's heading. Reversing them mirrors them."""
        is_circle = self.ray_span > math.tau - 0.01
        reach = math.pi * (1 - 1 / self.rays) if is_circle else self.ray_span / 2
        return np.linspace(-reach, reach, self.rays)


@dataclass(frozen=True, kw_only=True)
class Robot:
    """An upright cylinder on wheels. Units are metres, seconds and radians."""

    name: str
    kinematics: str = "differential"
    radius: float = _between(0.05, 1)
    height: float = _between(0.06, 2.5)
    """It passes under whatever is higher."""
    max_speed: float = _between(0.05, 3)
    max_turn_rate: float = _between(0.1, 8)
    max_acceleration: float | None = _between(0.05, 1000, default=None)
    max_turn_acceleration: float | None = _between(0.05, 1000, default=None)
    inertia: float = _between(0, 2, default=0.0)
    """The time constant with which velocity follows a command; 0 is instant."""
    action_delay: float = _between(0, 0.4, default=0.0)
    """From a command to the wheels."""
    camera: CameraSpec
    laser: LaserSpec | None = None

    def __post_init__(self) -> None:
        require_choice("kinematics", self.kinematics, KINEMATICS)
        _check_ranges(self)
        for name, sensor in (("camera", self.camera), ("laser", self.laser)):
            if sensor is not None and math.hypot(sensor.x, sensor.y) > self.radius:
                raise InputError(
                    f"{name}.x and {name}.y lie outside the robot's radius of {self.radius} m, "
                    "from where it could see through walls; give the radius that encloses it"
                )
            if sensor is not None and sensor.z > self.height:
                raise InputError(
                    f"{name}.z is above the robot's height of {self.height} m; raise `height`"
                )

    @cached_property
    def limits(self) -> np.ndarray:
        """The scale of a (forward, sideways, turn) velocity; none is zero."""
        return np.array([self.max_speed, self.max_speed, self.max_turn_rate], np.float32)

    @cached_property
    def largest_command(self) -> np.ndarray:
        return self.limits * np.array([1, self.kinematics == "holonomic", 1], np.float32)

    @cached_property
    def moves(self) -> np.ndarray:
        """[3, 3]: the (forward, sideways, turn) command of LEFT, FORWARD and RIGHT."""
        return np.array([[0, 0, 1], [1, 0, 0], [0, 0, -1]], np.float32) * self.limits

    @property
    def resolution(self) -> tuple[int, int]:
        return self.camera.height, self.camera.width

    def for_learning(self) -> "Robot":
        """The same robot, with its image scaled to 64 pixels wide unless the networks take it."""
        if all(side % _NETWORK_STRIDE == 0 and side <= _NETWORK_MOST for side in self.resolution):
            return self
        strides = round(_NETWORK_USUAL * self.camera.height / self.camera.width / _NETWORK_STRIDE)
        height = min(max(strides, 1) * _NETWORK_STRIDE, _NETWORK_MOST)
        return replace(self, camera=replace(self.camera, width=_NETWORK_USUAL, height=height))

    def is_like(self, other: "Robot") -> bool:
        """Whether a policy for one suits the other, whatever they are called."""
        return replace(self, name=other.name).for_learning() == other.for_learning()

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> "Robot":
        laser = LaserSpec(**values["laser"]) if values.get("laser") else None
        sensors: dict[str, Any] = {"camera": CameraSpec(**values["camera"]), "laser": laser}
        return cls(**values | sensors)
