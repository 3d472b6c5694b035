"""Agents with an actor of two numbers, and the critics that teach it."""

import copy
import math
from itertools import pairwise

import torch
from torch import Tensor, nn

from passerby.core.off_policy_settings import OffPolicySettings
from passerby.core.robot import Robot
from passerby.core.route import RouteCar
from passerby.models.agents import Agent, Percept
from passerby.models.vectors import SITUATION_SIZE, mlp, quiet

ACTION_SIZE = 2  # forward and turn, or a car's pedal and wheel; each from -1 to 1
_SITUATION_MIRROR = 1, -1, 1, 1, -1, -1


def mirrored_fans(states: Tensor, beams: int) -> Tensor:
    """States that are fans of so many beams and then a situation, with left and right swapped."""
    fans, vector = states[..., :-SITUATION_SIZE], states[..., -SITUATION_SIZE:]
    fans = fans.unflatten(-1, (-1, beams)).flip(-1).flatten(-2)
    return torch.cat([fans, vector * vector.new_tensor(_SITUATION_MIRROR)], -1)


_WHEEL_CURVE = 2.0  # a car's wheel is finest round the middle, where it keeps a lane


class Critics(nn.Module):
    """Several Q networks in one batched product: [B, ...] states and actions to [count, B]."""

    def __init__(self, count: int, inputs: int, settings: OffPolicySettings) -> None:
        super().__init__()
        sizes = inputs + ACTION_SIZE, *[settings.width] * settings.critic_layers, 1
        self.weights, self.biases = nn.ParameterList(), nn.ParameterList()
        for rows, columns in pairwise(sizes):
            self.weights.append((2 * torch.rand(count, rows, columns) - 1) * (3 / rows) ** 0.5)
            self.biases.append(torch.zeros(count, 1, columns))
        sees = (torch.arange(sizes[0]) < inputs)[:, None] == (
            torch.arange(sizes[1]) < sizes[1] // 2
        )
        self.sees: Tensor | None
        self.register_buffer("sees", sees if settings.split_critic else None, persistent=False)

    def forward(self, states: Tensor, actions: Tensor, frozen: bool = False) -> Tensor:
        """`frozen` spares the work of the weights' gradients."""
        values = torch.cat([states, actions], -1).expand(len(self.weights[0]), -1, -1)
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            weight, bias = (weight.detach(), bias.detach()) if frozen else (weight, bias)
            weight = weight if layer or self.sees is None else weight * self.sees
            values = bias.baddbmm(values.relu_() if layer else values, weight)
        return values[..., 0]


class ValuedAgent(Agent):
    """Its percept is one vector, its state. `stochastic` makes it SAC's: the actor also gives a
    spread, and there are two critics."""

    def __init__(
        self, robot: Robot | RouteCar, inputs: int, settings: OffPolicySettings, stochastic: bool
    ) -> None:
        super().__init__(robot)
        self.is_car, hidden = isinstance(robot, RouteCar), [settings.width] * settings.actor_layers
        self.actor = quiet(mlp(inputs, *hidden, ACTION_SIZE * (1 + stochastic)))
        self.critics = Critics(1 + stochastic, inputs, settings)
        self.slow_critics = copy.deepcopy(self.critics).requires_grad_(False)

    def mirrored(self, states: Tensor) -> Tensor | None:
        """With left and right swapped, if that world is as likely."""
        return None

    def best_action(self, percept: Percept) -> Tensor:
        return self.actor(*percept)[..., :ACTION_SIZE].tanh()

    def command(self, action: Tensor) -> Tensor:
        forward, turn = action.unbind(-1)
        if self.is_car:
            wheel = (_WHEEL_CURVE * turn).sinh() / math.sinh(_WHEEL_CURVE)
            return torch.stack([forward, wheel], -1) * self.largest_command
        return torch.stack([(forward + 1) / 2, torch.zeros_like(turn), turn], -1) * self.limits

    def car_action(self, command: Tensor) -> Tensor:
        """The inverse of a car's `command`."""
        pedal, wheel = (command / self.largest_command).unbind(-1)
        return torch.stack([pedal, (wheel * math.sinh(_WHEEL_CURVE)).asinh() / _WHEEL_CURVE], -1)
