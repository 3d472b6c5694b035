"""Whole policies, from an observation to an action; and those of them that PPO trains."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from passerby.core.bodies import Body
from passerby.core.robot import Robot
from passerby.core.settings import WorldModelSettings
from passerby.models.habit import HABIT_SIZE, against_dithering, next_habit, with_bounded_habit
from passerby.models.images import image_encoder
from passerby.models.transformer import Memory
from passerby.models.vectors import SITUATION_SIZE, mlp, situation
from passerby.models.world_model import Seen, WorldModel

Percept = tuple[Tensor, ...]
"""The inputs of the part of an agent that learns from reward, batch first."""

SEQUENCE_LENGTH = 10


class Agent(nn.Module, ABC):
    """An action is LEFT, FORWARD or RIGHT, or shares of the robot's largest command."""

    limits: Tensor
    moves: Tensor
    largest_command: Tensor

    def __init__(self, robot: Body) -> None:
        super().__init__()
        for name in ("limits", "moves", "largest_command"):
            self.register_buffer(name, torch.from_numpy(getattr(robot, name)), persistent=False)

    def new_memory(self, count: int) -> Memory:
        zeros = self.limits.new_zeros
        return {"habit": zeros(count, HABIT_SIZE), "command": zeros(count, self.moves.shape[1])}

    def command(self, action: Tensor) -> Tensor:
        """Forward, sideways and turn; or a car's acceleration and steering."""
        if action.is_floating_point():
            # `clamp` would do, but two of it on one tensor break the ONNX optimiser.
            return nn.functional.hardtanh(action) * self.largest_command
        return self.moves[action]

    def remember(self, action: Tensor, memory: Memory) -> None:
        memory["command"].copy_(self.command(action))
        if not action.is_floating_point():
            memory["habit"].copy_(next_habit(memory["habit"], action))

    def forget(self, where: Tensor, memory: Memory) -> None:
        """New episodes have begun where the mask is true."""
        for name in ("habit", "command"):
            memory[name].masked_fill_(where[:, None], 0)

    @abstractmethod
    def perceive(self, observation: dict[str, Tensor], memory: Memory) -> Percept:
        """Take in one step's observations, and update `memory` in place."""

    @abstractmethod
    def best_action(self, percept: Percept) -> Tensor: ...


class Remembering(Agent):
    """Its memory includes that of its world model."""

    world_model: WorldModel

    def new_memory(self, count: int) -> Memory:
        return super().new_memory(count) | self.world_model.new_memory(count)

    def forget(self, where: Tensor, memory: Memory) -> None:
        super().forget(where, memory)
        self.world_model.forget(where, memory)


class PPOAgent(Agent):
    """Calling it on a percept gives logits [B, 3] and values [B]."""

    def best_action(self, percept: Percept) -> Tensor:
        return self(*percept)[0].argmax(dim=-1)

    @abstractmethod
    def trainable(self) -> nn.Module:
        """The part that learns from reward."""


class Controller(nn.Module):
    """An actor and a critic on one trunk. Its inputs end with a habit."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.inputs = inputs
        self.trunk = nn.Sequential(mlp(inputs, width, width), nn.ReLU(inplace=True))
        self.actor, self.critic = nn.Linear(width, 3), nn.Linear(width, 1)
        self.actor.weight.data *= 0.01  # every action starts equally likely

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.trunk(with_bounded_habit(features))
        logits, value = self.actor(hidden).float(), self.critic(hidden)[:, 0].float()
        return against_dithering(logits, features), value


class WorldModelAgent(PPOAgent, Remembering):
    """`kind` is one of the world model's kinds of features, or `sequence`: its last ten z."""

    def __init__(
        self, world_model: WorldModel, robot: Robot, width: int, kind: str = "geometry"
    ) -> None:
        super().__init__(robot)
        self.world_model, self._kind = world_model, kind
        is_sequence = kind == "sequence"
        size = (
            SEQUENCE_LENGTH * world_model.latent_size
            if is_sequence
            else world_model.feature_size(kind)
        )
        self.controller = Controller(size + SITUATION_SIZE + HABIT_SIZE, width)

    def new_memory(self, count: int) -> Memory:
        memory = super().new_memory(count)
        if self._kind == "sequence":
            size = SEQUENCE_LENGTH * self.world_model.latent_size
            memory["sequence"] = self.limits.new_zeros(count, size)
        return memory

    def forget(self, where: Tensor, memory: Memory) -> None:
        super().forget(where, memory)
        if self._kind == "sequence":
            memory["sequence"].masked_fill_(where[:, None], 0)

    def perceive(self, observation: dict[str, Tensor], memory: Memory) -> Percept:
        return self.believe(self.see(observation, memory), memory)

    def see(self, observation: dict[str, Tensor], memory: Memory) -> Seen:
        code = self.world_model.encode(observation["image"])[0]
        return Seen(code, observation["goal"], observation["velocity"], memory["command"])

    def believe(self, seen: Seen, memory: Memory) -> Percept:
        model, goal, velocity = self.world_model, seen.goal, seen.velocity
        belief = model.observe(seen, memory)
        if self._kind == "sequence":
            earlier = memory["sequence"][:, model.latent_size :]
            features = memory["sequence"].copy_(torch.cat([earlier, belief.latent], -1))
        else:
            features = model.features(belief, self._kind)
        return (torch.cat([features, situation(goal, velocity, self.limits), memory["habit"]], -1),)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return self.controller(features)

    def trainable(self) -> nn.Module:
        return self.controller


class EndToEndAgent(PPOAgent):
    def __init__(self, settings: WorldModelSettings, robot: Robot, width: int) -> None:
        super().__init__(robot)
        self.encoder = image_encoder(settings, robot.resolution)
        self.controller = Controller(self.encoder.size + SITUATION_SIZE + HABIT_SIZE, width)

    def perceive(self, observation: dict[str, Tensor], memory: Memory) -> Percept:
        vector = situation(observation["goal"], observation["velocity"], self.limits)
        return observation["image"], torch.cat([vector, memory["habit"]], -1)

    def forward(self, images: Tensor, vector: Tensor) -> tuple[Tensor, Tensor]:
        return self.controller(torch.cat([self.encoder(images), vector], -1))

    def trainable(self) -> nn.Module:
        return self
