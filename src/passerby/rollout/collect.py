"""Recording a policy's episodes in the form that the store keeps."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from passerby.core import car
from passerby.core.car import Car
from passerby.core.robot import Robot
from passerby.rollout.nudged import Nudged
from passerby.rollout.policy import Policy
from passerby.sim.state import TIME_STEP
from passerby.tasks.base import BatchedTask
from passerby.tasks.camera import CameraTask
from passerby.tasks.driving import DrivingTask
from passerby.tasks.geometry import road_geometry, true_geometry
from passerby.tasks.task import Task

DREAMED = "keyboard, in a dream"  # a store's policy

_VECTOR_BYTES = 900  # about, of one step


def frame_bytes(robot: Robot | Car, depth: bool = False, labels: bool = False) -> int:
    return (3 + 4 * depth + labels) * math.prod(robot.resolution) + _VECTOR_BYTES


def frame(task: BatchedTask, policy: Policy | None = None) -> dict[str, np.ndarray]:
    """The observation; with an image, the true geometry that a world model learns from; with a
    car, which scene it is in; and whether a `Nudged` policy's next action is a nudge."""
    fields = dict(task.host_observation)
    if isinstance(task, CameraTask):
        fields |= true_geometry(task)
    if isinstance(task, DrivingTask):
        fields |= {"scene": task.episodes["scene"]} | (
            road_geometry(task) if "image" in fields else {}
        )
    return fields | ({"nudged": policy.is_nudged()} if isinstance(policy, Nudged) else {})


def source_of(robot: Robot | Car, policy: str) -> dict[str, Any]:
    """What every store says of what made it."""
    if isinstance(robot, Car):
        terms = {"policy": policy, "time_step": car.TIME_STEP}
        return {"task": "driving", "cone": asdict(robot.cone)} | terms
    return {"task": "camera", "robot": asdict(robot), "policy": policy, "time_step": TIME_STEP}


def describe_source(task: Task | DrivingTask, policy: str) -> dict[str, Any]:
    own = {"task": task.name, "time_step": task.time_step, "scene": task.scene.name}
    return source_of(task.robot, policy) | own | {"split": task.split}
