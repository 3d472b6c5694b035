"""Task `lidar`: reach a goal from a few laser rays, by the rules of Covy."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from passerby.core.errors import InputError
from passerby.core.robot import LEAST_RADIUS
from passerby.scenes.scene import Scene
from passerby.sim.sensors.rays import Rays
from passerby.sim.state import TIME_STEP
from passerby.tasks.judge import SCORING
from passerby.tasks.task import Observation, Task

GOAL_RADIUS = 0.15
GAIN_REWARD = 200.0  # per metre

_SCORING = {
    "goal_reward": 500.0,
    "collision_reward": -300.0,
    "gain_reward": GAIN_REWARD,
    "no_gain_reward": -8.0,
    "any_contact_fails": True,
    "time_limit": 500,
    "path_allowance": 3.0,
    "goal_radius": GOAL_RADIUS,
}


class LidarTask(Task):
    """It senses `rays` [N, rays], which are made of the laser's scan."""

    name, time_step, usual_levels = "lidar", TIME_STEP, "all"
    needs_laser = True

    def __init__(self, scene: Scene, count: int, **options: Any) -> None:
        super().__init__(scene, count, **options)
        if self.beep:
            raise InputError("task lidar has no beep; leave it out")
        assert self.laser is not None
        self._rays = Rays(self.simulator, self.laser)
        self.scoring = np.zeros(len(self.scene.places), SCORING)
        for name, value in _SCORING.items():
            self.scoring[name] = value

    def commands(self, actions: ArrayLike) -> np.ndarray:
        """It also takes the paper's actions: [N, 2] (forward, turn)."""
        actions = np.asarray(actions)
        if actions.shape == (self.count, 2) and actions.dtype.kind in "iuf":
            if (actions[:, 0] < 0).any():
                raise InputError(f"forward speed must be at least 0, not {actions[:, 0].min()}")
            actions = np.insert(actions, 1, 0, axis=1)
        return super().commands(actions)

    def _adapted(self, scene: Scene) -> Scene:
        return scene.with_radius(LEAST_RADIUS).with_rules(
            lambda rules: rules._replace(goal_radius=GOAL_RADIUS, strict=True)
        )

    def _sensed(self) -> Observation:
        return {"rays": self._rays.ranges}

    def _renew_arrays(self) -> None:
        self._rays.ranges = self.simulator.device.empty_like(self._rays.ranges)

    def _sense(self, envs: np.ndarray) -> None:
        self._rays.update(envs)
