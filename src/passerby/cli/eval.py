"""`passerby eval`."""

from dataclasses import dataclass
from typing import Any

from passerby.cli.options import TrialCommand


@dataclass(frozen=True, kw_only=True)
class Eval(TrialCommand):
    """Score a policy on fixed test episodes, each played to its end."""

    episodes: int | None = None
    """How many to play. Default: 500, or each usable ego of traffic logs once."""

    def run(self) -> dict[str, Any]:
        from passerby.rollout.trials import score

        summary = score(*self.open(), self.episodes)
        return {"policy": self.policy, "blind": self.blind} | summary
