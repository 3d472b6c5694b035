"""Deep deterministic policy gradient (Lillicrap et al., 2016), with Ornstein-Uhlenbeck noise."""

import copy

import torch
from torch import Tensor

from passerby.core.settings import RunConfig
from passerby.methods.off_policy import OffPolicy, follow
from passerby.methods.practice import Practice
from passerby.models.tensors import to_arrays, to_tensors
from passerby.models.valued import ACTION_SIZE, ValuedAgent
from passerby.store.checkpoint import Arrays, under, within

_PERSISTENCE = 0.85  # of the noise, from step to step
_SATURATION_COST = 1e-3  # far out on the tanh there is no gradient to come back by


class DDPG(OffPolicy):
    def __init__(self, agent: ValuedAgent, practice: Practice, config: RunConfig) -> None:
        super().__init__(agent, practice, config)
        self._slow_actor = copy.deepcopy(agent.actor).requires_grad_(False)
        self._noise = torch.zeros(self.settings.envs, ACTION_SIZE, device=self.device)

    def explore(self, state: Tensor, done: float) -> Tensor:
        fresh = (1 - _PERSISTENCE**2) ** 0.5 * torch.randn_like(self._noise)
        self._noise = _PERSISTENCE * self._noise + fresh
        spread = self.settings.noise * (1 - 0.75 * done)
        return (self.agent.best_action((state,)) + spread * self._noise).clamp(-1, 1)

    def value(self, state: Tensor) -> Tensor:
        return self.agent.slow_critics(state, self._slow_actor(state).tanh())[0]

    def actor_loss(self, state: Tensor) -> Tensor:
        follow(self._slow_actor, self.agent.actor, 2 * self.settings.target_rate)
        raw = self.agent.actor(state)
        worth = self.agent.critics(state, raw.tanh(), frozen=True)
        return _SATURATION_COST * raw.square().mean() - worth.mean()

    def state(self) -> Arrays:
        slow = under("slow_actor", to_arrays(self._slow_actor.state_dict()))
        return super().state() | slow | {"noise": self._noise.numpy(force=True)}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self._slow_actor.load_state_dict(to_tensors(within("slow_actor", state)))
        self._noise = torch.tensor(state["noise"], device=self.device)
