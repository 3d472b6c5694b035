"""What every policy looks like from outside."""

from typing import Protocol, runtime_checkable

import numpy as np

from passerby.tasks.task import Observation

_FAR = 1000.0  # metres


class Policy(Protocol):
    """Acts in a batch of environments."""

    def reset(self, where: np.ndarray) -> None:
        """New episodes have begun where the [N] mask is true."""

    def act(self, observation: Observation) -> np.ndarray:
        """[N] of LEFT, FORWARD and RIGHT, or [N, 3] (forward, sideways, turn) commands, or
        [N, 4] with a beep."""


@runtime_checkable
class Attentive(Protocol):
    def attention(self, observation: Observation) -> np.ndarray:
        """[N, people]: the share of its attention that each one has."""


class Blindfolded:
    """A policy whose camera shows only black, whose rays meet nothing, or who is told of no
    people and no walls."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def reset(self, where: np.ndarray) -> None:
        self._policy.reset(where)

    def act(self, observation: Observation) -> np.ndarray:
        kept = observation.keys() & {"goal", "velocity", "route", "imu"}
        blank = {name: np.zeros(each.shape, each.dtype) for name, each in observation.items()}
        if "rays" in blank:
            blank["rays"] += _FAR
        return self._policy.act(blank | {name: observation[name] for name in kept})
