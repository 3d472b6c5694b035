"""An agent that steers by the state of an RSSM."""

import torch
from torch import Tensor

from passerby.core.car import Car
from passerby.core.robot import Robot
from passerby.models.actor_critic import ActorCritic
from passerby.models.agents import Percept, Remembering
from passerby.models.state_space import RSSM
from passerby.models.transformer import Memory
from passerby.models.world_model import Belief, Seen


class LatentAgent(Remembering):
    world_model: RSSM
    behaviour: ActorCritic

    def __init__(self, world_model: RSSM, robot: Robot | Car) -> None:
        super().__init__(robot)
        self.world_model = world_model
        self._kind = "geometry" if world_model.settings.targets == "geometry" else "memory"
        self.state_size = world_model.feature_size(self._kind) + world_model.situation_size

    def state_of(self, belief: Belief) -> Tensor:
        """[..., state_size]. With a habit, it is what the actor sees."""
        vector = self.world_model.situation(belief.goal, belief.velocity)
        return torch.cat([self.world_model.features(belief, self._kind), vector], -1)

    def perceive(self, observation: dict[str, Tensor], memory: Memory) -> Percept:
        code = self.world_model.code(observation)
        seen = Seen(code, observation["goal"], observation["velocity"], memory["command"])
        state = self.state_of(self.world_model.observe(seen, memory))
        return (torch.cat([state, memory["habit"]], -1),)

    def best_action(self, percept: Percept) -> Tensor:
        return self.behaviour.actor(*percept).mode
