"""Acting in a batch of environments, to gather steps for PPO."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from passerby.core.crowd_settings import SARLSettings
from passerby.core.settings import DreamerSettings, PPOSettings
from passerby.models.agents import Percept, PPOAgent
from passerby.models.tensors import device_of, to_arrays, to_tensors
from passerby.store.checkpoint import Arrays, under, within
from passerby.tasks.camera import CameraTask
from passerby.tasks.judge import COLLIDED, Outcome

_REWARD_SCALE = 1 / 50
_PERSONAL_SPACE = 0.5  # metres


class Transitions(NamedTuple):
    """[T, N] each, or [B] once flattened."""

    action: Tensor
    log_odds: Tensor  # of the action, when it was taken
    value: Tensor
    reward: Tensor
    ended: Tensor
    final_value: Tensor  # of the last observation of an episode that timed out; otherwise 0


class Gathered(NamedTuple):
    percepts: Percept  # [T x N, ...]
    steps: Transitions
    last_value: Tensor  # of the observation after step T
    outcomes: list[int]  # of the episodes that ended


def shaping(
    scores: np.ndarray, settings: PPOSettings | DreamerSettings | SARLSettings
) -> np.ndarray:
    """What training adds to the task's reward."""
    bonus = settings.progress_bonus * scores["progress"]
    return bonus - settings.collision_penalty * COLLIDED[scores["outcome"]]


def success_of(outcomes: list[int]) -> dict[str, float]:
    """The metric, if any episode ended."""
    return {"success": outcomes.count(Outcome.SUCCESS) / len(outcomes)} if outcomes else {}


def shaped_reward(reward: np.ndarray, scores: np.ndarray, settings: PPOSettings) -> np.ndarray:
    return ((reward + shaping(scores, settings)) * _REWARD_SCALE).astype(np.float32)


def crowding(task: CameraTask) -> np.ndarray:
    """[N] from 0 to 1: how close the last step came to a person. Near misses are many times as
    common as collisions, and teach the same lesson."""
    touching = task.scene.stage.places["contact_radius"][task.episodes["place"]] + task.robot.radius
    gap = task.simulator.robots["closest"] - touching
    return (1 - gap / _PERSONAL_SPACE).clip(0, 1) ** 2


class Actor:
    caution = 1.0
    """The share of the penalties that is charged."""

    @torch.no_grad()
    def __init__(self, agent: PPOAgent, task: CameraTask, settings: PPOSettings) -> None:
        self.task, self._agent, self._settings, self._device = (
            task,
            agent,
            settings,
            device_of(agent),
        )
        self._observation = to_tensors(task.reset(), self._device)  # the task updates it in place
        self._memory = agent.new_memory(task.count)
        self._percept = agent.perceive(self._observation, self._memory)

    @torch.no_grad()
    def gather(self) -> Gathered:
        """Act for one horizon."""
        agent, task, horizon, steps, outcomes = (
            self._agent,
            self.task,
            self._settings.horizon,
            [],
            [],
        )
        shaped = replace(
            self._settings,
            collision_penalty=self.caution * self._settings.collision_penalty,
            crowding_penalty=self.caution * self._settings.crowding_penalty,
        )
        percepts = [part.new_empty(horizon, *part.shape) for part in self._percept]
        for t in range(horizon):
            for kept, part in zip(percepts, self._percept, strict=True):
                kept[t] = part
            logits, value = agent(*self._percept)
            action = torch.multinomial(logits.softmax(dim=-1), 1)[:, 0]
            agent.remember(action, self._memory)
            feedback = task.step(action.numpy(force=True))

            log_odds = logits.log_softmax(dim=-1).gather(-1, action[:, None])[:, 0]
            reward = feedback.reward - shaped.crowding_penalty * crowding(task)
            reward = self._tensor(shaped_reward(reward, task.scores, shaped))
            ended, final_value = self._tensor(feedback.ended), torch.zeros_like(value)
            if feedback.truncated.any():
                timed_out = self._tensor(np.flatnonzero(feedback.truncated))
                final_value[timed_out] = self._value_now(timed_out)
            steps.append((action, log_odds, value, reward, ended, final_value))
            if feedback.ended.any():
                outcomes += task.scores["outcome"][feedback.ended].tolist()
                task.reset(feedback.ended)
                agent.forget(ended, self._memory)
            self._percept = self._perceive(t)
        return Gathered(
            tuple(kept.flatten(0, 1) for kept in percepts),
            Transitions(*map(torch.stack, zip(*steps, strict=True))),
            agent(*self._percept)[1],
            outcomes,
        )

    def _perceive(self, t: int) -> Percept:
        """The observation after step `t` of a horizon."""
        return self._agent.perceive(self._observation, self._memory)

    def _value_now(self, envs: Tensor) -> Tensor:
        """The value of the present observation, leaving the memory as it is."""
        observation = {name: part.index_select(0, envs) for name, part in self._observation.items()}
        memory = {name: part.index_select(0, envs) for name, part in self._memory.items()}
        return self._agent(*self._agent.perceive(observation, memory))[1]

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self._device)

    def state(self) -> Arrays:
        percept = to_arrays({str(index): part for index, part in enumerate(self._percept)})
        memory = under("memory", to_arrays(self._memory))
        return under("task", self.task.state()) | memory | under("percept", percept)

    @torch.no_grad()
    def restore(self, state: Arrays) -> None:
        self.task.restore(within("task", state))
        for name, part in to_tensors(within("memory", state)).items():
            self._memory[name].copy_(part)
        saved = to_tensors(within("percept", state), self._device)
        # A version 1 checkpoint was written before the present observation was perceived.
        self._percept = tuple(saved[name] for name in sorted(saved)) or self._agent.perceive(
            self._observation, self._memory
        )
