"""A trained agent as a policy."""

import numpy as np
import torch

from passerby.models.agents import Agent
from passerby.models.sarl import CrowdAgent
from passerby.models.tensors import device_of, to_tensors
from passerby.tasks.task import Observation


class LearnedPolicy:
    """Always takes the agent's most likely action."""

    def __init__(self, agent: Agent) -> None:
        self.agent, self._device = agent, device_of(agent)
        self.memory = agent.new_memory(0)

    def reset(self, where: np.ndarray) -> None:
        if len(where) != len(self.memory["habit"]):
            self.memory = self.agent.new_memory(len(where))
        self.agent.forget(torch.as_tensor(where, device=self._device), self.memory)

    @torch.no_grad()
    def act(self, observation: Observation) -> np.ndarray:
        agent = self.agent
        action = agent.best_action(
            agent.perceive(to_tensors(observation, self._device), self.memory)
        )
        agent.remember(action, self.memory)
        return (agent.command(action) if action.is_floating_point() else action).numpy(force=True)


class AttentivePolicy(LearnedPolicy):
    agent: CrowdAgent

    @torch.no_grad()
    def attention(self, observation: Observation) -> np.ndarray:
        return self.agent.attention(to_tensors(observation, self._device)).numpy(force=True)


def policy_of(agent: Agent) -> LearnedPolicy:
    return AttentivePolicy(agent) if isinstance(agent, CrowdAgent) else LearnedPolicy(agent)
