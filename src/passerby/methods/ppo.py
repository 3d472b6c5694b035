"""Proximal policy optimisation (Schulman et al., 2017), on whatever an agent perceives."""

from itertools import count

import torch
from torch import Tensor

from passerby.core.settings import PPOSettings
from passerby.methods.actor import Actor, Transitions, success_of
from passerby.methods.loop import Advance
from passerby.methods.model_losses import Losses
from passerby.methods.optimiser import Optimiser
from passerby.models.agents import Percept, PPOAgent
from passerby.models.tensors import device_of
from passerby.scenes.scene import Scene
from passerby.store.checkpoint import Arrays, under, within
from passerby.tasks.camera import CameraTask

_VALUE_WEIGHT = 0.5


def advantages(
    steps: Transitions, last_value: Tensor, discount: float, trace_decay: float
) -> Tensor:
    """Generalised advantage estimates, [T, N]. `last_value` is of the observation after step T."""
    next_value = torch.cat([steps.value[1:], last_value[None]])
    next_value = torch.where(steps.ended, steps.final_value, next_value)
    estimates = steps.reward + discount * next_value - steps.value
    for t in reversed(range(len(estimates) - 1)):
        estimates[t] += discount * trace_decay * ~steps.ended[t] * estimates[t + 1]
    return estimates


def ppo_losses(
    logits: Tensor, value: Tensor, steps: Transitions, advantage: Tensor, clip: float
) -> tuple[Tensor, Tensor, Tensor]:
    """The clipped policy loss, the value loss and the entropy of a minibatch."""
    log_odds = logits.log_softmax(dim=-1)
    ratio = (log_odds.gather(-1, steps.action[:, None])[:, 0] - steps.log_odds).exp()
    gain = (advantage - advantage.mean()) / (advantage.std(correction=0) + 1e-8)
    policy_loss = -torch.minimum(ratio * gain, ratio.clamp(1 - clip, 1 + clip) * gain).mean()
    value_loss = (value - (steps.value + advantage)).square().mean()
    return policy_loss, value_loss, -(log_odds.exp() * log_odds).sum(dim=-1).mean()


class PPO:
    def __init__(
        self, agent: PPOAgent, actor: Actor, optimiser: Optimiser, settings: PPOSettings
    ) -> None:
        self._agent, self._actor, self._optimiser = agent, actor, optimiser
        self._settings = settings

    def advance(self, iteration: int, done: float) -> Advance:
        settings = self._settings
        percepts, steps, last_value, outcomes = self._actor.gather()
        advantage = advantages(steps, last_value, settings.discount, settings.trace_decay).flatten()
        steps = Transitions(*(field.flatten() for field in steps))
        losses = self._learn(percepts, steps, advantage, done)
        metrics = success_of(outcomes)
        metrics |= {
            "level": float(self._actor.task.simulator.episodes["level"].mean()),
            "episodes": len(outcomes),
        }
        metrics |= {name: loss.item() for name, loss in losses.items()}
        return Advance(len(advantage), len(advantage), metrics)

    def _learn(
        self, percepts: Percept, steps: Transitions, advantage: Tensor, done: float
    ) -> Losses:
        """From [T x N, ...] steps. Returns what to log."""
        settings = self._settings
        for _ in range(settings.epochs):
            order = torch.randperm(len(advantage), device=advantage.device)
            for rows in order.split(settings.minibatch):
                percept = tuple(part.index_select(0, rows) for part in percepts)
                loss, logged = self._loss(percept, steps, advantage, rows, done)
                self._optimiser.step(loss, settings.learning_rate * (1 - done))
        return logged

    def _loss(
        self, percept: Percept, steps: Transitions, advantage: Tensor, rows: Tensor, done: float
    ) -> tuple[Tensor, Losses]:
        """Of some `rows` of the steps, whose `percept` this is."""
        minibatch = Transitions(*(field.index_select(0, rows) for field in steps))
        logits, value = self._agent(*percept)
        policy_loss, value_loss, entropy = ppo_losses(
            logits, value, minibatch, advantage[rows], self._settings.clip
        )
        bonus = self._settings.entropy * (1 - done) * entropy
        logged = {"entropy": entropy, "value_loss": value_loss}
        return policy_loss + _VALUE_WEIGHT * value_loss - bonus, logged

    def state(self) -> Arrays:
        return under("optimiser", self._optimiser.state()) | self._actor.state()

    def restore(self, state: Arrays) -> None:
        self._optimiser.restore(within("optimiser", state))
        self._actor.restore(state)


def training_task(agent: PPOAgent, scene: Scene, settings: PPOSettings, seed: int) -> CameraTask:
    """On a curriculum that ends at the scene's test level."""
    scene, device = _partly_guided(scene, settings.guided), device_of(agent).type
    return CameraTask(scene, settings.envs, level="training", seed=seed, device=device)


def new_ppo(agent: PPOAgent, scene: Scene, settings: PPOSettings, seed: int) -> PPO:
    actor = Actor(agent, training_task(agent, scene, settings, seed), settings)
    optimiser = Optimiser(agent.trainable().parameters(), max_norm=0.5, epsilon=1e-5)
    return PPO(agent, actor, optimiser, settings)


def _partly_guided(scene: Scene, share: float) -> Scene:
    """So large a share of each pool of layouts gives waypoints."""
    guided = {p for pool in scene.members for p in pool[: int(share * len(pool))] if len(pool) > 1}
    if not guided:
        return scene
    places = count()
    return scene.with_rules(
        lambda rules: rules._replace(guided=next(places) in guided or rules.guided)
    )
