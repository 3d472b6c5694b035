"""DreamerV3's actor and critic, on any features."""

import copy
from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor, nn
from torch.distributions import Categorical, Distribution, Independent, Normal

from passerby.models.distributions import TwoHotHead, mixed_odds
from passerby.models.habit import against_dithering, with_bounded_habit
from passerby.models.vectors import mlp, quiet

_LEAST_SPREAD, _LEAST_GRID_SPREAD = 0.1, 0.03


class Actor(nn.Module, ABC):
    def __init__(self, inputs: int, width: int, outputs: int) -> None:
        super().__init__()
        self.layers = quiet(mlp(inputs, width, width, outputs))

    @abstractmethod
    def forward(self, features: Tensor) -> Distribution: ...


class DiscreteActor(Actor):
    """One of `outputs` actions."""

    def forward(self, features: Tensor) -> Categorical:
        return Categorical(logits=mixed_odds(self.layers(features)).log(), validate_args=False)


class SteadyActor(DiscreteActor):
    """LEFT, FORWARD or RIGHT, without dithering."""

    def forward(self, features: Tensor) -> Categorical:
        logits = super().forward(with_bounded_habit(features)).logits
        return Categorical(logits=against_dithering(logits, features), validate_args=False)


class GridChoice(Distribution):
    """A level on each of several axes, chosen independently. Its values run from -1 to 1."""

    def __init__(self, logits: Tensor, values: Tensor) -> None:
        """[..., axes, most levels], and the [axes, most levels] values of those levels."""
        super().__init__(logits.shape[:-2], logits.shape[-2:-1], validate_args=False)
        self._log_odds, self._values = logits.log_softmax(-1), values

    @property
    def mode(self) -> Tensor:
        return self._value_of(self._log_odds.argmax(-1))

    def sample(self, sample_shape: Any = ()) -> Tensor:
        below = self._log_odds.exp().cumsum(-1)
        return self._value_of((below < below[..., -1:] * torch.rand_like(below[..., :1])).sum(-1))

    def log_prob(self, value: Tensor) -> Tensor:
        """Of the nearest levels."""
        levels = (value[..., None] - self._values).abs().argmin(-1, keepdim=True)
        return self._log_odds.gather(-1, levels).sum((-2, -1))

    def entropy(self) -> Tensor:
        return -(self._log_odds.exp() * self._log_odds).sum((-2, -1))

    def _value_of(self, levels: Tensor) -> Tensor:
        return self._values[torch.arange(len(self._values), device=levels.device), levels]


class GridActor(Actor):
    """Each axis has a bell over its levels, so that what is learned of one carries over to its
    neighbours."""

    values: Tensor
    unused: Tensor

    def __init__(self, inputs: int, width: int, levels: tuple[int, ...]) -> None:
        super().__init__(inputs, width, 2 * len(levels))
        counts, places = torch.tensor(levels)[:, None], torch.arange(max(levels))
        values = (2 * places - (counts - 1)) / (counts - 1).clamp(min=1)
        self.register_buffer("values", values, persistent=False)
        self.register_buffer("unused", 1e4 * (places >= counts), persistent=False)

    def forward(self, features: Tensor) -> GridChoice:
        middle, spread = self.layers(features)[..., None].chunk(2, -2)
        spread = _LEAST_GRID_SPREAD + torch.sigmoid(spread - 1.5)
        logits = -((self.values - middle / 2) / spread).square() / 2 - self.unused
        return GridChoice(logits, self.values)


class ContinuousActor(Actor):
    """Vectors with means from -1 to 1. Whoever uses a drawn one clips it to that range."""

    def __init__(self, inputs: int, width: int, size: int) -> None:
        super().__init__(inputs, width, 2 * size)

    def forward(self, features: Tensor) -> Independent:
        mean, spread = self.layers(features).chunk(2, -1)
        spread = _LEAST_SPREAD + (1 - _LEAST_SPREAD) * torch.sigmoid(spread + 2)
        return Independent(Normal(mean.tanh(), spread, validate_args=False), 1, validate_args=False)


class ActorCritic(nn.Module):
    return_range: Tensor
    """Running 5th and 95th percentiles of the imagined returns."""

    def __init__(self, actor: Actor, inputs: int, width: int) -> None:
        super().__init__()
        self.actor, self.critic = actor, TwoHotHead(inputs, width, width)
        self.slow_critic = copy.deepcopy(self.critic).requires_grad_(False)
        self.register_buffer("return_range", torch.zeros(2))
