"""The tasks behind Gymnasium's single and vector interfaces."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from passerby.core.errors import InputError, require_choice, require_whole
from passerby.core.robot import Robot
from passerby.core.settings import MAX_SEED, SceneOptions
from passerby.scenes.catalog import Source
from passerby.scenes.model import Label
from passerby.scenes.scene import Scene
from passerby.sim.sensors.shading import FAR
from passerby.sim.step import RESET, STEP
from passerby.tasks.base import BatchedTask, Feedback
from passerby.tasks.camera import CameraTask
from passerby.tasks.catalog import scene_for_task
from passerby.tasks.crowd import CrowdTask
from passerby.tasks.judge import COLLIDED, SUCCEEDED, Outcome
from passerby.tasks.lidar import LidarTask
from passerby.tasks.task import Observation, Task

_METADATA = {"render_modes": ["rgb_array"], "render_fps": round(1 / CameraTask.time_step)}
_FARTHEST = 1000.0  # metres


class TaskVectorEnv(VectorEnv):
    """Many environments stepped by one kernel. One that has ended resets on the next step."""

    task: Any

    def __init__(
        self,
        task: BatchedTask,
        actions: spaces.Space,
        observations: spaces.Dict,
        render_mode: str | None,
        is_seeded: bool,
    ) -> None:
        if render_mode is not None:
            require_choice("render_mode", render_mode, self.metadata["render_modes"])
        self.task, self.num_envs, self.render_mode = task, task.count, render_mode
        self.single_action_space, self.single_observation_space = actions, observations
        self.action_space = batch_space(actions, task.count)
        self.observation_space = batch_space(observations, task.count)
        self._ended, self._seeded = np.zeros(task.count, bool), is_seeded

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        if seed is not None or not self._seeded:
            self.task.restart(int(self.np_random.integers(MAX_SEED)) if seed is None else seed)
            self._seeded = True
        super().reset(seed=None if seed is None else int(seed))
        where = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs)), bool)
        self.task.reset(where)
        self._ended[where] = False
        return self.task.observation, self._info()

    def reset_in_place(self, where: np.ndarray) -> None:
        """Reset where the mask is true, overwriting those rows of the last observation."""
        self.task.reuse_arrays = True
        self.task.reset(where)
        self.task.reuse_arrays, self._ended = False, self._ended & ~where

    def step(
        self, actions: Any
    ) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        is_command = np.shape(actions) == (self.num_envs, 3) and self.single_action_space.shape
        if np.shape(actions) != self.action_space.shape and not is_command:
            raise InputError(
                f"expected one action of {self.single_action_space} per environment; got shape "
                f"{np.shape(actions)}. The keyword `continuous` chooses between the two kinds"
            )
        orders = np.where(self._ended, RESET, STEP)
        feedback: Feedback = self.task.carry_out(orders, self.task.commands(actions))
        self._ended = feedback.ended
        return self.task.observation, *feedback, self._info()

    def render(self) -> Any:
        return tuple(self.task.host_observation["image"].copy()) if self.render_mode else None

    def _info(self) -> dict[str, Any]:
        outcome = self.task.scores["outcome"]
        info = {"is_success": SUCCEEDED[outcome], "collision": COLLIDED[outcome]} | self._own_info()
        everywhere = np.ones(self.num_envs, bool)
        return info | {f"_{name}": everywhere.copy() for name in info}

    def _own_info(self) -> dict[str, np.ndarray]:
        return {}


class RobotVectorEnv(TaskVectorEnv):
    task_type: type[Task]
    usually_continuous: bool

    def __init__(
        self,
        num_envs: int = 1,
        scene: Scene | Source | Sequence[Source] | None = None,
        robot: str | Path | Robot | None = None,
        realism: str = "",
        up: str | None = None,
        scale: float | None = None,
        fps: float | None = None,
        continuous: bool | None = None,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **task_options: Any,
    ) -> None:
        """`task_options` are the task's, such as level, people, split, resolution and laser."""
        if not isinstance(scene, Scene):
            options = SceneOptions(realism=realism, up=up, scale=scale, fps=fps)
            split = task_options.get("split", "train")
            scene = scene_for_task(self.task_type.name, scene, robot, options, split)
        elif (robot, realism, up, scale, fps) != (None, "", None, None, None):
            raise InputError(
                "a Scene that is already built takes no robot, realism, up, scale or fps"
            )
        task = self.task_type(scene, num_envs, reuse_arrays=False, **task_options)
        if max_episode_steps is not None:  # Gymnasium leaves this to a native vector environment
            require_whole("max_episode_steps", max_episode_steps, 1, 10**9)
            task.scoring["path_allowance"] = 0
            task.scoring["time_limit"] = max_episode_steps
        continuous = self.usually_continuous if continuous is None else continuous
        own = _action_space(task, continuous), _observation_space(task)
        super().__init__(task, *own, render_mode, "seed" in task_options)

    def _own_info(self) -> dict[str, np.ndarray]:
        return {
            "bumps": self.task.scores["bumps"].copy(),
            "level": self.task.episodes["level"].copy(),
        }


class CameraVectorEnv(RobotVectorEnv):
    task: CameraTask
    task_type, usually_continuous = CameraTask, False
    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}


class CrowdVectorEnv(RobotVectorEnv):
    task_type, usually_continuous = CrowdTask, True
    metadata = CameraVectorEnv.metadata | {"render_modes": []}


class LidarVectorEnv(RobotVectorEnv):
    task_type, usually_continuous, metadata = LidarTask, True, CrowdVectorEnv.metadata


class TaskEnv(gymnasium.Env):
    """One environment. It takes the vector environment's keywords."""

    batch_type: Callable[..., TaskVectorEnv]

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        self._batch = self.batch_type(1, render_mode=render_mode, **options)
        self.task, self.render_mode = self._batch.task, render_mode
        self.action_space = self._batch.single_action_space
        self.observation_space = self._batch.single_observation_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        observation, info = self._batch.reset(seed=seed)
        super().reset(seed=None if seed is None else int(seed))
        return _first(observation), _plain(info)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self.task.scores["outcome"][0] != Outcome.RUNNING:
            raise gymnasium.error.ResetNeeded("the episode has ended; call reset() before step()")
        observation, reward, terminated, truncated, info = self._batch.step(
            np.asarray(action)[None]
        )
        return _first(observation), reward.item(), terminated.item(), truncated.item(), _plain(info)

    def render(self) -> Any:
        return self._batch.render()[0] if self.render_mode else None


class CameraEnv(TaskEnv):
    batch_type, metadata = CameraVectorEnv, _METADATA


class CrowdEnv(TaskEnv):
    batch_type = CrowdVectorEnv


class LidarEnv(TaskEnv):
    batch_type = LidarVectorEnv


def _first(observation: Observation) -> Observation:
    return {name: array[0] for name, array in observation.items()}


def _plain(info: dict[str, np.ndarray]) -> dict[str, Any]:
    return {name: array.item() for name, array in info.items() if not name.startswith("_")}


def _action_space(task: Task, continuous: bool) -> spaces.Space:
    if not continuous:
        return spaces.Discrete(len(task.robot.moves) * (1 + task.beep))
    if isinstance(task, LidarTask):
        highest = task.robot.limits[::2]
        return spaces.Box(highest * np.array([0, -1], np.float32), highest)
    lowest = -task.largest_command
    lowest[3:] = 0
    return spaces.Box(lowest, task.largest_command)


def _observation_space(task: Task) -> spaces.Dict:
    laser, reckons = task.robot.laser, task.simulator.body.reckons
    speed: Any = _FARTHEST if reckons else task.robot.limits * np.float32(1 + 1e-5)
    bounds = {
        "image": (0, 255),
        "depth": (0, FAR),
        "labels": (0, len(Label) - 1),
        "scan": (0, laser.max_range if laser else 0),
        "rays": (0, laser.ray_range if laser else 0),
        **dict.fromkeys(("odometry", "destination"), (-1e3 * _FARTHEST, 1e3 * _FARTHEST)),
        **dict.fromkeys(("goal", "people", "walls"), (-_FARTHEST, _FARTHEST)),
        **dict.fromkeys(("people_mask", "walls_mask"), (0, 1)),
        "velocity": (-speed, speed),
    }
    return spaces.Dict(
        {
            name: spaces.Box(*bounds[name], shape=array.shape[1:], dtype=array.dtype.type)
            for name, array in task.observation.items()
        }
    )
