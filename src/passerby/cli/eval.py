"""`passerby eval`."""

from dataclasses import dataclass
from typing import Any

from passerby.cli.options import TrialCommand


@dataclass(frozen=True, kw_only=True)
class Eval(TrialCommand):
    """Score a policy on fixed test episodes, each played to its end."""

    episodes: int = 500
    """How many to play."""

    def run(self) -> dict[str, Any]:
        from passerby.rollout.evaluate import evaluate

        summary = evaluate(*self.open(), self.episodes).summary
        return {"policy": self.policy, "blind": self.blind} | summary
