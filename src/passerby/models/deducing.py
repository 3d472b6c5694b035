"""RDDRL's agent: an RSSM that remembers, and foretells frames, rewards and endings, under SAC's
actor and critics."""

import torch
from torch import Tensor

from passerby.core.route import RouteCar
from passerby.core.settings import RunConfig
from passerby.models.agents import Percept, Remembering
from passerby.models.route import RouteRSSM, felt
from passerby.models.state_space import RSSM
from passerby.models.transformer import Memory
from passerby.models.valued import ValuedAgent, mirrored_fans
from passerby.models.vectors import mlp, quiet
from passerby.models.world_model import Belief, Seen
from passerby.tasks.geometry import BEAMS


class DeducingAgent(ValuedAgent, Remembering):
    world_model: RSSM

    def __init__(self, config: RunConfig) -> None:
        drives, settings = config.task == "route", config.world_model
        model = RouteRSSM(settings) if drives else RSSM(settings, config.robot)
        size = model.geometry_size + model.situation_size + 2 * drives
        super().__init__(RouteCar() if drives else config.robot, size, config.off_policy, True)
        self.world_model, self.remembers = model, config.rddrl.without != "memory"
        self.outcome = quiet(mlp(size + settings.width, settings.hidden, 2))

    def state_of(self, belief: Belief, command: Tensor) -> Tensor:
        """Memory reaches it through the geometry that the model believes, and not as h, so a state
        in the replay keeps its meaning while the model learns."""
        model = self.world_model
        parts = model.geometry(belief).flatten(-2), model.situation(belief.goal, belief.velocity)
        return torch.cat([*parts, felt(command)] if self.is_car else parts, -1)

    def outcome_of(self, state: Tensor, belief: Belief) -> tuple[Tensor, Tensor]:
        """The reward of the step that led here, and the log-odds that the episode goes on."""
        reward, goes_on = self.outcome(torch.cat([state, belief.history], -1)).unbind(-1)
        return reward, goes_on + 4  # endings are rare

    def perceive(self, observation: dict[str, Tensor], memory: Memory) -> Percept:
        model, command = self.world_model, memory["command"]
        code = observation["code"] if "code" in observation else model.code(observation)
        if not self.remembers:
            model.forget(torch.ones_like(command[:, 0], dtype=torch.bool), memory)
        seen = Seen(code, observation["goal"], observation["velocity"], command * self.remembers)
        return (self.state_of(model.observe(seen, memory), command),)

    def mirrored(self, states: Tensor) -> Tensor | None:
        return (
            mirrored_fans(states, BEAMS) if self.world_model.mirrors and not self.is_car else None
        )
