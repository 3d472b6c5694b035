"""Networks on plain vectors, and the form in which they see the goal and the velocity."""

from itertools import pairwise
from typing import cast

import torch
from torch import Tensor, nn

SITUATION_SIZE = 6


def mlp(*sizes: int) -> nn.Sequential:
    """Linear layers with ReLUs between them."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[:-1])


def quiet(layers: nn.Sequential, bias: float = 0.0) -> nn.Sequential:
    """The same layers, starting out with an output that is close to `bias`."""
    last = cast(nn.Linear, layers[-1])
    last.weight.data *= 0.01
    last.bias.data.fill_(bias)
    return layers


def situation(goal: Tensor, velocity: Tensor, limits: Tensor) -> Tensor:
    """[..., 6], each about -1 to 1: the goal's direction and distance, and the velocity."""
    distance = goal.norm(dim=-1, keepdim=True)
    return torch.cat(
        [goal / distance.clamp(min=1e-3), distance.log1p() - 1.5, velocity / limits], -1
    )


def moved(point: Tensor, shift: Tensor) -> Tensor:
    """Where a point, [..., 2] ahead and left, lies after a `shift`: ahead, left and a turn."""
    ahead, left = (point - shift[..., :2]).unbind(-1)
    cos, sin = shift[..., 2].cos(), shift[..., 2].sin()
    return torch.stack([cos * ahead + sin * left, cos * left - sin * ahead], -1)
