"""Teaching SARL's value network: first the worth of ORCA's ways, then that of its own.

The network values the state that the look-ahead *predicts*, and learns from what then really
happened. So it needs no true future, and it learns how people give way.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from passerby.core.seeding import derive_seed
from passerby.core.settings import RunConfig
from passerby.methods import team
from passerby.methods.actor import shaping, success_of
from passerby.methods.loop import Advance
from passerby.methods.optimiser import Muon
from passerby.models.foresight import Outlook
from passerby.models.sarl import CrowdAgent
from passerby.models.tensors import device_of, to_tensors
from passerby.rollout.evaluate import Trial
from passerby.rollout.orca import Orca
from passerby.scenes.scene import Scene
from passerby.store.checkpoint import Arrays, under, within

IMITATION_SHARE = 0.03  # of the budget

_UNSEEN_BERTH = 0.15  # metres that ORCA needs where people do not do their half


class Steps(NamedTuple):
    """[T, N] each."""

    best: Tensor  # the worth of the best command, before the step
    followed: Tensor  # whether that was the one taken
    reward: Tensor
    ended: Tensor
    final_best: Tensor  # at the last observation of an episode that timed out; otherwise 0


def returns(steps: Steps, last_best: Tensor, discount: float, trace_decay: float) -> Tensor:
    """Watkins's Q(lambda), [T, N]. `last_best` is of the observation after step T."""
    targets, ahead = torch.empty_like(steps.reward), last_best
    for t in reversed(range(len(targets))):
        targets[t] = steps.reward[t] + discount * torch.where(
            steps.ended[t], steps.final_best[t], ahead
        )
        ahead = steps.best[t].lerp(targets[t], trace_decay * steps.followed[t])
    return targets


class ValueLearning:
    """Each iteration's targets come from the network as it was when the steps were taken."""

    def __init__(self, agent: CrowdAgent, scene: Scene, config: RunConfig, imitates: bool) -> None:
        self._agent, self._settings, self._device = agent, config.sarl, device_of(agent)
        seed = derive_seed(team.own_seed(config.seed), "imitation" if imitates else "own")
        trial = Trial.of_run(config, scene, split="train", seed=seed, device=self._device.type)
        self._task = trial.task(config.sarl.envs, level="crowded")
        self._observation = to_tensors(self._task.reset(), self._device)  # updated in place
        self._teacher = Orca(self._task, _UNSEEN_BERTH * config.invisible) if imitates else None
        self._optimiser = Muon(agent.parameters())

    def advance(self, iteration: int, done: float) -> Advance:
        settings, left = self._settings, 1.0 if self._teacher else 1 - done
        outlook, targets, metrics = self._gather(settings.epsilon * left**2)
        for _ in range(settings.epochs):
            for rows in torch.randperm(len(targets), device=self._device).split(settings.minibatch):
                batch = Outlook(*(part.index_select(0, rows) for part in outlook))
                worth = self._agent.worth(batch.mirrored() if torch.rand(()) < 0.5 else batch)
                loss = (worth - targets[rows]).square().mean()
                self._optimiser.step(loss, settings.learning_rate * left)
        return Advance(len(targets), len(targets), metrics | {"value_loss": loss.item()})

    @torch.no_grad()
    def _gather(self, epsilon: float) -> tuple[Outlook, Tensor, dict[str, float]]:
        agent, task, settings = self._agent, self._task, self._settings
        everyone, taken, steps = torch.arange(task.count, device=self._device), [], []
        outcomes, beeps = [], 0.0
        for _ in range(settings.horizon):
            commands, outlook, worth = self._options(everyone)
            best, choice = worth.max(1)
            explores = torch.rand_like(best) < epsilon
            # A collision that the look-ahead sees coming would teach nothing.
            whim = (torch.rand_like(worth) + outlook.goes_on).argmax(1)
            followed, choice = ~explores | (whim == choice), torch.where(explores, whim, choice)
            taken.append([part[everyone, choice] for part in outlook])
            feedback = task.step(agent.command(commands[everyone, choice]).numpy(force=True))

            reward = (feedback.reward + shaping(task.scores, settings)).astype(np.float32)
            final_best = torch.zeros_like(best)
            if feedback.truncated.any():
                timed_out = self._tensor(np.flatnonzero(feedback.truncated))
                final_best[timed_out] = self._options(timed_out)[2].amax(1)
            steps.append(
                (best, followed, self._tensor(reward), self._tensor(feedback.ended), final_best)
            )
            beeps += task.orders["beep"].mean() / settings.horizon
            if feedback.ended.any():
                outcomes += task.scores["outcome"][feedback.ended].tolist()
                task.reset(feedback.ended)

        history = Steps(*map(torch.stack, zip(*steps, strict=True)))
        trace_decay = 1.0 if self._teacher else settings.trace_decay
        targets = returns(history, self._options(everyone)[2].amax(1), agent.discount, trace_decay)
        metrics = success_of(outcomes)
        metrics |= {"episodes": len(outcomes)} | ({"beep_rate": beeps} if task.beep else {})
        return Outlook(*map(torch.cat, zip(*taken, strict=True))), targets.flatten(), metrics

    def _options(self, envs: Tensor) -> tuple[Tensor, Outlook, Tensor]:
        """The commands to choose from, for a pupil only the teacher's, and their worth."""
        agent = self._agent
        percept = agent.perceive({name: part[envs] for name, part in self._observation.items()}, {})
        if self._teacher is None:
            commands = agent.candidates(percept[0])
        else:
            shown = self._tensor(self._teacher.act(self._task.observation).astype(np.float32))
            commands = nn.functional.pad(shown[envs, None], (0, 1))
        outlook = agent.outlook(percept, commands)
        return commands, outlook, agent.worth(outlook)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self._device)

    def state(self) -> Arrays:
        return under("optimiser", self._optimiser.state()) | under("task", self._task.state())

    def restore(self, state: Arrays) -> None:
        self._optimiser.restore(within("optimiser", state))
        self._task.restore(within("task", state))
