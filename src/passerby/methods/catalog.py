"""Each method as a list of phases."""

import math
from collections.abc import Callable

import numpy as np
from torch import nn

from passerby.core.settings import RunConfig
from passerby.methods import team
from passerby.methods.ddpg import DDPG
from passerby.methods.dreamer import Dreamer
from passerby.methods.locator import LocatorLearning
from passerby.methods.loop import Advance, Learner, Phase
from passerby.methods.offline import offline_phases
from passerby.methods.ppo import new_ppo
from passerby.methods.sac import SAC
from passerby.methods.sarl import IMITATION_SHARE, ValueLearning
from passerby.models.agents import Agent, PPOAgent
from passerby.models.catalog import build_networks
from passerby.models.dreamer import DreamerAgent
from passerby.models.laser import LaserAgent
from passerby.models.probe import Probe
from passerby.models.sarl import CrowdAgent
from passerby.models.world_model import WorldModel
from passerby.perception.locator import LocatorNetwork
from passerby.rollout.evaluate import Trial, evaluate
from passerby.rollout.learned import LearnedPolicy
from passerby.scenes.scene import Scene
from passerby.store.checkpoint import Arrays
from passerby.store.run import Run

POLICY_PHASES = "controller", "dreamer", "value"
MODEL_PHASES = "dynamics", "model", *POLICY_PHASES
"""A run has a policy, or a world model that can dream, once it is in one of these."""

_CHECK_EPISODES = 100


def networks_of(config: RunConfig) -> nn.Module:
    return LocatorNetwork() if config.method == "locator" else build_networks(config)


def phases_of(networks: nn.Module, scene: Scene, config: RunConfig, run: Run) -> list[Phase]:
    if isinstance(networks, LocatorNetwork):
        locator = networks
        return [Phase("locator", lambda: LocatorLearning(locator), ends_at=1.0)]
    if isinstance(networks, Probe):
        return offline_phases(networks, scene, config, run)
    if isinstance(networks, CrowdAgent):
        pupil, quota = networks, (config.budget.steps or math.inf) * IMITATION_SHARE
        return [
            Phase(
                "imitation",
                lambda: ValueLearning(pupil, scene, config, imitates=True),
                IMITATION_SHARE,
                quota,
            ),
            Phase("value", lambda: _policy_learner(pupil, scene, config), ends_at=1.0),
        ]
    phases, model = [], getattr(networks, "world_model", None)
    if isinstance(model, WorldModel) and config.method != "dreamer" and config.model is None:
        phases = offline_phases(model, scene, config, run)
    if isinstance(networks, Agent):
        name = "dreamer" if config.method == "dreamer" else "controller"
        phases.append(Phase(name, lambda: _policy_learner(networks, scene, config), ends_at=1.0))
    return phases


def _policy_learner(agent: Agent, scene: Scene, config: RunConfig) -> Learner:
    def score() -> float:
        trial = Trial.of_run(config, scene, split="validation")
        checked = evaluate(
            lambda _: LearnedPolicy(agent), trial, _CHECK_EPISODES, title=None, social=False
        )
        return checked.summary["success"]

    if isinstance(agent, PPOAgent):
        learner: Learner = new_ppo(agent, scene, config.ppo, team.own_seed(config.seed))
    elif isinstance(agent, CrowdAgent):
        learner = ValueLearning(agent, scene, config, imitates=False)
    elif isinstance(agent, LaserAgent):
        learner = (SAC if config.method == "sac" else DDPG)(agent, scene, config)
    else:
        assert isinstance(agent, DreamerAgent)
        learner = Dreamer(agent, scene, config)
    return _Checked(learner, score, config.checks) if config.checks else learner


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
