"""`passerby segment`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tyro.conf import Positional

from passerby.cli.options import Command


@dataclass(frozen=True, kw_only=True)
class Segment(Command):
    """Give each pixel of pictures its class."""

    model: Positional[Path]
    """A run of `train segmenter`."""
    pictures: Positional[Path]
    """A picture, a folder of them, or a folder with `images` and `labels`, which is also scored."""
    out: Path | None = None
    """A new folder for the labels, as PNGs whose palette index is the class."""
    plot: Path | None = None
    """A new .png file."""

    def run(self) -> dict[str, Any]:
        from passerby.apps.perceiving_files import segment

        return segment(self.model, self.pictures, self.out, self.plot)
