"""`passerby export`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from tyro.conf import Positional, arg

from passerby.cli.options import Command


@dataclass(frozen=True, kw_only=True)
class Export(Command):
    """Write a run's policy as one ONNX file, and check it against torch."""

    folder: Annotated[Positional[Path], arg(metavar="RUN")]
    """A run folder."""
    out: Path
    """A new .onnx file."""

    def run(self) -> dict[str, Any]:
        from passerby.apps.export import export

        return export(self.folder, self.out)
