"""Robots that need no file. The last four are near their makers' figures, not measured."""

from math import radians
from typing import Any

from passerby.core.robot import CameraSpec, LaserSpec, Robot

# Ten thin rays pass between a person's legs.
_SECTORS: dict[str, Any] = {"rays": 25, "ray_span": radians(240), "ray_kind": "sector"}

_ROBOTS = [
    Robot(
        name="classic",
        kinematics="holonomic",
        radius=0.3,
        height=1.21,
        max_speed=1.0,
        max_turn_rate=0.5,
        camera=CameraSpec(z=1.21, field_of_view=radians(75.7)),
        laser=LaserSpec(z=0.2),
    ),
    Robot(
        name="pepper",
        kinematics="holonomic",
        radius=0.3,
        height=1.21,
        max_speed=1.0,
        max_turn_rate=1.5,
        inertia=0.15,
        camera=CameraSpec(z=1.15, field_of_view=radians(44.3), shake=0.005),
        laser=LaserSpec(z=0.2),
    ),
    Robot(
        name="turtlebot3",  # the Waffle Pi, which has a camera
        radius=0.22,
        height=0.141,
        max_speed=0.26,
        max_turn_rate=1.82,
        max_acceleration=2.5,
        max_turn_acceleration=3.2,
        camera=CameraSpec(x=0.073, y=-0.011, z=0.094, field_of_view=radians(62.2), height=48),
        laser=LaserSpec(x=-0.064, z=0.132, min_range=0.12, max_range=3.5, **_SECTORS),
    ),
    Robot(
        name="turtlebot4",
        radius=0.175,
        height=0.351,
        max_speed=0.31,
        max_turn_rate=1.9,
        max_acceleration=0.9,
        max_turn_acceleration=7.7,
        camera=CameraSpec(x=-0.06, z=0.244, field_of_view=radians(69), height=48),
        laser=LaserSpec(
            x=-0.04, z=0.193, yaw=radians(90), min_range=0.15, max_range=12.0, **_SECTORS
        ),
    ),
    Robot(
        name="jetbot",
        radius=0.1,
        height=0.14,
        max_speed=0.4,
        max_turn_rate=2.0,
        inertia=0.1,
        # The middle of its fisheye image, rectified.
        camera=CameraSpec(x=0.06, z=0.09, pitch=radians(-15), field_of_view=radians(100)),
    ),
    Robot(
        name="covy",  # a JetBot with a laser and a depth camera, held to the paper's speeds
        radius=0.1,
        height=0.25,
        max_speed=0.2,
        max_turn_rate=2.0,
        camera=CameraSpec(x=0.06, z=0.24, field_of_view=radians(69), height=48),
        laser=LaserSpec(z=0.18, min_range=0.15, max_range=12.0),
    ),
]

PRESETS = {robot.name: robot for robot in _ROBOTS}
