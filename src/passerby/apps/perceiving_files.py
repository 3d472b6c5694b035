"""The perception networks, and the measures of a path, on a user's files."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from passerby.apps.perceiving import Describer, Verdict, judge_clips, judge_labels, judge_places
from passerby.apps.perception_run import class_names, trained_perceiver
from passerby.core.errors import InputError, require_between, require_whole
from passerby.core.files import replacing, require_new_file, require_new_folder, write_bytes
from passerby.formats import kitti, picture_sets
from passerby.formats.photos import read_photo
from passerby.perception.backbone import Backbone
from passerby.studies.perception_plots import palette


def match_places(
    references: Path,
    queries: Path,
    model: Path | None,
    backbone: str,
    tolerance: int | None,
    plot: Path | None,
) -> dict[str, Any]:
    require_new_file("--plot", plot, (".png",))
    if tolerance is not None:
        require_whole("--tolerance", tolerance, 0, picture_sets.MOST_PLACES)
    picture_sets.pictures_in(references), picture_sets.pictures_in(queries)  # before any download
    describer: Describer = (
        Backbone(backbone) if model is None else trained_perceiver(model, "place")[0]
    )
    both = picture_sets.read_traversals(references, queries, describer.size, tolerance)
    if tolerance is not None and both.matches is None:
        raise InputError(
            f"{queries} and {references} share no names and differ in length, so nothing says "
            "which places are the same; leave out --tolerance"
        )
    verdict, found = judge_places(describer, [both])
    matches = [
        {"query": name, "reference": both.reference_names[best[0]], "likeness": float(cosine)}
        for name, best, cosine in zip(both.query_names, found.best, found.likeness, strict=True)
    ]
    return _told(verdict, plot) | {"matches": matches}


def segment(model: Path, pictures: Path, out: Path | None, plot: Path | None) -> dict[str, Any]:
    require_new_file("--plot", plot, (".png",))
    network, config = trained_perceiver(model, "segmenter")
    files, masks = picture_sets.labelled_files(pictures)
    if out is not None:
        require_new_folder(out)
    is_unique = len({file.stem.lower() for file in files}) == len(files)
    names = iter(f"{file.stem if is_unique else file.name}.png" for file in files)

    def read(index: int) -> tuple[np.ndarray, np.ndarray | None]:
        picture = read_photo(files[index])[0]
        return np.asarray(picture), picture_sets.mask_for(
            picture, masks[index], network.classes
        ) if masks else None

    def keep(labels: np.ndarray) -> None:
        if out is not None:
            (mask := Image.fromarray(labels)).putpalette(palette(network.classes).tobytes())
            with replacing(out / next(names)) as partial:
                mask.save(partial, "png")

    verdict = judge_labels(network, map(read, range(len(files))), class_names(config), keep)
    return _told(verdict, plot) | ({"out": str(out)} if out else {})


def follow_clip(
    model: Path, folder: Path, fps: float | None, out: Path | None, plot: Path | None
) -> dict[str, Any]:
    require_new_file("--plot", plot, (".png",))
    require_new_file("--out", out, (".txt",))
    if fps is not None:
        require_between("--fps", fps, 0.1, 1000)
    network = trained_perceiver(model, "odometry")[0]
    verdict, poses = judge_clips(
        network, [kitti.read_clip(folder, network.size, fps, network.feels)]
    )
    if out is not None:
        kitti.write_poses(out, poses)
    return _told(verdict, plot) | ({"out": str(out)} if out else {})


def _told(verdict: Verdict, plot: Path | None) -> dict[str, Any]:
    if plot is not None:
        write_bytes(plot, verdict.plot())
    return verdict.scores | ({"plot": str(plot)} if plot else {})
