"""`passerby places`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tyro.conf import Positional

from passerby.cli.options import Command


@dataclass(frozen=True, kw_only=True)
class Places(Command):
    """Find which of a folder's known places each picture shows."""

    references: Positional[Path]
    """A folder of pictures of the known places."""
    queries: Positional[Path]
    """A picture, or a folder of them. Each is looked up alone."""
    model: Path | None = None
    """A run of `train place`. Default: the --backbone, with no training."""
    backbone: str = "microsoft/resnet-50"
    """A ResNet's or a vision transformer's id on the Hugging Face hub, or its folder."""
    tolerance: int | None = None
    """Score the matches: one is right within so many pictures of the reference that has the
    query's name, or else its place in the folder."""
    plot: Path | None = None
    """A new .png file."""

    def run(self) -> dict[str, Any]:
        from passerby.apps.perceiving_files import match_places
        from passerby.core.errors import InputError

        if self.model and "backbone" in self.typed:
            raise InputError("give either --model or --backbone, not both")
        result = match_places(
            self.references, self.queries, self.model, self.backbone, self.tolerance, self.plot
        )
        if self.json:
            return result
        matches = {
            each["query"]: f"{each['reference']} ({each['likeness']:.2f})"
            for each in result.pop("matches")
        }
        return result if self.tolerance is not None else matches | result
