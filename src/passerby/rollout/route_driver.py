"""A trained driver of task `route`: its senses, and the agent that acts on their fusion."""

from functools import partial

import numpy as np
from torch import nn

from passerby.core.errors import InputError
from passerby.core.settings import RunConfig
from passerby.models.agents import Agent
from passerby.models.catalog import build_agent
from passerby.perception.fusion import Fusion, Senses
from passerby.rollout.evaluate import PolicyMaker
from passerby.rollout.learned import LearnedPolicy, policy_of
from passerby.tasks.base import Observation
from passerby.tasks.route import RouteTask


class RouteDriver(nn.Module):
    def __init__(self, config: RunConfig) -> None:
        super().__init__()
        self.senses, self.agent = Senses(config.perception), build_agent(config)
        self._without = config.rddrl.without

    def fusion(self, task: RouteTask) -> Fusion:
        return Fusion(self.senses, task.count, task.views, self._without)


class RoutePolicy:
    """Of the task it takes only the recorded views, and which episodes are new or over."""

    def __init__(self, driver: RouteDriver, task: RouteTask) -> None:
        self.fusion, self._policy = driver.fusion(task), LearnedPolicy(driver.agent)
        self._task = task

    def reset(self, where: np.ndarray) -> None:
        if len(where) != self._task.count:
            raise InputError(f"expected observations of {self._task.count} environments")
        self.fusion.reset(where)
        self._policy.reset(where)

    def act(self, observation: Observation) -> np.ndarray:
        scores = self._task.scores
        self.reset(self._task.episodes["steps"] == 0)  # a pose on the last route would mislead it
        (running,) = ((scores["time_limit"] > 0) & (scores["outcome"] == 0)).nonzero()
        if not len(running):
            return np.zeros((self._task.count, 2), np.float32)
        return self._policy.act(self.fusion.read(observation, running))


def maker_of(networks: Agent | RouteDriver) -> PolicyMaker:
    if isinstance(networks, RouteDriver):
        return partial(RoutePolicy, networks)
    return lambda _: policy_of(networks)
