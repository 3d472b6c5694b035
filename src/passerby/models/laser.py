"""The agent of task `lidar`: an actor on laser rays, and the critics that teach it."""

import copy
from itertools import pairwise

import torch
from torch import Tensor, nn

from passerby.core.off_policy_settings import OffPolicySettings
from passerby.core.robot import LEAST_RADIUS, Robot
from passerby.models.agents import Agent, Percept
from passerby.models.transformer import Memory
from passerby.models.vectors import SITUATION_SIZE, mlp, quiet, situation

ACTION_SIZE = 2  # forward and turn, each from -1 to 1

_FARTHEST_GOAL = 4.0  # metres: any farther looks the same, so a room's policy suits a hall
_SITUATION_MIRROR = 1, -1, 1, 1, -1, -1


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


class LaserAgent(Agent):
    """`stochastic` makes it SAC's: the actor also gives a spread, and there are two critics."""

    def __init__(self, robot: Robot, settings: OffPolicySettings, stochastic: bool) -> None:
        super().__init__(robot)
        assert robot.laser is not None
        self._laser, self._radius = robot.laser, max(robot.radius, LEAST_RADIUS)
        inputs, hidden = robot.laser.rays + SITUATION_SIZE, [settings.width] * settings.actor_layers
        self.actor = quiet(mlp(inputs, *hidden, ACTION_SIZE * (1 + stochastic)))
        self.critics = Critics(1 + stochastic, inputs, settings)
        self.slow_critics = copy.deepcopy(self.critics).requires_grad_(False)

    def perceive(self, observation: dict[str, Tensor], memory: Memory) -> Percept:
        gaps = (observation["rays"].clamp(max=self._laser.ray_range) - self._radius).clamp(min=0)
        nearness = 0.6 / (gaps + 0.2) - 0.7  # what is close matters most
        goal = observation["goal"]
        goal = goal / (goal.norm(dim=-1, keepdim=True) / _FARTHEST_GOAL).clamp(min=1)
        return (torch.cat([nearness, situation(goal, observation["velocity"], self.limits)], -1),)

    def mirrored(self, states: Tensor) -> Tensor:
        """With left and right swapped."""
        nearness, vector = states.split([self._laser.rays, SITUATION_SIZE], -1)
        return torch.cat([nearness.flip(-1), vector * vector.new_tensor(_SITUATION_MIRROR)], -1)

    def best_action(self, percept: Percept) -> Tensor:
        return self.actor(*percept)[..., :ACTION_SIZE].tanh()

    def command(self, action: Tensor) -> Tensor:
        forward, turn = action.unbind(-1)
        return torch.stack([(forward + 1) / 2, torch.zeros_like(turn), turn], -1) * self.limits
