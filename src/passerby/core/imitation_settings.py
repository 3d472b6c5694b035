"""What a car senses, and the settings of the methods that learn from demonstrations."""

from dataclasses import dataclass
from typing import Literal

from passerby.core.errors import InputError, require_between, require_choice, require_ranges

SIZES = 64, 128, 256
ROBOTS_NUDGED = 1.0  # in place of a car's share
CAMERA_DREAMS = {"starts": 128, "updates": 200}
"""With more, a robot's actor does better in its dreams, and worse outside them."""


@dataclass(frozen=True)
class Cone:
    """What the car of task driving senses."""

    form: Literal["image", "vector", "bare"] = "image"
    """A top view of the cone, or lists of the nearest road users and points of road in it. bare:
    the image, for a policy that ignores its goal and speed, as DITTO's own files have none."""
    size: int = 64
    """Pixels along the image's side: 64, 128 or 256."""
    range: float = 80.0
    """Metres that it sees. The image spans a fifteenth more, each way."""

    def check(self) -> None:
        require_choice("--cone.form", self.form, ("image", "vector", "bare"))
        if self.size not in SIZES:
            raise InputError(f"--cone.size (`resolution`) must be 64, 128 or 256, not {self.size}")
        require_between("--cone.range", self.range, 10, 200)


@dataclass(frozen=True)
class ImitationSettings:
    """The demonstrations and the policy of bc, d-bc and ditto."""

    demonstrations: int = 4000
    """Most episodes to collect, if no --data are given. A short budget collects fewer."""
    nudged: float = 0.5
    """The share of those in which the teacher is pushed off its way now and then. A robot's: 1."""
    actions: Literal["moves", "grid"] = "grid"
    """A robot's three moves, or a grid of commands. By default, moves if the teacher used only
    those."""
    width: int = 128
    """Units in each layer of the actor and the critic."""
    learning_rate: float = 3e-3
    """Of those, at the start; it falls to 0."""
    starts: int = 256
    """Dreams in each of ditto's updates. In task camera: 128."""
    updates: int = 1_000_000
    """The most that ditto makes. In task camera: 200."""
    horizon: int = 15
    """Steps in each dream."""
    discount: float = 0.95
    """Per step."""
    trace_decay: float = 0.95
    """Lambda of the returns."""
    entropy: float = 0.002
    """Weight of the entropy bonus at the start; it falls to 0."""
    own_share: float = 0.9
    """How much of the state that ditto's reward compares is the agent's own pose and velocity.
    The rest is h; 0 is the published reward."""

    def check(self) -> None:
        most = {"demonstrations": 1_000_000, "width": 4096, "starts": 32_768, "horizon": 100}
        most["updates"] = 10**9
        shares = "nudged", "learning_rate", "discount", "trace_decay", "entropy", "own_share"
        require_ranges(self, "--imitation", most, dict.fromkeys(shares, 1))
