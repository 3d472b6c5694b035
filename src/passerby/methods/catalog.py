"""Each method as a list of phases."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from torch import nn

from passerby.core.settings import PERCEPTION_METHODS, RunConfig
from passerby.methods import team
from passerby.methods.ddpg import DDPG
from passerby.methods.dreamer import Dreamer
from passerby.methods.footage import perception_phases
from passerby.methods.imitation import imitation_phases
from passerby.methods.locator import LocatorLearning
from passerby.methods.loop import Advance, Learner, Phase
from passerby.methods.offline import learns_offline, offline_phases
from passerby.methods.online import OnlinePPO
from passerby.methods.ppo import new_ppo
from passerby.methods.practice import Practice, RobotPractice, RoutePractice
from passerby.methods.rddrl import RDDRL
from passerby.methods.route import sense_phases
from passerby.methods.sac import SAC
from passerby.methods.sarl import IMITATION_SHARE, ValueLearning
from passerby.models.agents import Agent, PPOAgent, WorldModelAgent
from passerby.models.catalog import build_networks
from passerby.models.deducing import DeducingAgent
from passerby.models.dreamer import DreamerAgent
from passerby.models.imitation import CloningAgent, LatentPupil
from passerby.models.probe import Probe
from passerby.models.sarl import CrowdAgent
from passerby.models.tensors import device_of
from passerby.models.valued import ValuedAgent
from passerby.models.world_model import WorldModel
from passerby.perception.catalog import Perceiver, build_perceiver
from passerby.perception.locator import LocatorNetwork
from passerby.rollout.route_driver import RouteDriver, maker_of
from passerby.rollout.trials import AnyScene, score, trial_of
from passerby.scenes.scene import Scene
from passerby.store.checkpoint import Arrays
from passerby.store.run import Run

POLICY_PHASES = "controller", "dreamer", "value", "policy"
MODEL_PHASES = "dynamics", "model", *POLICY_PHASES
"""A run has a policy, or a world model that can dream, once it is in one of these."""

_CHECK_EPISODES = 100


def networks_of(config: RunConfig) -> nn.Module:
    if config.method in PERCEPTION_METHODS:
        return build_perceiver(config)
    if config.task == "route":
        return RouteDriver(config)
    return LocatorNetwork() if config.method == "locator" else build_networks(config)


def phases_of(networks: nn.Module, scene: AnyScene, config: RunConfig, run: Run) -> list[Phase]:
    if isinstance(networks, Perceiver):
        return perception_phases(networks, config)
    if isinstance(networks, RouteDriver):
        driver = networks

        def driving() -> Learner:
            learner = _off_policy(driver.agent, RoutePractice(driver, config), config)
            return _checked(learner, driver, scene, config)

        return [*sense_phases(driver.senses, config), Phase("policy", driving, ends_at=1.0)]
    if isinstance(networks, CloningAgent | LatentPupil):
        pupil, (*first, last) = networks, imitation_phases(networks, scene, config, run)
        return [*first, replace(last, start=lambda: _checked(last.start(), pupil, scene, config))]
    assert isinstance(scene, Scene)
    if isinstance(networks, LocatorNetwork):
        locator = networks
        return [Phase("locator", lambda: LocatorLearning(locator), ends_at=1.0)]
    if isinstance(networks, Probe):
        return offline_phases(networks, scene, config, run)
    if isinstance(networks, CrowdAgent):
        walker, quota = networks, (config.budget.steps or math.inf) * IMITATION_SHARE
        imitation = Phase(
            "imitation", lambda: ValueLearning(walker, scene, config, True), IMITATION_SHARE, quota
        )
        value = Phase("value", lambda: _policy_learner(walker, scene, config), ends_at=1.0)
        return [value] if config.start else [imitation, value]
    phases, model = [], getattr(networks, "world_model", None)
    if isinstance(model, WorldModel) and learns_offline(config):
        phases = offline_phases(model, scene, config, run)
    if isinstance(networks, Agent):
        name = "dreamer" if config.method == "dreamer" else "controller"
        phases.append(Phase(name, lambda: _policy_learner(networks, scene, config), ends_at=1.0))
    return phases


def _policy_learner(agent: Agent, scene: Scene, config: RunConfig) -> Learner:
    seed = team.own_seed(config.seed)
    if isinstance(agent, WorldModelAgent) and config.world_model.architecture == "gru":
        learner: Learner = OnlinePPO(agent, scene, config.ppo, seed, config.start is None)
    elif isinstance(agent, PPOAgent):
        learner = new_ppo(agent, scene, config.ppo, seed)
    elif isinstance(agent, CrowdAgent):
        learner = ValueLearning(agent, scene, config, imitates=False)
    elif isinstance(agent, ValuedAgent):
        learner = _off_policy(agent, RobotPractice(scene, config, device_of(agent).type), config)
    else:
        assert isinstance(agent, DreamerAgent)
        learner = Dreamer(agent, scene, config)
    return _checked(learner, agent, scene, config)


def _off_policy(agent: Agent, practice: Practice, config: RunConfig) -> Learner:
    if isinstance(agent, DeducingAgent):
        return RDDRL(agent, practice, config)
    assert isinstance(agent, ValuedAgent)
    return (SAC if config.method == "sac" else DDPG)(agent, practice, config)


def _checked(
    learner: Learner, agent: Agent | RouteDriver, scene: AnyScene, config: RunConfig
) -> Learner:
    def success() -> float:
        trial = trial_of(config, scene, "validation")
        return score(maker_of(agent), trial, _CHECK_EPISODES, quietly=True)["success"]

    return _Checked(learner, success, config.checks) if config.checks else learner


class _Checked:
    """A learner whose policy is scored at even intervals, which changes nothing that it learns."""

    def __init__(self, learner: Learner, score: Callable[[], float], checks: int) -> None:
        self._learner, self._score, self._checks, self._made = learner, score, checks, 0

    def advance(self, iteration: int, done: float) -> Advance:
        advance, due = self._learner.advance(iteration, done), int(done * (self._checks + 1))
        if due > self._made and team.rank() == 0:
            advance.metrics["validation"], self._made = self._score(), due
        return advance

    def state(self) -> Arrays:
        return self._learner.state() | {"checks": np.array(self._made)}

    def restore(self, state: Arrays) -> None:
        self._learner.restore(state)
        self._made = int(state["checks"])
