"""What `sac`, `ddpg` and `rddrl` share: acting, the replay, and the critics' loss."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from passerby.core.settings import RunConfig
from passerby.methods.loop import Advance
from passerby.methods.optimiser import Optimiser, follow
from passerby.methods.practice import Practice
from passerby.models.tensors import device_of, to_arrays, to_tensors
from passerby.models.valued import ACTION_SIZE, ValuedAgent
from passerby.store.checkpoint import Arrays, under, within
from passerby.store.replay import Replay
from passerby.tasks.judge import SUCCEEDED
from passerby.tasks.task import Task

_UPDATES = 64  # in an iteration
_FIELDS = "state", "action", "reward", "ended", "terminated"


class Batch(NamedTuple):
    """[B, ...] each."""

    state: Tensor
    action: Tensor
    reward: Tensor  # discounted, over the steps up to `later`
    later: Tensor  # the state some steps on, or at the episode's end if that is sooner
    discount: Tensor  # of its value; 0 after termination, but not after a timeout
    is_step: Tensor  # false for the way from an episode's end to the next one's start


def batch_of(rows: dict[str, Tensor], discount: float) -> Batch:
    """From [B, T, ...] rows, each a state with the action and reward that led to it."""
    ended, everyone = rows["ended"], torch.arange(len(rows["ended"]), device=rows["ended"].device)
    taken = ended[:, :-1].cumsum(1) == 0
    steps = taken.sum(1)
    weights = discount ** torch.arange(taken.shape[1], device=steps.device)
    return Batch(
        state=rows["state"][:, 0].float(),
        action=rows["action"][:, 1],
        reward=(rows["reward"][:, 1:] * taken) @ weights,
        later=rows["state"][everyone, steps].float(),
        discount=discount**steps * ~rows["terminated"][everyone, steps],
        is_step=steps > 0,
    )


class OffPolicy(ABC):
    """Every environment takes a step, then the networks take theirs."""

    def __init__(self, agent: ValuedAgent, practice: Practice, config: RunConfig) -> None:
        self.agent, self.settings, self.device = agent, config.off_policy, device_of(agent)
        self.practice, envs = practice, self.settings.envs
        self._returns, self._memory = np.zeros(envs), agent.new_memory(envs)
        self.replay = Replay(self.settings.replay, envs, segment=1)
        self.first_fit = 0
        """The replay's first row that the critics may learn from."""
        self._record(torch.zeros(envs, ACTION_SIZE), np.ones(envs, bool))
        self._optimisers = {
            name: Optimiser(agent.get_submodule(name).parameters(), max_norm=None)
            for name in ("actor", "critics")
        }

    @abstractmethod
    def explore(self, state: Tensor, done: float) -> Tensor:
        """The actions to take."""

    @abstractmethod
    def value(self, state: Tensor) -> Tensor:
        """[B], by the target networks."""

    @abstractmethod
    def actor_loss(self, state: Tensor) -> Tensor:
        """Also moves whatever of its own the method lets follow the actor."""

    def observed(self) -> dict[str, Tensor]:
        return to_tensors(self.practice.observation, self.device)

    def notes(self, observation: dict[str, Tensor], starting: np.ndarray) -> Arrays:
        """More fields for the replay's next row."""
        return {}

    def study(self, random: np.random.Generator, step: int, done: float) -> dict[str, float]:
        """Whatever else it learns after a step. Returns the losses."""
        return {}

    def advance(self, iteration: int, done: float) -> Advance:
        settings, task, finished = self.settings, self.practice.task, []
        random, losses = np.random.default_rng(int(torch.randint(2**62, ()))), {"value_loss": 0.0}
        rate, steps = settings.learning_rate * (1 - done), _UPDATES // settings.updates
        for step in range(steps):
            finished += self._act(done)
            losses |= self.study(random, step, done)
            if self.replay.end <= self.first_fit + settings.look_ahead:
                continue
            for update in range(step * settings.updates, (step + 1) * settings.updates):
                shape = settings.batch, settings.look_ahead + 1
                rows = self.replay.sample(random, *shape, _FIELDS, self.first_fit)
                batch = batch_of(to_tensors(rows, self.device), settings.discount)
                losses["value_loss"] = self._learn(batch, rate, update % 2 == 1)
        means = np.mean(finished, axis=0).tolist() if finished else []
        metrics = dict(zip(("success", "return"), means, strict=False))
        metrics |= {"episodes": len(finished)} | losses
        if isinstance(task, Task) and task.limits.lowest_level < task.limits.highest_level:
            metrics["level"] = task.episodes["level"].mean()
        return Advance(steps * task.count, steps * task.count, metrics)

    @torch.no_grad()
    def _act(self, done: float) -> list[tuple[bool, float]]:
        """Returns the success and the task's own return of each episode that ends."""
        practice, action = self.practice, self.explore(self._state, done)
        if (coached := practice.coached(done)) is not None:
            action = self.agent.car_action(action.new_tensor(coached))
        starting = practice.ended
        reward = practice.step(self.agent.command(action).numpy(force=True))
        self._record(action, starting)
        self._returns, ended = self._returns * ~starting + reward, practice.ended
        outcomes = practice.task.scores["outcome"][ended]
        return list(zip(SUCCEEDED[outcomes], self._returns[ended], strict=True))

    @torch.no_grad()
    def _record(self, action: Tensor, starting: np.ndarray) -> None:
        agent, practice, observation = self.agent, self.practice, self.observed()
        agent.remember(action.to(self.device), self._memory)
        agent.forget(torch.as_tensor(starting, device=self.device), self._memory)
        (self._state,) = agent.perceive(observation, self._memory)
        row = to_arrays({"state": self._state.half(), "action": action})
        row["reward"] = practice.reward().astype(np.float32)
        row["ended"], row["terminated"] = practice.ended, practice.terminated
        self.replay.add(row | self.notes(observation, starting))

    def _learn(self, batch: Batch, learning_rate: float, with_actor: bool) -> float:
        agent, half = self.agent, len(batch.state) // 2
        if (
            mirrored := agent.mirrored(torch.stack([batch.state, batch.later])[:, :half])
        ) is not None:
            batch.state[:half], batch.later[:half] = mirrored
            batch.action[:half, 1] *= -1
        with torch.no_grad():
            target = batch.reward + batch.discount * self.value(batch.later)
        loss = ((agent.critics(batch.state, batch.action) - target).square() * batch.is_step).mean()
        self._optimisers["critics"].step(loss, learning_rate)
        follow(agent.slow_critics, agent.critics, self.settings.target_rate)
        if with_actor:
            self._optimisers["actor"].step(self.actor_loss(batch.state), learning_rate)
        return loss.item()

    def state(self) -> Arrays:
        arrays = self.practice.state() | under("replay", self.replay.state())
        arrays |= under("memory", to_arrays(self._memory))
        for name, optimiser in self._optimisers.items():
            arrays |= under(name, optimiser.state())
        return arrays | {"state": self._state.numpy(force=True), "returns": self._returns}

    def restore(self, state: Arrays) -> None:
        self.practice.restore(state)
        self._memory |= to_tensors(within("memory", state), self.device)
        self.replay.restore(within("replay", state))
        for name, optimiser in self._optimisers.items():
            optimiser.restore(within(name, state))
        self._state = torch.as_tensor(state["state"], device=self.device)
        self._returns = state["returns"]
