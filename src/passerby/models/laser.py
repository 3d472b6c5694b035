"""The agent of task `lidar`."""

import torch
from torch import Tensor

from passerby.core.off_policy_settings import OffPolicySettings
from passerby.core.robot import LEAST_RADIUS, Robot
from passerby.models.agents import Percept
from passerby.models.transformer import Memory
from passerby.models.valued import ValuedAgent, mirrored_fans
from passerby.models.vectors import SITUATION_SIZE, situation

_FARTHEST_GOAL = 4.0  # metres: any farther looks the same, so a room's policy suits a hall


class LaserAgent(ValuedAgent):
    def __init__(self, robot: Robot, settings: OffPolicySettings, stochastic: bool) -> None:
        assert robot.laser is not None
        super().__init__(robot, robot.laser.rays + SITUATION_SIZE, settings, stochastic)
        self._laser, self._radius = robot.laser, max(robot.radius, LEAST_RADIUS)

    def perceive(self, observation: dict[str, Tensor], memory: Memory) -> Percept:
        gaps = (observation["rays"].clamp(max=self._laser.ray_range) - self._radius).clamp(min=0)
        nearness = 0.6 / (gaps + 0.2) - 0.7  # what is close matters most
        goal = observation["goal"]
        goal = goal / (goal.norm(dim=-1, keepdim=True) / _FARTHEST_GOAL).clamp(min=1)
        return (torch.cat([nearness, situation(goal, observation["velocity"], self.limits)], -1),)

    def mirrored(self, states: Tensor) -> Tensor:
        return mirrored_fans(states, self._laser.rays)
