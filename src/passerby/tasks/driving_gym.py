"""Task `driving` behind Gymnasium's interfaces."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from passerby.core.car import GRID, LARGEST_COMMAND, TIME_STEP
from passerby.core.errors import InputError
from passerby.core.imitation_settings import Cone
from passerby.sim.sensors.cone import ConeSensor
from passerby.tasks.driving import DrivingTask
from passerby.tasks.gym import CameraVectorEnv, TaskEnv, TaskVectorEnv
from passerby.tasks.traffic import Traffic, find_traffic

_LARGEST = 1e5  # above any place or speed that a scene file may hold


class DrivingVectorEnv(TaskVectorEnv):
    task: DrivingTask
    metadata = CameraVectorEnv.metadata | {"render_fps": round(1 / TIME_STEP)}

    def __init__(
        self,
        num_envs: int = 1,
        scene: Traffic | str | Path | None = None,
        level: int | None = None,
        form: Any = Cone.form,
        resolution: int = Cone.size,
        view_range: float = Cone.range,
        continuous: bool = False,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **task_options: Any,
    ) -> None:
        """`task_options` are split, seed and runs_on."""
        if level not in (None, 0):
            raise InputError("task driving has only level 0; leave out `level`")
        if max_episode_steps is not None:
            raise InputError(
                "an episode of driving lasts as its log does; leave out the step limit"
            )
        traffic = scene if isinstance(scene, Traffic) else find_traffic(scene)
        cone = Cone(form, resolution, view_range)
        task = DrivingTask(traffic, num_envs, cone=cone, reuse_arrays=False, **task_options)
        bounds = {np.uint8: (0, 255), np.bool_: (0, 1), np.float32: (-_LARGEST, _LARGEST)}
        observations: dict[str, spaces.Space] = {
            name: spaces.Box(*bounds[each.dtype.type], shape=each.shape[1:], dtype=each.dtype.type)
            for name, each in task.observation.items()
        }
        actions: spaces.Space = spaces.Discrete(len(GRID))
        if continuous:
            actions = spaces.Box(-LARGEST_COMMAND, LARGEST_COMMAND)
        super().__init__(
            task, actions, spaces.Dict(observations), render_mode, "seed" in task_options
        )

    def render(self) -> Any:
        """The cone's image, whatever the observation's form."""
        if self.render_mode is None:
            return None
        if not self.task.scores["time_limit"].all():
            raise ResetNeeded("call reset() before render()")
        sensor = ConeSensor(replace(self.task.robot.cone, form="image"), self.num_envs)
        sensor.look(np.arange(self.num_envs), self.task.replay.roads)
        return tuple(sensor.seen["image"])

    def _own_info(self) -> dict[str, np.ndarray]:
        cars = self.task.episodes
        return {"off_road": cars["off_road"].copy(), "log_distance": cars["error"].copy()}


class DrivingEnv(TaskEnv):
    batch_type, metadata = DrivingVectorEnv, {"render_modes": ["rgb_array"], "render_fps": 10}
