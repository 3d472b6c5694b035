"""The world model that learns while its controller drives: z is a frame's code, and h a GRU's."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from passerby.core.robot import Robot
from passerby.core.settings import WorldModelSettings
from passerby.models.code_model import CodeModel
from passerby.models.precision import working_dtype
from passerby.models.transformer import Memory
from passerby.models.vectors import SITUATION_SIZE, mlp, situation
from passerby.models.world_model import Belief, Seen
from passerby.tasks.geometry import BEAMS

OUTLOOK = {"view": 2 * BEAMS, "room": 2 * BEAMS, "soon": BEAMS, "way": 3}
"""The sizes of what it believes, which are the fields of `Surveyed` as `outlook_of` scales them."""

_CLOSED = -1e3  # a gate's logit


class GRUModel(CodeModel):
    history_scale = 0.5

    def __init__(self, settings: WorldModelSettings, robot: Robot) -> None:
        super().__init__(settings, robot)
        latent, width, hidden = settings.latent, settings.width, settings.hidden
        self.geometry_size = sum(OUTLOOK.values())
        self.cell = nn.GRUCell(latent, width)
        self.dynamics = nn.ModuleDict(
            {
                "embed": nn.Linear(latent + OUTLOOK["view"], latent),
                # Apart, so that six numbers start out with as much say as the frame.
                "situation": nn.Linear(SITUATION_SIZE, latent, bias=False),
                "outlook": mlp(width + latent, hidden, self.geometry_size),
                "next": self.next_head(),
            }
        )

    def encode(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The code keeps its scale however the encoder changes."""
        mean, log_variance = super().encode(images)
        return functional.layer_norm(mean, mean.shape[-1:]), log_variance

    def new_memory(self, count: int) -> Memory:
        return {"history": self.limits.new_zeros(count, self.settings.width)}

    def forget(self, where: Tensor, memory: Memory) -> None:
        memory["history"].masked_fill_(where[:, None], 0)

    def observe(self, seen: Seen, memory: Memory) -> Belief:
        """An episode's first h is what the frame alone proposes, as `follow` makes it."""
        cell, token, before = self.cell, self._token(seen), memory["history"]
        proposing = slice(2 * cell.hidden_size, None)
        proposed = functional.linear(token, cell.weight_ih[proposing], cell.bias_ih[proposing])
        is_first = before.abs().sum(-1, keepdim=True) == 0
        history = torch.where(is_first, proposed.tanh(), cell(token, before))
        memory["history"].copy_(history)
        return Belief(seen.code, history, seen.goal, seen.velocity)

    def follow(self, seen: Seen, first: Tensor, history: Tensor) -> Belief:
        """What `observe` would give for [T, B, ...] frames after `history`. Where the [T, B] mask
        `first` is true, a new episode starts."""
        cell, dtype = self.cell, working_dtype(history)
        # Torch's quick GRU cannot reset a row, so one more input shuts the gates that let h in.
        shut = _CLOSED * (
            torch.arange(len(cell.weight_ih), device=first.device) < 2 * cell.hidden_size
        )
        weights = torch.cat([cell.weight_ih, shut[:, None]], 1), cell.weight_hh
        histories, _ = torch.gru(
            torch.cat([self._token(seen), first[..., None]], -1).to(dtype),
            history[None].to(dtype),
            [each.to(dtype) for each in (*weights, cell.bias_ih, cell.bias_hh)],
            has_biases=True,
            num_layers=1,
            dropout=0.0,
            train=True,
            bidirectional=False,
            batch_first=False,
        )
        return Belief(seen.code, histories.float(), seen.goal, seen.velocity)

    def outlook(self, belief: Belief) -> Tensor:
        """[..., geometry_size]: the parts of OUTLOOK."""
        return self.dynamics["outlook"](torch.cat([belief.history, belief.latent], -1)).float()

    def geometry(self, belief: Belief) -> Tensor:
        view, room, *_ = self.outlook(belief).split(list(OUTLOOK.values()), -1)
        return torch.cat([part.unflatten(-1, (2, BEAMS)) for part in (view, room)], -1)

    def features(self, belief: Belief, kind: str = "geometry") -> Tensor:
        if kind != "geometry":
            return super().features(belief, kind)
        return torch.cat([self.outlook(belief), self.history_scale * belief.history], -1)

    def _token(self, seen: Seen) -> Tensor:
        """The velocity stands in for the last action."""
        sight = torch.cat([seen.code, self.view(seen.code).flatten(-2).detach()], -1)
        vector = situation(seen.goal, seen.velocity, self.limits)
        return (self.dynamics["embed"](sight) + self.dynamics["situation"](vector)).relu()
