"""`passerby study`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tyro.conf import Positional

from passerby.cli.options import Command


@dataclass(frozen=True, kw_only=True)
class Study(Command):
    """Rerun one of the papers' experiments, and report which of its findings hold."""

    name: Positional[str]
    """NavDreams': end-to-end, scope, generalists, probes, dreams, architectures or table-1.
    L2B's: path-clearing or beep-cost. Covy's: navigation or people. DITTO's: imitation.
    RDDRL's: deduction."""
    minutes: float = 20.0
    """About how long all its runs train together. Their evaluation comes on top."""
    seeds: int = 3
    """How many times each run is repeated."""
    episodes: int = 100
    """Test episodes for each score."""
    only: str = ""
    """Train only in these of its scenes, separated by commas, which leaves each run more time."""
    data: tuple[Path, ...] = ()
    """Folders of imported episodes, for the world models of scopes R and SCR."""
    out: Path | None = None
    """The study's folder. Default: runs/study-NAME."""
    resume: bool = False
    """Go on with the study in --out."""
    device: Literal["cpu", "cuda"] = "cpu"
    """Where its runs train."""

    def run(self) -> dict[str, Any]:
        from passerby.apps.study import run_study

        given = {
            name: getattr(self, name)
            for name in {"minutes", "seeds", "episodes", "only"} & self.typed
        }
        if self.data:
            given["data"] = [str(folder.resolve()) for folder in self.data]
        result = run_study(self.name, self.out, self.resume, given, self.device)
        if self.json:
            return result
        verdicts = {each["finding"]: each["verdict"] for each in result.get("findings", ())}
        return verdicts | {"report": result["report"]}
