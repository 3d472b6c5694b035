"""`passerby export`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from tyro.conf import Positional, arg

from passerby.cli.options import Command


@dataclass(frozen=True, kw_only=True)
class Export(Command):
    """Write a run's policy as one ONNX file, and check it against torch; or driving episodes as
    DITTO's npz."""

    folder: Annotated[Positional[Path], arg(metavar="RUN")]
    """A run folder, or a folder of episodes."""
    out: Path
    """A new .onnx file, or for episodes an .npz."""

    def run(self) -> dict[str, Any]:
        from passerby.store.episodes import MANIFEST

        if (self.folder / MANIFEST).exists():
            from passerby.apps.exporting_episodes import export_episodes

            return export_episodes(self.folder, self.out)
        from passerby.apps.export import export

        return export(self.folder, self.out)
