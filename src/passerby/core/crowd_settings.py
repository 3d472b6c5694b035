"""The settings of `sarl` and `l2b`."""

from dataclasses import dataclass
from typing import Literal

from passerby.core.errors import require_ranges, require_whole

HALF_CIRCLE = 180.0  # degrees
PERSON_RADIUS = 0.3  # metres
BETA, ETA = 0.2, 0.5


@dataclass(frozen=True)
class SARLSettings:
    """The value network of sarl and l2b, and how it learns."""

    network: Literal["small", "paper"] = "small"
    """The sizes of its layers."""
    nearest: int = 10
    """How many people and pieces of wall it attends to."""
    beep_angle: float = HALF_CIRCLE
    """Degrees, round the way ahead, in which people heed l2b's beep. 360 is the full disc."""
    beta: float = BETA
    """Cost of a beep, per second and per metre that the nearest person is within its reach."""
    eta: float = ETA
    """Cost of discomfort, per second and per metre that a gap is under 0.2 m."""
    envs: int = 256
    """Environments stepped together."""
    horizon: int = 16
    """Steps of each environment between updates."""
    minibatch: int = 512
    """Steps per gradient."""
    epochs: int = 2
    """Passes over each batch of steps."""
    learning_rate: float = 4e-3
    """At the start; it falls to 0."""
    trace_decay: float = 0.8
    """Lambda of the returns."""
    epsilon: float = 0.2
    """Share of random actions at the start; it falls to 0."""
    progress_bonus: float = 0.02
    """Training reward per metre gained towards the goal, beside the task's own."""
    collision_penalty: float = 0.5
    """Training cost of a collision, beside the task's own."""

    def check(self) -> None:
        most = {"nearest": 508, "envs": 8192, "horizon": 1024, "minibatch": 65_536, "epochs": 100}
        ranges = dict.fromkeys(("learning_rate", "trace_decay", "epsilon"), 1) | {"beep_angle": 360}
        ranges |= dict.fromkeys(("beta", "eta", "progress_bonus", "collision_penalty"), 100)
        require_ranges(self, "--sarl", most, ranges)
        require_whole("--sarl.envs times --sarl.horizon", self.envs * self.horizon, 1, 262_144)
