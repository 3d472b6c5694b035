"""Playing whole episodes, many at a time. Evaluation, collection and videos all go through here."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from passerby.rollout.policy import Policy
from passerby.scenes.scene import Place
from passerby.store.episodes import STEP_FIELDS, Episode
from passerby.tasks.base import BatchedTask
from passerby.tasks.judge import Outcome
from passerby.tasks.task import Task

Snapshot = Callable[[Any], dict[str, np.ndarray]]
"""What to keep of each moment, as [N, ...] arrays."""


class Played(NamedTuple):
    number: int
    outcome: Outcome  # RUNNING if it was cut short
    bumps: int
    order: np.ndarray  # the ORDER that it last got, which says what episode it is
    place: Place
    outlines: list[np.ndarray]  # see `Simulator.outlines`
    episode: Episode


def play(
    task: Task, policy: Policy, count: int, snapshot: Snapshot, max_steps: int | None = None
) -> Iterator[Played]:
    """`play_out`, with the setting of each of a robot's episodes."""
    for env, episode in play_out(task, policy, count, snapshot, max_steps):
        yield Played(
            number=int(task.episodes["number"][env]),
            outcome=Outcome(task.scores["outcome"][env]),
            bumps=int(task.scores["bumps"][env]),
            order=task.orders[env : env + 1].copy(),
            place=task.simulator.place(env),
            outlines=task.simulator.outlines(env),
            episode=episode,
        )


def play_out(
    task: BatchedTask, policy: Policy, count: int, snapshot: Snapshot, max_steps: int | None = None
) -> Iterator[tuple[int, Episode]]:
    """Play the task's next `count` episodes, or all that are left, each to its end. Each is yielded
    as it finishes, with its environment, which is then still as it ended."""
    last, playing, tape = task.next_episode + count, np.zeros(task.count, bool), _Tape()
    while True:
        wanted = min(int((~playing).sum()), last - task.next_episode)
        starting = ~playing & (np.cumsum(~playing) <= task.startable(wanted))
        if starting.any():
            task.reset(starting)
            policy.reset(starting)
            playing |= starting
        if not playing.any():
            return
        tape.write(playing, task.episodes["steps"], snapshot(task))

        commands = task.commands(policy.act(task.observation))
        reward, terminated, truncated = task.step(commands, playing)
        steps = task.episodes["steps"]
        if max_steps is not None:
            truncated |= playing & ~terminated & (steps >= max_steps)
        step = (commands, reward.astype(np.float32), terminated, truncated)
        tape.write(playing, steps - 1, dict(zip(STEP_FIELDS, step, strict=True)))

        ended = terminated | truncated
        if ended.any():
            tape.write(ended, steps, snapshot(task))
            playing &= ~ended
        for env in np.flatnonzero(ended).tolist():
            yield env, tape.cut(env, steps[env])


class _Tape:
    """Each environment's episode so far: [time, N, ...] per field, grown as needed."""

    def __init__(self) -> None:
        self._fields: dict[str, np.ndarray] = {}

    def write(self, where: np.ndarray, times: np.ndarray, values: dict[str, np.ndarray]) -> None:
        envs, needed = np.flatnonzero(where), times[where].max() + 1
        for name, value in values.items():
            held = self._fields.get(name, value[None][:0])
            if len(held) < needed:
                self._fields[name] = np.empty((max(2 * len(held), 128), *value.shape), value.dtype)
                self._fields[name][: len(held)] = held
            self._fields[name][times[envs], envs] = value[envs]

    def cut(self, env: int, steps: int) -> Episode:
        return {
            name: field[: steps + (name not in STEP_FIELDS), env].copy()
            for name, field in self._fields.items()
        }
