"""Recording a policy's episodes in the form that the store keeps."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from passerby.core.errors import InputError
from passerby.sim.state import TIME_STEP
from passerby.tasks.camera import CameraTask
from passerby.tasks.geometry import true_geometry

FRAME_BYTES = 12_800  # a 64 x 64 image and its vectors


def frame(task: CameraTask) -> dict[str, np.ndarray]:
    """The observation, and the true geometry that a world model learns from."""
    return task.observation | true_geometry(task)


def describe_source(task: CameraTask, policy: str) -> dict[str, Any]:
    return {
        "task": "camera",
        "scene": task.scene.name,
        "robot": asdict(task.robot),
        "policy": policy,
        "split": task.split,
        "time_step": TIME_STEP,
    }


def require_disk_space(folder: Path, frames: int, option: str) -> None:
    existing = next(
        path for path in (folder.absolute(), *folder.absolute().parents) if path.exists()
    )
    free, needed = shutil.disk_usage(existing).free, frames * FRAME_BYTES
    if free < needed:
        raise InputError(
            f"{frames:,} frames need {needed / 1e6:,.0f} MB in {folder}, but the disk has "
            f"{free / 1e6:,.0f} MB free; free some space or lower {option}"
        )
