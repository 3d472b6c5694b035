"""`passerby track`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tyro.conf import Positional

from passerby.cli.options import Command


@dataclass(frozen=True, kw_only=True)
class Track(Command):
    """Follow detected boxes from frame to frame, by SORT."""

    detections: Positional[Path]
    """MOTChallenge text: frame, id, left, top, width and height in each row."""
    out: Path
    """A new .txt or .csv file for the tracks, in the same form."""

    def run(self) -> dict[str, Any]:
        from passerby.core.files import require_new_file
        from passerby.estimation.sort import reported
        from passerby.formats.mot import read_detections, write_tracks

        require_new_file("--out", self.out, (".txt", ".csv"))
        write_tracks(self.out, rows := reported(frames := read_detections(self.detections)))
        tracks = len({track for _, track, _ in rows})
        return {"out": str(self.out), "tracks": tracks, "frames": len(frames), "boxes": len(rows)}
