"""The settings of `rddrl`."""

from dataclasses import dataclass
from typing import Literal

from passerby.core.errors import require_ranges


@dataclass(frozen=True)
class RDDRLSettings:
    """How rddrl thinks ahead. Its actor and critics are those of --off-policy."""

    weight: float = 0.5
    """Of the self-assessment in the actor's loss, beside the critic's value. 0: no deduction."""
    horizon: int = 5
    """Steps that it thinks ahead."""
    starts: int = 48
    """States that it does so from, in each update of the actor."""
    without: Literal["nothing", "memory", "places", "labels", "odometry"] = "nothing"
    """An ablation. memory: the model's is wiped at every step. The others are task route's."""

    def check(self) -> None:
        require_ranges(self, "--rddrl", {"horizon": 100, "starts": 32_768}, {"weight": 100})
