"""The training loop that every method shares: budget, phases, logging, checkpoints and resume."""

import math
import signal
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import nn

from passerby.core.errors import InputError
from passerby.core.progress import console, progress_bar
from passerby.core.seeding import derive_seed
from passerby.core.settings import Budget, RunConfig
from passerby.core.signals import deferred
from passerby.methods import team
from passerby.models.tensors import load_weights, weights
from passerby.store.checkpoint import (
    Arrays,
    Checkpoint,
    checksum,
    load_checkpoint,
    save_checkpoint,
    under,
    within,
)
from passerby.store.run import Run

CHECKPOINT_SECONDS = 20.0


class Advance(NamedTuple):
    """What one iteration did."""

    steps: int  # of the simulator
    work: int  # in the unit of its phase's quota
    metrics: dict[str, float]


class Learner(Protocol):
    def advance(self, iteration: int, done: float) -> Advance:
        """Work for a moment; `done` is the share of the phase behind it. Torch's generator has
        been seeded for this iteration, so there is no random state to save."""

    def state(self) -> Arrays:
        """What resuming needs, beside the model's weights."""

    def restore(self, state: Arrays) -> None: ...


@dataclass(frozen=True)
class Phase:
    name: str
    start: Callable[[], Learner]
    ends_at: float
    """The share of a time budget that is spent when this phase must end."""
    quota: float | None = None
    """It ends sooner once it has done this much work. None: the steps left of a step budget."""


@dataclass
class Position:
    """How far a run has come."""

    phase: str
    steps: int = 0
    seconds: float = 0.0
    iteration: int = 0  # this and the rest are about the phase
    work: int = 0
    phase_seconds: float = 0.0
    metrics_bytes: int = 0
    ranks: int = 1


def train(model: nn.Module, phases: Sequence[Phase], config: RunConfig, run: Run) -> Position:
    """Train from the run's checkpoint, if it has one, to the end of the budget.

    Ctrl-C lets the iteration finish and saves before it raises KeyboardInterrupt.
    """
    position, saved = Position(phases[0].name), {}
    if run.has_checkpoint():
        arrays, note = load_checkpoint(run.checkpoint)
        load_weights(model, arrays, run.checkpoint)
        position, saved = Position(**note["position"]), within(_learner_of(team.rank()), arrays)
        if position.ranks != team.size():
            raise InputError(
                f"{run.folder} was trained by {position.ranks} processes, not {team.size()}; "
                "resume it with as many"
            )
    position.ranks = team.size()
    team.led(lambda: run.write_config(asdict(config)))  # a resumed run may have a new budget
    team.led(lambda: run.rewind_metrics(position.metrics_bytes))
    trainer = _Trainer(model, config.budget, config.seed, run, position)
    with deferred(signal.SIGINT) as interrupted:  # so that no checkpoint holds half an iteration
        for phase in phases[[phase.name for phase in phases].index(position.phase) :]:
            trainer.run_phase(phase, saved if phase.name == position.phase else {}, interrupted)
    return position


def _learner_of(rank: int) -> str:
    return f"learner-{rank}" if rank else "learner"


class _Trainer:
    def __init__(
        self, model: nn.Module, budget: Budget, seed: int, run: Run, position: Position
    ) -> None:
        self._model, self._budget, self._seed, self._run = model, budget, seed, run
        self._position = position
        self._began = time.monotonic() - position.seconds

    def run_phase(self, phase: Phase, saved: Arrays, interrupted: threading.Event) -> None:
        at = self._position
        if at.phase != phase.name:
            at.phase, at.iteration, at.work, at.phase_seconds = phase.name, 0, 0, 0.0
        if at.iteration > 0 and self._done(phase) >= 1:
            return
        learner, saved_at = phase.start(), at.seconds
        if saved:
            learner.restore(saved)
        with progress_bar(phase.name) as show:
            while at.iteration == 0 or self._done(phase) < 1:
                metrics, must_stop = self._iterate(phase, learner, interrupted)
                note = "  ".join(f"{name} {value:.3g}" for name, value in list(metrics.items())[:2])
                show(self._done(phase), f"{at.steps:,} steps  {note}")
                due = at.iteration == 1 or at.seconds - saved_at > CHECKPOINT_SECONDS
                if due or must_stop or self._done(phase) >= 1:
                    self._save(learner)
                    saved_at = at.seconds
                if must_stop:
                    console.print(f"Saved in {self._run.folder}. To go on, use --resume.")
                    raise KeyboardInterrupt

    def _iterate(
        self, phase: Phase, learner: Learner, interrupted: threading.Event
    ) -> tuple[dict[str, float], bool]:
        """All ranks reach the same position, and the same verdict on whether to stop."""
        at = self._position
        torch.manual_seed(derive_seed(team.own_seed(self._seed), phase.name, at.iteration))
        steps, work, metrics = learner.advance(
            at.iteration, self._done(phase) if at.iteration else 0.0
        )
        elapsed = (time.monotonic() - self._began - at.seconds) * (team.rank() == 0)
        flags = not all(map(math.isfinite, metrics.values())), interrupted.is_set()
        *counts, elapsed, diverged, must_stop = team.total(steps, work, elapsed, *flags)
        steps, work = map(int, counts)
        if diverged:
            raise InputError(
                f"training diverged in phase {phase.name}; the last checkpoint is intact. "
                "Train again with a lower learning rate"
            )
        at.seconds, at.phase_seconds = at.seconds + elapsed, at.phase_seconds + elapsed
        at.steps, at.work, at.iteration = at.steps + steps, at.work + work, at.iteration + 1
        row = {"phase": phase.name, "steps": at.steps, "seconds": round(at.seconds, 2)}
        if team.rank() == 0:
            at.metrics_bytes = self._run.log(row | metrics)
        return metrics, must_stop > 0

    def _done(self, phase: Phase) -> float:
        """The share of the phase that is done."""
        at, budget = self._position, self._budget
        shares = [0.0 if phase.quota is None else at.work / max(phase.quota, 1)]
        if budget.minutes is not None:
            time_left = phase.ends_at * budget.minutes * 60 - at.seconds
            shares.append(_share(at.phase_seconds, time_left))
        elif budget.steps is not None and phase.quota is None:
            shares.append(_share(at.work, budget.steps - at.steps))
        return min(max(shares), 1.0)

    def _save(self, learner: Learner) -> None:
        arrays, states = weights(self._model), team.gathered(learner.state())
        for rank, state in enumerate(states):
            arrays |= under(_learner_of(rank), state)
        fingerprints = team.gathered({"weights": np.array(checksum(weights(self._model)))})
        if any(each != fingerprints[0] for each in fingerprints):
            raise RuntimeError("the ranks no longer hold the same weights")
        checkpoint = Checkpoint(arrays, {"position": asdict(self._position)})
        team.led(lambda: save_checkpoint(self._run.checkpoint, checkpoint))


def _share(spent: float, left: float) -> float:
    return spent / (spent + left) if left > 0 else 1.0
