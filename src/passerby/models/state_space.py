"""World models whose z is a set of categorical choices: the RSSM (Hafner et al., 2021) and the
TSSM (Chen et al., 2022).

h follows from the belief before it and the action. The prior guesses z from h; the posterior also
sees the frame. In training z is drawn; otherwise it is the odds themselves, which repeat exactly
and are less noisy. An episode starts from a belief that is all zeros.
"""

from abc import abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor, nn

from passerby.core.bodies import Body
from passerby.core.robot import Robot
from passerby.core.settings import WorldModelSettings
from passerby.models.distributions import drawn_one_hot, mixed_odds, symlog
from passerby.models.transformer import CausalTransformer, Memory
from passerby.models.vectors import SITUATION_SIZE, mlp, moved, quiet, situation
from passerby.models.world_model import IMAGE, Belief, Seen, WorldModel
from passerby.sim.state import TIME_STEP
from passerby.tasks.geometry import BEAMS

_CLOSE = 1.1  # the nearness of about a metre


class Followed(NamedTuple):
    """[B, T, ...] each."""

    belief: Belief
    posterior: Tensor  # [B, T, groups, classes] probabilities


class StateSpaceModel(WorldModel):
    vector_sizes = 2, 3, 3
    """Of the goal, the velocity and a command."""
    situation_size, step_size = SITUATION_SIZE, SITUATION_SIZE + 3
    own_scales: tuple[float, ...] = 0.1, 0.1, 0.1, 0.5, 0.5, 0.5
    """The least changes that matter in a `shift` and a velocity."""

    def __init__(
        self,
        settings: WorldModelSettings,
        robot: Body,
        context_size: int,
        senses: tuple[str, ...] = IMAGE,
        time_step: float = TIME_STEP,
    ) -> None:
        """`context_size` is how much the posterior sees beside the frame."""
        super().__init__(settings, robot, senses)
        width, hidden, self._time_step = settings.width, settings.hidden, time_step
        self.latent_size = latent = settings.groups * settings.classes
        self.prior = _normed_mlp(width, hidden, latent)
        sight = settings.latent + self.kinds * BEAMS
        self.posterior = _normed_mlp(context_size + sight, hidden, latent)
        self.code_head = mlp(width + latent, hidden, settings.latent)
        self.geometry_head = mlp(width + latent, hidden, self.geometry_size)
        self.motion_head = quiet(mlp(width + 3 + 3, 64, 2 + 3))
        self._step_size = latent + self.step_size

    @abstractmethod
    def follow(self, seen: Seen) -> Followed:
        """Take in [B, T, ...] frames from the start of episodes, drawing each z."""

    @abstractmethod
    def _advance(self, belief: Belief, action: Tensor, memory: Memory) -> Tensor:
        """The next h."""

    @abstractmethod
    def _posterior_odds(self, history: Tensor, sight: Tensor) -> Tensor: ...

    def new_memory(self, count: int) -> Memory:
        sizes = self.latent_size, self.settings.width, *self.vector_sizes[:2]
        return Belief(*(self.limits.new_zeros(count, size) for size in sizes))._asdict()

    def forget(self, where: Tensor, memory: Memory) -> None:
        for name in Belief._fields:
            memory[name].masked_fill_(where[:, None], 0)

    def observe(self, seen: Seen, memory: Memory) -> Belief:
        before = Belief(*(memory[name] for name in Belief._fields))
        history = self._advance(before, seen.last_action, memory)
        odds = self._posterior_odds(history, self._sight(seen.code))
        belief = Belief(_choose(odds, sample=False), history, seen.goal, seen.velocity)
        for kept, part in zip(before, belief, strict=True):
            kept.copy_(part)
        return belief

    def imagine(
        self, belief: Belief, action: Tensor, memory: Memory, sample: bool = False
    ) -> Belief:
        history = self._advance(belief, action, memory)
        latent = _choose(self.prior_odds(history), sample)
        return Belief(latent, history, *self.motion(belief.goal, belief.velocity, action, history))

    def prior_odds(self, history: Tensor) -> Tensor:
        return self._odds(self.prior(history))

    def motion(
        self, goal: Tensor, velocity: Tensor, action: Tensor, history: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The goal and velocity after an action that leads to `history`: dead reckoning, and a
        learned correction for inertia, contact and waypoints that move on."""
        inputs = torch.cat(
            [history, symlog(velocity / self.limits), symlog(action / self.limits)], -1
        )
        goal_shift, velocity_shift = self.motion_head(inputs).split([2, 3], -1)
        velocity = action + velocity_shift
        # A far goal would swamp the turn's gradient.
        shift = self._time_step * torch.cat([velocity[..., :2], velocity[..., 2:].detach()], -1)
        return moved(goal, shift) + self._time_step * goal_shift, velocity

    def shift(self, before: Tensor, action: Tensor, after: Tensor) -> Tensor:
        """[..., 3]: how far it moves ahead, to the left and round in a step between these two
        velocities."""
        return self._time_step * after

    def daring(self, belief: Belief, action: Tensor) -> Tensor:
        """[..., 2]: how fast this command drives at a solid, and at a person, close ahead. It is
        empty for a model that learned no distances."""
        if self.settings.targets != "geometry":
            return action[..., :0]
        ahead = self.geometry(belief)[..., BEAMS + BEAMS // 2 - 1 :][..., :2].mean(-1)
        return (ahead - _CLOSE).relu() * (action[..., :1] / self.limits[0]).relu()

    def situation(self, goal: Tensor, velocity: Tensor) -> Tensor:
        """[..., situation_size]: the two as a controller sees them."""
        return situation(goal, velocity, self.limits)

    def code_of(self, belief: Belief) -> Tensor:
        return self.code_head(torch.cat([belief.history, belief.latent], -1))

    def geometry(self, belief: Belief) -> Tensor:
        state = torch.cat([belief.history, belief.latent], -1)
        return self.geometry_head(state).unflatten(-1, (self.kinds, -1))

    def _sight(self, code: Tensor) -> Tensor:
        """With the nearness in view, which keeps its meaning while the encoder still learns."""
        return torch.cat([code, self.view(code).flatten(-2).detach()], -1)

    def _situation(self, goal: Tensor, velocity: Tensor, action: Tensor) -> Tensor:
        scaled = symlog(torch.cat([velocity, action], -1) / self.limits.repeat(2))
        return torch.cat([self.situation(goal, velocity)[..., :3], scaled], -1)

    def _step_input(self, belief: Belief, action: Tensor) -> Tensor:
        return torch.cat([belief.latent, self._situation(belief.goal, belief.velocity, action)], -1)

    def _odds(self, logits: Tensor) -> Tensor:
        return mixed_odds(logits.unflatten(-1, (self.settings.groups, -1)))


class RSSM(StateSpaceModel):
    def __init__(
        self,
        settings: WorldModelSettings,
        robot: Body,
        senses: tuple[str, ...] = IMAGE,
        time_step: float = TIME_STEP,
    ) -> None:
        super().__init__(settings, robot, settings.width, senses, time_step)
        self.embed = _normed_mlp(self._step_size, settings.hidden)
        self.cell = nn.GRUCell(settings.hidden, settings.width)
        self.cell.bias_hh.data[settings.width : 2 * settings.width] += 1  # it starts out retaining

    def follow(self, seen: Seen, first: Tensor | None = None) -> Followed:
        """Where the [B, T] mask `first` is true, another episode starts within a row."""
        keep = torch.ones_like(seen.goal[..., :1]) if first is None else (~first)[..., None].float()
        keep[:, 0] = 0
        last_goal, last_velocity = (keep * part.roll(1, 1) for part in (seen.goal, seen.velocity))
        vectors = self._situation(last_goal, last_velocity, keep * seen.last_action)
        start = self.new_memory(len(keep))
        latent, history, steps = start["latent"], start["history"], []
        for kept, vector, sight in zip(
            keep.unbind(1), vectors.unbind(1), self._sight(seen.code).unbind(1), strict=True
        ):
            history = self.cell(self.embed(torch.cat([kept * latent, vector], -1)), kept * history)
            odds = self._posterior_odds(history, sight)
            latent = _choose(odds, sample=True)
            steps.append((latent, history, odds))
        latent, history, odds = (torch.stack(parts, 1) for parts in zip(*steps, strict=True))
        return Followed(Belief(latent, history, seen.goal, seen.velocity), odds)

    def _advance(self, belief: Belief, action: Tensor, memory: Memory) -> Tensor:
        return self.cell(self.embed(self._step_input(belief, action)), belief.history)

    def _posterior_odds(self, history: Tensor, sight: Tensor) -> Tensor:
        return self._odds(self.posterior(torch.cat([history, sight], -1)))


class TSSM(StateSpaceModel):
    """Its posterior sees the frame alone, so that all steps of a sequence train at once."""

    history_scale = 0.3

    def __init__(self, settings: WorldModelSettings, robot: Robot) -> None:
        super().__init__(settings, robot, context_size=0)
        self.embed = mlp(self._step_size, settings.hidden, settings.width)
        self.transformer = CausalTransformer(
            settings.width, settings.layers, settings.heads, settings.context
        )

    def new_memory(self, count: int) -> Memory:
        return super().new_memory(count) | self.transformer.new_memory(count)

    def forget(self, where: Tensor, memory: Memory) -> None:
        super().forget(where, memory)
        memory["steps"].masked_fill_(where, 0)

    def follow(self, seen: Seen) -> Followed:
        odds = self._odds(self.posterior(self._sight(seen.code)))
        latent = _choose(odds, sample=True)
        last_latent, last_goal, last_velocity = (
            nn.functional.pad(part[:, :-1], (0, 0, 1, 0))
            for part in (latent, seen.goal, seen.velocity)
        )
        inputs = last_latent, self._situation(last_goal, last_velocity, seen.last_action)
        history = self.transformer(self.embed(torch.cat(inputs, -1)))
        return Followed(Belief(latent, history, seen.goal, seen.velocity), odds)

    def _advance(self, belief: Belief, action: Tensor, memory: Memory) -> Tensor:
        return self.transformer.step(self.embed(self._step_input(belief, action)), memory)

    def _posterior_odds(self, history: Tensor, sight: Tensor) -> Tensor:
        return self._odds(self.posterior(sight))


def _choose(odds: Tensor, sample: bool) -> Tensor:
    return (drawn_one_hot(odds) if sample else odds).flatten(-2)


def _normed_mlp(inputs: int, hidden: int, *outputs: int) -> nn.Sequential:
    layers = nn.Linear(inputs, hidden), nn.LayerNorm(hidden), nn.ReLU(inplace=True)
    return nn.Sequential(*layers, *(nn.Linear(hidden, size) for size in outputs))
