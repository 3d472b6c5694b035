"""NavDreams' own world model: z is a frame's code, and a transformer predicts the next."""

import torch
from torch import Tensor, nn

from passerby.core.robot import Robot
from passerby.core.settings import WorldModelSettings
from passerby.models.code_model import CodeModel
from passerby.models.transformer import CausalTransformer, Memory
from passerby.models.vectors import SITUATION_SIZE, mlp, situation
from passerby.models.world_model import Belief, Seen
from passerby.tasks.geometry import BEAMS


class TransformerWorldModel(CodeModel):
    history_scale = 0.3

    def __init__(self, settings: WorldModelSettings, robot: Robot) -> None:
        super().__init__(settings, robot)
        latent, width, hidden = settings.latent, settings.width, settings.hidden
        self.transformer = CausalTransformer(
            width, settings.layers, settings.heads, settings.context
        )
        self.dynamics = nn.ModuleDict(
            {
                "embed": mlp(latent + SITUATION_SIZE, hidden, width),
                "room": mlp(width + latent, hidden, 2 * BEAMS),
                "next": self.next_head(),
            }
        )

    def new_memory(self, count: int) -> Memory:
        return self.transformer.new_memory(count)

    def forget(self, where: Tensor, memory: Memory) -> None:
        memory["steps"].masked_fill_(where, 0)

    def follow(self, seen: Seen) -> Belief:
        """What `observe` would give for [B, T, ...] frames from the start of episodes."""
        return Belief(seen.code, self.transformer(self._token(seen)), seen.goal, seen.velocity)

    def observe(self, seen: Seen, memory: Memory) -> Belief:
        history = self.transformer.step(self._token(seen), memory)
        return Belief(seen.code, history, seen.goal, seen.velocity)

    def room(self, belief: Belief) -> Tensor:
        inputs = torch.cat([belief.history, belief.latent], -1)
        return self.dynamics["room"](inputs).unflatten(-1, (2, BEAMS))

    def geometry(self, belief: Belief) -> Tensor:
        return torch.cat([self.view(belief.latent), self.room(belief)], -1)

    def _token(self, seen: Seen) -> Tensor:
        """The velocity stands in for the last action."""
        vector = situation(seen.goal, seen.velocity, self.limits)
        return self.dynamics["embed"](torch.cat([seen.code, vector], -1))
