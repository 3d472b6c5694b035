"""MOTChallenge's text: frame, id, left, top, width, height, score, and three unused numbers."""

from pathlib import Path

import numpy as np

from passerby.core.errors import InputError
from passerby.core.files import write_text
from passerby.formats.table import read_table

MOST_IN_FRAME = 2000

_NAMES = [{"frame"}, {"left", "x"}, {"top", "y"}, {"width", "w"}, {"height", "h"}]


def read_detections(path: Path) -> dict[int, np.ndarray]:
    """[N, 4] left, top, right and bottom, by frame. Boxes without an area are left out."""
    if not path.is_file():
        raise InputError(f"{path} is not a file; check the path")
    table = read_table(path, lambda cells: _columns(cells) is not None, lambda cells: False)
    if not table.rows and (table.header is None or _columns(table.header)):
        return {}
    if not table.rows or len(table.rows[0]) < (5 if table.header else 6):
        raise InputError(
            f"{path} needs rows of frame, id, left, top, width and height; check the file"
        )
    values = np.stack(
        [table.numbers(c) for c in _columns(table.header or []) or (0, 2, 3, 4, 5)], 1
    )
    is_bad = ~(abs(values) < 1e12).all(1) | (values[:, 0] % 1 != 0) | (values[:, 3:] < 0).any(1)
    if is_bad.any():
        raise table.error(
            int(is_bad.argmax()), "it needs a whole frame number and a box's four numbers"
        )
    values = values[(values[:, 3:] > 0).all(1)]
    values = values[np.argsort(values[:, 0], kind="stable")]
    values[:, 3:] += values[:, 1:3]
    frames, starts, counts = np.unique(values[:, 0], return_index=True, return_counts=True)
    if counts.max(initial=0) > MOST_IN_FRAME:
        raise InputError(f"{path} has over {MOST_IN_FRAME:,} boxes in one frame; keep the best")
    return dict(zip(map(int, frames), np.split(values[:, 1:], starts[1:]), strict=False))


def write_tracks(path: Path, rows: list[tuple[int, int, np.ndarray]]) -> None:
    lines = (
        f"{frame},{track},{left:.2f},{top:.2f},{right - left:.2f},{bottom - top:.2f},1,-1,-1,-1\n"
        for frame, track, (left, top, right, bottom) in rows
    )
    write_text(path, "".join(lines))


def _columns(header: list[str]) -> list[int] | None:
    names = [cell.lower().strip("<> ").removeprefix("bb_").removesuffix("_id") for cell in header]
    found = [next((i for i, name in enumerate(names) if name in own), -1) for own in _NAMES]
    return found if min(found) >= 0 else None
