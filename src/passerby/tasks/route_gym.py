"""Task `route` behind Gymnasium's interfaces."""

from typing import Any

import numpy as np
from gymnasium import spaces

from passerby.core.errors import InputError
from passerby.core.route import LARGEST_COMMAND
from passerby.tasks.gym import CameraEnv, CameraVectorEnv, TaskEnv, TaskVectorEnv
from passerby.tasks.route import RouteTask
from passerby.tasks.traffic import require_town

_LARGEST = 1000  # above any reading, and any number of a route


class RouteVectorEnv(TaskVectorEnv):
    task: RouteTask
    metadata = CameraVectorEnv.metadata

    def __init__(
        self,
        num_envs: int = 1,
        scene: str | None = None,
        level: int | None = None,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **task_options: Any,
    ) -> None:
        """`task_options` are split and seed."""
        require_town(scene)
        if max_episode_steps is not None:
            raise InputError("a route's length decides its time; leave out the step limit")
        task = RouteTask(num_envs, level=level, reuse_arrays=False, **task_options)
        bounds = {np.uint8: (0, 255), np.float32: (-_LARGEST, _LARGEST)}
        observations: dict[str, spaces.Space] = {
            name: spaces.Box(*bounds[each.dtype.type], shape=each.shape[1:], dtype=each.dtype.type)
            for name, each in task.observation.items()
        }
        own = spaces.Box(-LARGEST_COMMAND, LARGEST_COMMAND), spaces.Dict(observations)
        super().__init__(task, *own, render_mode, "seed" in task_options)

    def _own_info(self) -> dict[str, np.ndarray]:
        cars = self.task.episodes
        return {"level": cars["level"].copy(), "metres": cars["along"].copy()}


class RouteEnv(TaskEnv):
    batch_type, metadata = RouteVectorEnv, CameraEnv.metadata
