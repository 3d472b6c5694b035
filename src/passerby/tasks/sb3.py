"""The tasks as Stable-Baselines3 `VecEnv`s. They need the extra `sb3`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from passerby.core.errors import InputError
from passerby.tasks.driving_gym import DrivingVectorEnv
from passerby.tasks.gym import CameraVectorEnv, CrowdVectorEnv, LidarVectorEnv, TaskVectorEnv
from passerby.tasks.route_gym import RouteVectorEnv
from passerby.tasks.task import Observation


class TaskVecEnv(VecEnv):
    """It takes the keywords of the Gymnasium environment. An episode that ends is reset in the same
    step, with its last observation in the info, as that library expects."""

    batch_type: Callable[..., TaskVectorEnv]

    def __init__(self, num_envs: int, **options: Any) -> None:
        if options.get("device", "cpu") != "cpu":
            raise InputError("Stable-Baselines3 takes observations on the host; leave out `device`")
        self._batch = batch = self.batch_type(num_envs, **options)
        self.task = batch.task
        self.last_scores = self.task.scores.copy()
        """The task's scores after the last step, before any reset."""
        self._actions = np.zeros(0)
        self._returns = np.zeros(num_envs)
        super().__init__(num_envs, batch.single_observation_space, batch.single_action_space)

    def reset(self) -> Observation:
        observation, _ = self._batch.reset(seed=self._seeds[0])
        self._reset_seeds()
        self._returns[:] = 0
        return observation

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Observation, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        observation, reward, terminated, truncated, info = self._batch.step(self._actions)
        ended, steps = terminated | truncated, self.task.episodes["steps"]
        self._returns += reward
        self.last_scores[:] = self.task.scores
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for env in np.flatnonzero(ended).tolist():
            infos[env] = {
                name: column[env].item() for name, column in info.items() if name[0] != "_"
            }
            infos[env] |= {
                "terminal_observation": {
                    name: each[env].copy() for name, each in observation.items()
                },
                "TimeLimit.truncated": bool(truncated[env]),
                "episode": {"r": float(self._returns[env]), "l": int(steps[env])},
            }
        if ended.any():
            self._returns[ended] = 0
            self._batch.reset_in_place(ended)
        return observation, reward.astype(np.float32), ended, infos

    def get_images(self) -> list[np.ndarray | None]:
        return list(self.task.observation["image"])

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self._batch, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """The environments are one object, so this sets it for them all."""
        setattr(self._batch, attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        """The method is called once, on the whole batch."""
        result = getattr(self._batch, method_name)(*arguments, **keywords)
        return [result for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self._batch.close()


class CameraVecEnv(TaskVecEnv):
    batch_type = CameraVectorEnv


class CrowdVecEnv(TaskVecEnv):
    batch_type = CrowdVectorEnv


class LidarVecEnv(TaskVecEnv):
    batch_type = LidarVectorEnv


class DrivingVecEnv(TaskVecEnv):
    batch_type = DrivingVectorEnv


class RouteVecEnv(TaskVecEnv):
    batch_type = RouteVectorEnv
