"""What `sac` and `ddpg` share: acting, the replay, and the critics' loss."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from passerby.core.settings import RunConfig
from passerby.methods import team
from passerby.methods.loop import Advance
from passerby.methods.optimiser import Optimiser
from passerby.models.laser import ACTION_SIZE, LaserAgent
from passerby.models.tensors import device_of, to_arrays, to_tensors
from passerby.rollout.evaluate import Trial
from passerby.scenes.scene import Scene
from passerby.sim.step import RESET, STEP
from passerby.store.checkpoint import Arrays, under, within
from passerby.store.replay import Replay
from passerby.tasks.judge import COLLIDED, SUCCEEDED, TERMINAL, Outcome
from passerby.tasks.lidar import GAIN_REWARD

_REWARD_SCALE = 0.01
_UPDATES = 64  # in an iteration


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


@torch.no_grad()
def follow(slow: nn.Module, quick: nn.Module, rate: float) -> None:
    torch._foreach_lerp_(list(slow.parameters()), list(quick.parameters()), rate)


class OffPolicy(ABC):
    """Every environment takes a step, then the networks take one."""

    def __init__(self, agent: LaserAgent, scene: Scene, config: RunConfig) -> None:
        self.agent, self.settings, self.device = agent, config.off_policy, device_of(agent)
        seed, envs = team.own_seed(config.seed), self.settings.envs
        trial = Trial.of_run(config, scene, split="train", seed=seed, device=self.device.type)
        self._task = trial.task(envs, level="training", curriculum=True)
        self._observation = to_tensors(self._task.reset(), self.device)  # updated in place
        self._returns = np.zeros(envs)
        self._replay = Replay(self.settings.replay, envs, segment=1)
        self._record(torch.zeros(envs, ACTION_SIZE))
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

    def advance(self, iteration: int, done: float) -> Advance:
        settings, task, finished, loss = self.settings, self._task, [], 0.0
        random = np.random.default_rng(int(torch.randint(2**62, ())))
        for update in range(_UPDATES):
            finished += self._act(done)
            if self._replay.end > settings.look_ahead:
                rows = self._replay.sample(random, settings.batch, settings.look_ahead + 1)
                batch = batch_of(to_tensors(rows, self.device), settings.discount)
                loss = self._learn(batch, settings.learning_rate * (1 - done), update % 2 == 1)
        means = np.mean(finished, axis=0).tolist() if finished else []
        metrics = dict(zip(("success", "return"), means, strict=False))
        metrics |= {"episodes": len(finished), "value_loss": loss}
        if task.limits.lowest_level < task.limits.highest_level:
            metrics["level"] = task.simulator.episodes["level"].mean()
        return Advance(_UPDATES * task.count, _UPDATES * task.count, metrics)

    @torch.no_grad()
    def _act(self, done: float) -> list[tuple[bool, float]]:
        """Returns the success and the task's own return of each episode that ends."""
        task, action = self._task, self.explore(self._state, done)
        starting = task.scores["outcome"] != Outcome.RUNNING
        commands = self.agent.command(action).numpy(force=True)
        feedback = task.carry_out(np.where(starting, RESET, STEP), commands)
        self._record(action)
        self._returns = self._returns * ~starting + feedback.reward
        outcomes = task.scores["outcome"][feedback.ended]
        return list(zip(SUCCEEDED[outcomes], self._returns[feedback.ended], strict=True))

    @torch.no_grad()
    def _record(self, action: Tensor) -> None:
        scores, self._state = self._task.scores, self.agent.perceive(self._observation, {})[0]
        # The task charges the same for any metres lost, so a quick robot could earn by circling.
        reward = scores["reward"] + GAIN_REWARD * scores["progress"].clip(max=0)
        reward -= self.settings.collision_penalty * COLLIDED[scores["outcome"]]
        row = to_arrays({"state": self._state.half(), "action": action})
        row["reward"] = (_REWARD_SCALE * reward).astype(np.float32)
        row["ended"], row["terminated"] = scores["outcome"] > 0, TERMINAL[scores["outcome"]]
        self._replay.add(row)

    def _learn(self, batch: Batch, learning_rate: float, with_actor: bool) -> float:
        agent, half = self.agent, len(batch.state) // 2
        for states in (batch.state, batch.later):
            states[:half] = agent.mirrored(states[:half])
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
        arrays = under("task", self._task.state()) | under("replay", self._replay.state())
        for name, optimiser in self._optimisers.items():
            arrays |= under(name, optimiser.state())
        return arrays | {"state": self._state.numpy(force=True), "returns": self._returns}

    def restore(self, state: Arrays) -> None:
        self._task.restore(within("task", state))
        self._replay.restore(within("replay", state))
        for name, optimiser in self._optimisers.items():
            optimiser.restore(within(name, state))
        self._state = torch.as_tensor(state["state"], device=self.device)
        self._returns = state["returns"]
