"""The networks of task `route` that come after perception. They get its fused `code`, the route
command as their `goal`, and the odometry's `velocity`."""

import torch
from torch import Tensor

from passerby.core.off_policy_settings import OffPolicySettings
from passerby.core.route import CODE_SIZE, COMMAND_SIZE, TIME_STEP, RouteCar
from passerby.core.settings import WorldModelSettings
from passerby.models.agents import Percept
from passerby.models.distributions import symlog
from passerby.models.state_space import RSSM
from passerby.models.transformer import Memory
from passerby.models.valued import ValuedAgent
from passerby.models.vectors import mlp, quiet


def felt(command: Tensor) -> Tensor:
    """A car's command as about -1 to 1."""
    pedal, wheel = command.unbind(-1)
    return torch.stack([pedal / 3, symlog(8 * wheel)], -1)


class RouteRSSM(RSSM):
    kinds, vector_sizes, mirrors = 1, (COMMAND_SIZE, 3, 2), False
    situation_size, step_size = COMMAND_SIZE + 3, COMMAND_SIZE + 3 + 2

    def __init__(self, settings: WorldModelSettings) -> None:
        super().__init__(settings, RouteCar(), ("code",), TIME_STEP)
        self.motion_head = quiet(mlp(settings.width + self.step_size, 128, self.situation_size))

    def code(self, observation: dict[str, Tensor]) -> Tensor:
        return observation["code"]

    def situation(self, goal: Tensor, velocity: Tensor) -> Tensor:
        return torch.cat([goal, velocity / self.limits], -1)

    def motion(
        self, goal: Tensor, velocity: Tensor, action: Tensor, history: Tensor
    ) -> tuple[Tensor, Tensor]:
        inputs = torch.cat([history, self._situation(goal, velocity, action)], -1)
        goal_shift, velocity_shift = self.motion_head(inputs).split([COMMAND_SIZE, 3], -1)
        return goal + goal_shift, velocity + velocity_shift

    def _situation(self, goal: Tensor, velocity: Tensor, action: Tensor) -> Tensor:
        return torch.cat([self.situation(goal, velocity), felt(action)], -1)


class FusedAgent(ValuedAgent):
    """That of sac and ddpg, which acts on each frame's code as it comes."""

    def __init__(self, settings: OffPolicySettings, stochastic: bool) -> None:
        super().__init__(RouteCar(), CODE_SIZE + 2, settings, stochastic)

    def perceive(self, observation: dict[str, Tensor], memory: Memory) -> Percept:
        return (torch.cat([observation["code"], felt(memory["command"])], -1),)
