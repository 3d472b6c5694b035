"""`rddrl`, as we read it: a recurrent model learns what comes next, and the actor maximises the
critics' value plus its own assessment of the steps that the model says would follow. The critics
learn from real steps alone."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from passerby.core.settings import RunConfig
from passerby.methods.model_losses import Batch, Losses, state_space_losses, weighted
from passerby.methods.optimiser import Muon
from passerby.methods.practice import Practice
from passerby.methods.sac import SAC
from passerby.methods.supervised import rate_share
from passerby.methods.world_model import loss_weights
from passerby.models.deducing import DeducingAgent
from passerby.models.tensors import to_arrays, to_tensors
from passerby.models.world_model import Belief, Seen
from passerby.store.checkpoint import Arrays

_WINDOW = 16  # steps
_MODEL_ALONE = 0.06  # of the phase, in which a new model's states are not yet fit to learn from
_WEIGHTS = {"view": 2000.0, "reward": 300.0, "continues": 30.0}


def self_assessment(
    agent: DeducingAgent, belief: Belief, command: Tensor, horizon: int, discount: float
) -> Tensor:
    """[B]: the discounted rewards that the model foretells if the actor drives on from here, each
    weighted by the odds of getting that far. `command` led to the belief."""
    state = agent.state_of(belief, command)
    total, weight = torch.zeros_like(state[:, 0]), torch.ones_like(state[:, 0])
    for _ in range(horizon):
        command = agent.command(agent.best_action((state,)))
        belief = agent.world_model.imagine(belief, command, {})
        state = agent.state_of(belief, command)
        reward, goes_on = agent.outcome_of(state, belief)
        total, weight = total + weight * reward, weight * discount * goes_on.sigmoid()
    return total


def model_losses(agent: DeducingAgent, batch: Batch) -> tuple[Losses, Belief, Tensor]:
    """From [B, T, ...] rows of the replay. Also returns the beliefs, and the commands before."""
    model, first = agent.world_model, batch["first"]
    command = agent.command(batch["action"]) * ~first[..., None]
    seen = Seen(batch["code"], batch["goal"], batch["velocity"], command)
    wiped = first if agent.remembers else first | (torch.rand_like(command[..., 0]) < 0.5)
    followed = model.follow(seen, wiped)
    losses = state_space_losses(model, followed, seen, batch, torch.ones_like(first), ~wiped[:, 1:])
    reward, goes_on = agent.outcome_of(agent.state_of(followed.belief, command), followed.belief)
    losses["view"] = functional.mse_loss(model.view(seen.code), batch["view"])
    losses["reward"] = functional.smooth_l1_loss(reward, batch["reward"], beta=0.2)
    losses["continues"] = functional.binary_cross_entropy_with_logits(
        goes_on, (~batch["terminated"]).float()
    )
    return losses, followed.belief, command


class RDDRL(SAC):
    agent: DeducingAgent

    def __init__(self, agent: DeducingAgent, practice: Practice, config: RunConfig) -> None:
        super().__init__(agent, practice, config)
        self._own, model = config.rddrl, agent.world_model
        self._weights = loss_weights(model.settings) | _WEIGHTS
        self._learned = [
            *model.dynamics_parameters(),
            *model.vision["view"].parameters(),
            *agent.outcome.parameters(),
        ]
        self._optimisers["model"] = Muon(self._learned)
        self._starts: list[Tensor] = []  # of deductions: the parts of beliefs, then their commands

    def observed(self) -> dict[str, Tensor]:
        observation = super().observed()
        return observation | {"code": self.agent.world_model.code(observation)}

    def notes(self, observation: dict[str, Tensor], starting: np.ndarray) -> Arrays:
        seen = to_arrays({name: observation[name] for name in ("code", "goal", "velocity")})
        both = seen | self.practice.geometry()
        return {name: each.astype(np.float16) for name, each in both.items()} | {"first": starting}

    def study(self, random: np.random.Generator, step: int, done: float) -> dict[str, float]:
        """The model learns after every other step, or after each while it learns alone."""
        alone = self.agent.is_car and done < _MODEL_ALONE
        if alone or self.replay.end < _WINDOW:
            self.first_fit = self.replay.end
        if self.replay.end < _WINDOW or (step % 2 and self._starts and not alone):
            return {}
        settings = self.agent.world_model.settings
        rows = to_tensors(self.replay.sample(random, settings.windows, _WINDOW), self.device)
        batch = {name: e.float() if e.is_floating_point() else e for name, e in rows.items()}
        self._let_model_learn(True)
        losses, belief, command = model_losses(self.agent, batch)
        rate = settings.learning_rate * rate_share(done) * (1 - done)
        self._optimisers["model"].step(weighted(losses, self._weights), rate)
        self._let_model_learn(False)
        self._starts = [part.detach()[~batch["terminated"]] for part in (*belief, command)]
        return {name: loss.item() for name, loss in losses.items()}

    def actor_loss(self, state: Tensor) -> Tensor:
        loss, own = super().actor_loss(state), self._own
        if not own.weight:
            return loss
        rows = torch.randint(len(self._starts[0]), (own.starts,))
        *belief, command = (part[rows] for part in self._starts)
        terms = command, own.horizon, self.settings.discount
        return loss - own.weight * self_assessment(self.agent, Belief(*belief), *terms).mean()

    def _let_model_learn(self, learns: bool) -> None:
        """The actor's gradient passes through the model, and must leave none in it."""
        for parameter in self._learned:
            parameter.requires_grad_(learns)

    def state(self) -> Arrays:
        return super().state() | {"first_fit": np.array(self.first_fit)}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self.first_fit = int(state["first_fit"])
