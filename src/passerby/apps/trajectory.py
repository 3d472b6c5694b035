"""Measuring one file of poses against another."""

from pathlib import Path
from typing import Any

import numpy as np

from passerby.core.errors import InputError
from passerby.core.files import require_new_file, write_bytes
from passerby.estimation.trajectories import Alignment, aligned, path_errors
from passerby.formats.kitti import read_poses


def compare_paths(estimate: Path, truth: Path, how: Alignment, plot: Path | None) -> dict[str, Any]:
    require_new_file("--plot", plot, (".png",))
    own, true = read_poses(estimate), read_poses(truth)
    counts = len(own.matrices), len(true.matrices)
    if own.frames is None and true.frames is None and counts[0] != counts[1]:
        raise InputError(
            f"{estimate} has {counts[0]:,} poses and {truth} {counts[1]:,}; start each line with "
            "its frame's number, counted from 0"
        )
    one, other = (np.arange(len(p.matrices)) if p.frames is None else p.frames for p in (own, true))
    for plain, numbers, path in (own, other, truth), (true, one, estimate):
        if plain.frames is None and numbers.max() >= len(plain.matrices):
            raise InputError(
                f"{path} has a frame {numbers.max():,.0f}, and the other file "
                f"{len(plain.matrices):,} poses; count the frames from 0, or number both files"
            )
    shared, here, there = np.intersect1d(one, other, return_indices=True)
    if len(shared) < 2:
        raise InputError(f"{estimate} and {truth} share {len(shared)} frames; check their numbers")
    moved = aligned(own.matrices[here], true.matrices[there], how)
    if plot is not None:
        from passerby.studies.perception_plots import plot_path  # matplotlib is slow to import

        write_bytes(plot, plot_path(moved, true.matrices[there]))
    return {"poses": len(shared), "align": how} | path_errors(moved, true.matrices[there])
