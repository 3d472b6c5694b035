"""The phase in which a run records episodes of its own."""

import math
from functools import partial
from pathlib import Path

import numpy as np

from passerby.methods.loop import Advance
from passerby.rollout.collect import describe_source, frame
from passerby.rollout.play import play_out
from passerby.rollout.policy import Policy
from passerby.store.checkpoint import Arrays
from passerby.store.episodes import SHARD_STEPS, Episode, EpisodeWriter
from passerby.tasks.driving import DrivingTask
from passerby.tasks.task import Task

_ALL = 10**12  # more work than any quota


class Collection:
    """Writes one shard per iteration. Its work is frames, of which it is to make about so many.
    It ends the phase early once it has `most_episodes`, or the task has no more."""

    def __init__(
        self,
        task: Task | DrivingTask,
        policy: Policy,
        name: str,
        folder: Path,
        frames: int,
        max_steps: int | None = None,
        most_episodes: float = math.inf,
    ) -> None:
        self._task, self._policy, self._name, self._folder = task, policy, name, folder
        self._frames, self._max_steps, self._most_episodes = frames, max_steps, most_episodes

    def advance(self, iteration: int, done: float) -> Advance:
        task, steps, snapshot = self._task, 0, partial(frame, policy=self._policy)
        episodes: list[Episode] = []
        while steps < min(self._frames / 16, SHARD_STEPS) and (count := self._next_round()):
            for _, episode in play_out(task, self._policy, count, snapshot, self._max_steps):
                episodes.append(episode)
                steps += len(episode["action"])
        source = describe_source(task, self._name)
        EpisodeWriter(self._folder, source, keep_shards=iteration).add_shard(episodes)
        work = steps + len(episodes) if self._next_round() else _ALL
        return Advance(steps, work, {"episode_steps": steps / len(episodes)})

    def _next_round(self) -> int:
        task = self._task
        return task.startable(int(min(2 * task.count, self._most_episodes - task.next_episode)))

    def state(self) -> Arrays:
        return {"next_episode": np.array(self._task.next_episode)}

    def restore(self, state: Arrays) -> None:
        self._task.next_episode = int(state["next_episode"])
