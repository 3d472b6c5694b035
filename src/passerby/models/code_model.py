"""World models whose z is the frame's own code, and which predict the next one from z and h."""

import torch
from torch import Tensor, nn

from passerby.core.robot import Robot
from passerby.core.settings import WorldModelSettings
from passerby.models.transformer import Memory
from passerby.models.vectors import mlp
from passerby.models.world_model import Belief, Seen, WorldModel


class CodeModel(WorldModel):
    dynamics: nn.ModuleDict
    """Has the `next_head` as "next"."""

    def __init__(self, settings: WorldModelSettings, robot: Robot) -> None:
        super().__init__(settings, robot)
        self.latent_size = settings.latent

    def next_head(self) -> nn.Module:
        latent, width, hidden = self.settings.latent, self.settings.width, self.settings.hidden
        return mlp(width + latent + 2 + 3, hidden, latent + 2 + 3)

    def predict(self, belief: Belief, action: Tensor) -> Seen:
        """The frame after a command."""
        inputs = torch.cat(
            [belief.history, belief.latent, belief.goal / 5, action / self.limits], -1
        )
        code, goal, velocity = self.dynamics["next"](inputs).split([self.latent_size, 2, 3], -1)
        # Codes are about standard normal; the bound keeps a long dream from running away.
        code = (belief.latent + code).clamp(-5, 5)
        return Seen(code, belief.goal + goal, action + velocity, action)

    def imagine(self, belief: Belief, action: Tensor, memory: Memory) -> Belief:
        return self.observe(self.predict(belief, action), memory)

    def code_of(self, belief: Belief) -> Tensor:
        return belief.latent
