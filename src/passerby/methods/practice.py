"""Environments that an off-policy agent practises in, and what it earns there."""

from abc import ABC, abstractmethod

import numpy as np

from passerby.core.settings import RunConfig
from passerby.methods import team
from passerby.rollout.evaluate import Trial
from passerby.rollout.route_driver import RouteDriver
from passerby.scenes.scene import Scene
from passerby.sim.step import RESET, STEP
from passerby.store.checkpoint import Arrays, under, within
from passerby.tasks.base import Observation
from passerby.tasks.camera import CameraTask
from passerby.tasks.geometry import nearness, true_geometry
from passerby.tasks.judge import COLLIDED, TERMINAL, Outcome
from passerby.tasks.lidar import GAIN_REWARD
from passerby.tasks.route import RouteTask
from passerby.tasks.route_planner import RoutePlanner
from passerby.tasks.route_truth import route_geometry, route_truth
from passerby.tasks.task import Task

_PROGRESS_BONUS = 4.0  # per metre, in task camera
_COACHED = 0.1  # of a phase
_LOST, _STUCK = 2.5, 50  # metres off the route, and steps standing
_HASTE_COST, _DAWDLE_COST = 1.4, 0.15  # per m/s above the safe speed, and below it
_OFFSET_COST = 1.0  # per metre off the route
_CLOSE, _CLOSE_COST = 0.7, 4.0  # metres from a kerb or a road user, and per metre closer


class Practice(ABC):
    """An episode's last moment is observed too; the step after it starts another episode."""

    task: Task | RouteTask
    observation: Observation

    def __init__(self, config: RunConfig) -> None:
        self._penalty = config.off_policy.collision_penalty

    @property
    def ended(self) -> np.ndarray:
        return self.task.scores["outcome"] != Outcome.RUNNING

    @property
    def terminated(self) -> np.ndarray:
        """Whether nothing more is to be earned."""
        return TERMINAL[self.task.scores["outcome"]]

    def step(self, commands: np.ndarray) -> np.ndarray:
        """Returns the task's own reward."""
        return self.task.carry_out(np.where(self.ended, RESET, STEP), commands).reward

    @abstractmethod
    def reward(self) -> np.ndarray:
        """Of the last step, shaped, and scaled so that values are about 1."""

    @abstractmethod
    def geometry(self) -> Arrays:
        """The true `view` and `room`, for a world model to learn."""

    def coached(self, done: float) -> np.ndarray | None:
        """The commands to carry out in place of the agent's, so early in its training."""
        return None

    def state(self) -> Arrays:
        return under("task", self.task.state())

    def restore(self, state: Arrays) -> None:
        self.task.restore(within("task", state))


class RobotPractice(Practice):
    task: Task

    def __init__(self, scene: Scene, config: RunConfig, device: str) -> None:
        super().__init__(config)
        seed = team.own_seed(config.seed)
        trial = Trial.of_run(config, scene, split="train", seed=seed, device=device)
        self.task = trial.task(config.off_policy.envs, level="training", curriculum=True)
        self.observation = self.task.reset()  # updated in place

    def reward(self) -> np.ndarray:
        scores = self.task.scores
        if isinstance(self.task, CameraTask):
            bonus, scale = _PROGRESS_BONUS * scores["progress"], 0.02
        else:  # It charges the same for any metres lost, so a quick robot could earn by circling.
            bonus, scale = GAIN_REWARD * scores["progress"].clip(max=0), 0.01
        return scale * (scores["reward"] + bonus - self._penalty * COLLIDED[scores["outcome"]])

    def geometry(self) -> Arrays:
        assert isinstance(self.task, CameraTask)
        return {name: nearness(each) for name, each in true_geometry(self.task).items()}


class RoutePractice(Practice):
    """At the hardest level, which has all that the others have, and with more pedestrians. A car
    that is lost or stuck has little more to teach, so its episode ends early."""

    task: RouteTask

    def __init__(self, driver: RouteDriver, config: RunConfig) -> None:
        super().__init__(config)
        self.task = RouteTask(config.off_policy.envs, busy=True, seed=team.own_seed(config.seed))
        self._fusion, self._stood = driver.fusion(self.task), np.zeros(self.task.count, int)
        self.task.reset()
        self._sense(np.ones(self.task.count, bool))

    @property
    def ended(self) -> np.ndarray:
        return super().ended | self.terminated | (self._stood > _STUCK)

    @property
    def terminated(self) -> np.ndarray:
        """Not at the goal, which the car does not see coming."""
        return COLLIDED[self.task.scores["outcome"]] | (abs(self.task.scores["offset"]) > _LOST)

    def step(self, commands: np.ndarray) -> np.ndarray:
        starting = self.ended
        reward = super().step(commands)
        self._stood = (self._stood + 1) * (self.task.episodes["speed"] < 0.3) * ~starting
        self._sense(starting)
        return reward

    def _sense(self, starting: np.ndarray) -> None:
        self._fusion.reset(starting)
        self.observation = self._fusion.read(self.task.observation, np.arange(self.task.count))
        self._truth = route_truth(self.task)

    def reward(self) -> np.ndarray:
        scores, excess = self.task.scores, self._truth.speed - self._truth.safe_speed
        costs = np.maximum(_HASTE_COST * excess, -_DAWDLE_COST * excess)
        costs += _OFFSET_COST * abs(scores["offset"])
        for gaps in self._truth.kerbs, self._truth.sectors:
            costs += _CLOSE_COST * (_CLOSE - gaps.min(1)).clip(0)
        return 0.05 * (scores["reward"] - costs - self._penalty * self.terminated)

    def geometry(self) -> Arrays:
        return route_geometry(self._truth)

    def coached(self, done: float) -> np.ndarray | None:
        """A car that steers at random would never see a junction."""
        return RoutePlanner(self.task, whim=1.3).act({}) if done < _COACHED else None

    def state(self) -> Arrays:
        return super().state() | under("fusion", self._fusion.arrays()) | {"stood": self._stood}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        for name, array in self._fusion.arrays().items():
            array[...] = state[f"fusion/{name}"]
        self._stood = state["stood"]
