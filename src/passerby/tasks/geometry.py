"""True geometry round the robot. World models learn to predict it; no policy is given it."""

from typing import Any

import numpy as np

from passerby.core.robot import Robot
from passerby.sim.sensors.ranges import MAX_RANGE, measure_ranges
from passerby.sim.sensors.road_ranges import road_ranges
from passerby.sim.sensors.survey import Surveyor
from passerby.tasks.camera import CameraTask
from passerby.tasks.driving import DrivingTask

BEAMS = 24

# Both fans run from right to left and are symmetric, so reversing one mirrors it.
_EVEN = np.linspace(-1, 1, BEAMS)
ROOM_ANGLES = 0.9 * _EVEN + 1.7 * _EVEN**3  # closest together straight ahead
_CONE_WAYS = np.exp(1j * (0.4 * _EVEN + 0.65 * _EVEN**3))
_ROUND_WAYS = np.exp(1j * (0.6 * _EVEN + 1.8 * _EVEN**3))
_FORESIGHT = 1.0  # seconds


def view_angles(robot: Robot) -> np.ndarray:
    return robot.camera.yaw + np.arctan(_EVEN * np.tan(robot.camera.field_of_view / 2))


def surveyor_of(task: CameraTask) -> Surveyor:
    return Surveyor(task.simulator, view_angles(task.robot), ROOM_ANGLES)


def true_geometry(task: CameraTask) -> dict[str, np.ndarray]:
    """Metres to solids and to people, [N, 2, BEAMS] float32 each.

    `view` is along rays across the image. `room` is how far the whole robot could drive in each of
    ROOM_ANGLES, which also counts a corner that has just left the image.
    """
    return {
        "view": measure_ranges(task.simulator, view_angles(task.robot)),
        "room": measure_ranges(task.simulator, ROOM_ANGLES, task.robot.radius),
    }


def road_geometry(task: DrivingTask) -> dict[str, np.ndarray]:
    """The `road_ranges` across the cone, and those nearly all round with each road user a second
    further on: [N, 4, BEAMS] each."""
    roads, limit = task.replay.roads, float(task.robot.cone.range)
    return {
        "view": road_ranges(roads, _CONE_WAYS, limit, 0.0),
        "room": road_ranges(roads, _ROUND_WAYS, limit, _FORESIGHT),
    }


def nearness(ranges: Any) -> Any:
    """Of an array or a tensor: 0 for nothing in range, rising to 2.7 at contact."""
    return 3 / (1 + ranges) - 3 / (1 + MAX_RANGE)
