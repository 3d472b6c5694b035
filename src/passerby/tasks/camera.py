"""Task `camera`: reach a goal among people, from one small image."""

from typing import Any

import numpy as np

from passerby.scenes.scene import Scene
from passerby.sim.sensors.camera import Camera, Resolution
from passerby.sim.sensors.frame import Frames
from passerby.sim.state import TIME_STEP
from passerby.tasks.judge import scoring_of
from passerby.tasks.task import Observation, Task


class CameraTask(Task):
    """It senses `image` [N, H, W, 3] uint8 and, if asked for, `depth` and `labels` [N, H, W]."""

    name, time_step, usual_levels = "camera", TIME_STEP, "all"

    def __init__(
        self,
        scene: Scene,
        count: int,
        *,
        resolution: Resolution = None,
        depth: bool = False,
        labels: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(scene, count, **options)
        self.camera = Camera(self.simulator, resolution, depth, labels)
        self.scoring = scoring_of(self.scene)

    def _sensed(self) -> Observation:
        return {name: each for name, each in self.camera.frames._asdict().items() if each.size}

    def _renew_arrays(self) -> None:
        self.camera.frames = Frames(*map(self.simulator.device.empty_like, self.camera.frames))

    def _sense(self, envs: np.ndarray) -> None:
        self.camera.capture(envs)
