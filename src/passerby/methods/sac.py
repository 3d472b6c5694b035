"""Soft actor-critic (Haarnoja et al., 2018): twin critics and a tuned temperature."""

import math

import torch
from torch import Tensor
from torch.nn.functional import softplus

from passerby.core.settings import RunConfig
from passerby.methods import team
from passerby.methods.off_policy import OffPolicy
from passerby.methods.practice import Practice
from passerby.models.valued import ACTION_SIZE, ValuedAgent
from passerby.store.checkpoint import Arrays

_TARGET_ENTROPY = -ACTION_SIZE
_FIRST_TEMPERATURE, _TEMPERATURE_RATE = 0.05, 0.002


def squashed_draw(outputs: Tensor) -> tuple[Tensor, Tensor]:
    """Actions, and their log-density, from an actor's means and spreads."""
    mean, spread = outputs.chunk(2, -1)
    log_spread, noise = 2.5 * torch.tanh(spread + 0.5) - 2, torch.randn_like(mean)
    raw = mean + log_spread.exp() * noise
    log_slope = 2 * (math.log(2) - raw - softplus(-2 * raw))  # of tanh, without rounding to zero
    density = -(noise.square() + math.log(math.tau)) / 2 - log_spread - log_slope
    return raw.tanh(), density.sum(-1)


class SAC(OffPolicy):
    def __init__(self, agent: ValuedAgent, practice: Practice, config: RunConfig) -> None:
        super().__init__(agent, practice, config)
        self._temperature = torch.tensor(_FIRST_TEMPERATURE, device=self.device)

    def explore(self, state: Tensor, done: float) -> Tensor:
        return squashed_draw(self.agent.actor(state))[0]

    def value(self, state: Tensor) -> Tensor:
        action, density = squashed_draw(self.agent.actor(state))
        return self.agent.slow_critics(state, action).amin(0) - self._temperature * density

    def actor_loss(self, state: Tensor) -> Tensor:
        action, density = squashed_draw(self.agent.actor(state))
        worth = self.agent.critics(state, action, frozen=True).amin(0)
        shortfall = _TARGET_ENTROPY + density.detach().mean()
        team.average([shortfall])
        self._temperature = self._temperature * (_TEMPERATURE_RATE * shortfall.clamp(-1, 1)).exp()
        return (self._temperature * density - worth).mean()

    def state(self) -> Arrays:
        return super().state() | {"temperature": self._temperature.numpy(force=True)}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self._temperature = torch.tensor(state["temperature"], device=self.device)
