"""An actor and a critic that learn inside a model, by DreamerV3's recipe (Hafner et al., 2023)."""

from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from passerby.methods import team
from passerby.methods.optimiser import Muon, follow
from passerby.models.actor_critic import ActorCritic
from passerby.store.checkpoint import Arrays

_SLOW_CRITIC_RATE, _RANGE_RATE = 0.02, 0.01
_REPLAY_WEIGHT = 0.3


class Dream(Protocol):
    """A batch of imagined episodes. A method says here what they are and what they earn."""

    def features(self) -> Tensor:
        """[B, F]: what the actor and the critic see now."""

    def step(self, action: Tensor) -> None: ...

    def outcomes(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Given the [H, B, F] features after each step: its reward, and the odds of going on."""


class Trajectories(NamedTuple):
    features: Tensor  # [H + 1, B, F]
    reward: Tensor  # [H, B] of each step
    continues: Tensor  # [H, B] the odds that the episode goes on after it
    weight: Tensor  # [H, B] how much the step counts
    follows: Tensor | None = None  # [H, B] false where a real episode was cut off after the step


def lambda_returns(steps: Trajectories, value: Tensor, discount: float, decay: float) -> Tensor:
    """[H, B], from the [H + 1, B] values of the features."""
    decays = torch.full_like(steps.reward, decay) * (1 if steps.follows is None else steps.follows)
    returns = [value[-1]]
    for t in reversed(range(len(steps.reward))):
        later = torch.lerp(value[t + 1], returns[-1], decays[t])
        returns.append(steps.reward[t] + discount * steps.continues[t] * later)
    return torch.stack(returns[:0:-1])


class ImaginationLearner:
    def __init__(
        self,
        networks: ActorCritic,
        horizon: int,
        discount: float,
        trace_decay: float,
        entropy: float,
        hints: int = 0,
    ) -> None:
        """The first so many `hints` among the features are for the critic alone."""
        self._networks, self._horizon, self.entropy = networks, horizon, entropy
        self._discount, self._trace_decay, self._hints = discount, trace_decay, hints
        learned = [*networks.actor.parameters(), *networks.critic.parameters()]
        self._optimiser = Muon(learned, plain=networks.critic.output.parameters())

    def update(
        self, dream: Dream, alive: Tensor, learning_rate: float, real: Trajectories | None = None
    ) -> dict[str, float]:
        """One step of learning. `alive` [B] is 0 for dreams that start from an episode's end. The
        critic also learns from `real` steps, if there are any."""
        steps, actions = self._imagine(dream, alive)
        critic_loss, returns, value = self._critic_loss(steps)
        policy = self._networks.actor(steps.features[:-1, :, self._hints :])
        advantage = (returns - value) / self._return_scale(returns)
        entropy = policy.entropy()
        gain = policy.log_prob(actions) * advantage + self.entropy * entropy
        loss = critic_loss - (steps.weight * gain).mean()
        if real is not None:
            loss = loss + _REPLAY_WEIGHT * self._critic_loss(real)[0]
        self._optimiser.step(loss, learning_rate)
        follow(self._networks.slow_critic, self._networks.critic, _SLOW_CRITIC_RATE)
        metrics = {"entropy": entropy.mean(), "value": value[0].mean(), "critic": critic_loss}
        return {name: metric.item() for name, metric in metrics.items()}

    @torch.no_grad()
    def _imagine(self, dream: Dream, alive: Tensor) -> tuple[Trajectories, Tensor]:
        seen, actions = [dream.features()], []
        for _ in range(self._horizon):
            actions.append(self._networks.actor(seen[-1][:, self._hints :]).sample())
            dream.step(actions[-1])
            seen.append(dream.features())
        features = torch.stack(seen)
        reward, continues = dream.outcomes(features[1:])
        weight = torch.cat([alive[None], self._discount * continues[:-1]]).cumprod(0)
        return Trajectories(features, reward, continues, weight), torch.stack(actions)

    def _critic_loss(self, steps: Trajectories) -> tuple[Tensor, Tensor, Tensor]:
        """And each step's return and value. The critic is also pulled to its slow copy."""
        critic, slow_critic = self._networks.critic, self._networks.slow_critic
        log_odds = critic(steps.features[:-1])
        with torch.no_grad():
            value = critic.mean(torch.cat([log_odds, critic(steps.features[-1:])]))
            returns = lambda_returns(steps, value, self._discount, self._trace_decay)
            slow_value = slow_critic.mean(slow_critic(steps.features[:-1]))
        loss = critic.loss(log_odds, returns) + critic.loss(log_odds, slow_value)
        return (steps.weight * loss).mean(), returns, value[:-1]

    def _return_scale(self, returns: Tensor) -> Tensor:
        percentiles = returns.quantile(returns.new_tensor([0.05, 0.95]))
        team.average([percentiles])
        low, high = self._networks.return_range.lerp_(percentiles, _RANGE_RATE)
        return (high - low).clamp(min=1)

    def state(self) -> Arrays:
        return self._optimiser.state()

    def restore(self, state: Arrays) -> None:
        self._optimiser.restore(state)
