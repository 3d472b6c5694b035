"""Learning from fixed data, by any losses."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import nn

from passerby.methods import team
from passerby.methods.loop import Advance
from passerby.methods.model_losses import Losses, weighted
from passerby.methods.optimiser import Optimiser
from passerby.store.checkpoint import Arrays

_WARM_UP = 0.03  # of a phase


def rate_share(done: float) -> float:
    """Of the peak learning rate: it warms up, holds and falls to zero."""
    return min(0.1 + done / _WARM_UP, 1.0, 1.5 * (1 - done))


class Supervised(ABC):
    updates = 16  # per iteration
    samples = 0
    """Of a batch, if each counts as a step. Otherwise the work is in updates."""
    normed: nn.Module | None = None
    """A network whose running statistics the ranks must share."""

    def __init__(self, optimiser: Optimiser, peak_rate: float, weights: dict[str, float]) -> None:
        self._optimiser, self._peak_rate, self._weights = optimiser, peak_rate, weights

    @abstractmethod
    def losses(self, random: np.random.Generator, mirror: bool) -> Losses:
        """Of a new batch, with left and right swapped if `mirror`."""

    def advance(self, iteration: int, done: float) -> Advance:
        random, history = np.random.default_rng(torch.initial_seed()), []
        for update in range(iteration * self.updates, (iteration + 1) * self.updates):
            losses = self.losses(random, mirror=update % 2 == 1)
            self._optimiser.step(
                weighted(losses, self._weights), self._peak_rate * rate_share(done)
            )
            history.append(torch.stack(list(losses.values())).detach())
        means = dict(zip(losses, torch.stack(history).mean(dim=0).tolist(), strict=True))
        if self.normed is not None:
            team.average([each for each in self.normed.buffers() if each.is_floating_point()])
        steps = self.updates * self.samples
        return Advance(steps, steps or self.updates, means)

    def state(self) -> Arrays:
        return self._optimiser.state()

    def restore(self, state: Arrays) -> None:
        self._optimiser.restore(state)
