"""A teacher's episodes as tables, with one row per frame."""

import numpy as np
import torch
from torch import Tensor

from passerby.core.robot import FORWARD
from passerby.methods.world_model import encoded
from passerby.models.agents import Agent
from passerby.models.state_space import RSSM
from passerby.models.tensors import device_of, to_tensors
from passerby.models.world_model import Belief, Seen
from passerby.store.dataset import Dataset

_EPISODES_AT_ONCE = 512


class Demonstrations:
    def __init__(self, data: Dataset, agent: Agent, in_moves: bool) -> None:
        """`in_moves` says that the agent's actions are LEFT, FORWARD and RIGHT."""
        rows, self.data = np.arange(data.rows), data
        arrays = {name: data.read(name, rows) for name in ("goal", "velocity", "action")}
        is_break = (
            data.read("nudged", rows) if "nudged" in data.fields else np.zeros(len(rows), bool)
        )
        is_break[data.episode_starts[1:] - 1] = True
        arrays["left"] = (
            np.minimum.accumulate(np.where(is_break, rows, len(rows))[::-1])[::-1] - rows
        )
        self._starts, self._device = np.flatnonzero(~is_break), device_of(agent)
        tables = to_tensors(arrays, self._device)
        self.goal, self.velocity, self.command = (
            tables["goal"],
            tables["velocity"],
            tables["action"],
        )
        self.left = tables["left"]
        """How many steps of the teacher's own follow from each row."""
        self.action = (self.command / agent.largest_command.clamp(min=1e-6)).clamp(-1, 1)
        self.habit = agent.new_memory(1)["habit"].expand(len(rows), -1)
        if in_moves:
            self.action = (
                ((self.command[:, None] - agent.moves) / agent.limits).square().sum(-1).argmin(-1)
            )
            self.habit = _habits(self.action.cpu(), data.episode_starts[:-1]).to(self._device)

    def sample(self, random: np.random.Generator, count: int) -> Tensor:
        """Rows from which the teacher takes a step."""
        return torch.as_tensor(random.choice(self._starts, count), device=self._device)

    @torch.no_grad()
    def believe(self, model: RSSM) -> None:
        """Let the model watch every episode, and keep what it believed at each frame."""
        codes, starts = encoded(model, self.data), self.data.episode_starts
        sizes = model.latent_size, model.settings.width
        self._latent, self._history = (codes.new_empty(len(codes), n).half() for n in sizes)
        longest_first = np.argsort(-np.diff(starts), kind="stable")
        for episodes in np.array_split(longest_first, len(starts) // _EPISODES_AT_ONCE + 1):
            lengths, memory = np.diff(starts)[episodes], model.new_memory(len(episodes))
            for step in range(lengths[0]):
                rows = torch.as_tensor(starts[episodes[lengths > step]] + step, device=self._device)
                last = self.command[rows - 1] * (step > 0)
                seen = Seen(codes[rows], self.goal[rows], self.velocity[rows], last)
                belief = model.observe(seen, {name: m[: len(rows)] for name, m in memory.items()})
                self._latent[rows], self._history[rows] = (
                    belief.latent.half(),
                    belief.history.half(),
                )

    def belief(self, rows: Tensor) -> Belief:
        return Belief(
            self._latent[rows].float(), self.history(rows), self.goal[rows], self.velocity[rows]
        )

    def history(self, rows: Tensor) -> Tensor:
        return self._history[rows].float()


def _habits(actions: Tensor, firsts: np.ndarray) -> Tensor:
    """What `next_habit` would have made of the actions before each row."""
    rows, last = torch.arange(len(actions)), torch.nn.functional.one_hot(actions.roll(1), 3).float()
    last[firsts] = 0
    has_driven = (last[:, FORWARD] == 1) | (last.sum(-1) == 0)
    return torch.cat([last, (rows - (rows * has_driven).cummax(0).values)[:, None]], -1)
