"""The tasks by name, and the scene and robot that each has by default."""

from collections.abc import Sequence
from pathlib import Path

from passerby.core.robot import Robot
from passerby.core.settings import DEFAULT_SCENES, SceneOptions
from passerby.scenes.catalog import Source, load_scene
from passerby.scenes.scene import Scene
from passerby.tasks.camera import CameraTask
from passerby.tasks.crowd import USUAL_ROBOT, CrowdTask
from passerby.tasks.lidar import LidarTask
from passerby.tasks.task import Task

TASKS: dict[str, type[Task]] = {"camera": CameraTask, "lidar": LidarTask, "crowd": CrowdTask}


def scene_for_task(
    task: str,
    scene: Source | Sequence[Source] | None,
    robot: str | Path | Robot | None,
    options: SceneOptions,
    split: str = "train",
) -> Scene:
    robot = robot or (USUAL_ROBOT if task == "crowd" else None)
    return load_scene(DEFAULT_SCENES[task] if scene is None else scene, robot, options, split)
