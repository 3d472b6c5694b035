"""A run of `place`, `segmenter` or `odometry`: its config, its test, and its trained network."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from passerby.apps.perceiving import Verdict, judge_clips, judge_labels, judge_places
from passerby.apps.policies import find_run
from passerby.apps.runs import read_config
from passerby.core import recipes
from passerby.core.errors import InputError
from passerby.core.footage import UNLABELLED
from passerby.core.perception_settings import SIDE_STEP
from passerby.core.presets import PRESETS
from passerby.core.settings import RunConfig, SceneOptions
from passerby.formats import picture_sets
from passerby.formats.photos import read_photo
from passerby.methods import footage
from passerby.models.tensors import load_weights
from passerby.perception.catalog import Perceiver, build_perceiver
from passerby.perception.place import PlaceNetwork
from passerby.perception.segmenter import Segmenter
from passerby.scenes.town.models import Seen
from passerby.store.checkpoint import load_checkpoint
from passerby.tasks.traffic import TOWN

if TYPE_CHECKING:
    from passerby.apps.request import Request

_LONGEST_SIDE = 320  # pixels
_TESTED = {"place": 1000, "segmenter": 1000, "odometry": 30}  # queries, frames and clips


def perception_run(request: Request) -> RunConfig:
    method, given = request.method, dict(request.settings.get("perception", {}))
    takes_fps = method == "odometry" and request.data
    own_options = SceneOptions(fps=request.scene_options.fps if takes_fps else None)
    if (
        request.robot
        or request.scene_options != own_options
        or (request.scene or TOWN).lower() != TOWN
    ):
        raise InputError(
            f"{method} learns in {TOWN} or from --data; leave out the options of scenes"
        )
    for name, owner in {"classes": "segmenter", "sensors": "odometry"}.items():
        if name in given and method != owner:
            raise InputError(f"--perception.{name} is for {owner}; leave it out")
    if len(request.data) > 1 or (request.data and request.scene):
        raise InputError(f"{method} learns from one --data folder, or else in {TOWN}; give one")
    if not request.data and (fixed := sorted(given.keys() & {"width", "height", "classes"})):
        raise InputError(f"--perception.{fixed[0]} is for --data; a town's frames have their own")
    folder = request.data[0] if request.data else None
    if folder is not None and method == "segmenter":
        given = _of_masks(folder, given.get("classes")) | given
    files = [] if folder is None else folder.rglob("*")
    config = RunConfig(
        method=method,
        task="route",
        scene=TOWN if folder is None else folder.resolve().name,
        sources=(TOWN,),
        robot=PRESETS["classic"],
        **request.common(own_options),
        data={} if folder is None else {str(folder.resolve()): sum(1 for _ in files)},
        **recipes.resolve(method, request.size or "small", {"perception": given}),
    )
    if folder is not None:
        footage.require_readable(config)
    return config


def _of_masks(folder: Path, classes: int | None) -> dict[str, int]:
    """The size and the number of classes that a folder's pictures come to."""
    files, masks = footage.masked_files(folder, "train")
    size = np.array(read_photo(files[0])[0].size)
    size = (size * min(_LONGEST_SIDE / size.max(), 1) / SIDE_STEP).round().clip(32 / SIDE_STEP)
    settings = dict(zip(("width", "height"), (SIDE_STEP * size).astype(int).tolist(), strict=True))
    values = np.unique(np.concatenate([np.unique(picture_sets.read_mask(mask)) for mask in masks]))
    if len(found := values[values < (classes or UNLABELLED)]) < 2:
        raise InputError(
            f"the masks of {folder} have fewer than two classes, since values from "
            f"{classes or UNLABELLED} up are unlabelled; number the classes 0, 1, and so on"
        )
    return settings | {"classes": int(found.max()) + 1}


def judge_perceiver(network: Perceiver, config: RunConfig, count: int | None) -> Verdict:
    count = count or _TESTED[config.method]
    if isinstance(network, PlaceNetwork):
        return judge_places(network, footage.held_out_traversals(config, count))[0]
    if isinstance(network, Segmenter):
        data = footage.held_out_labelled(config, count)
        assert data.labels is not None
        return judge_labels(
            network, zip(data.images, data.labels, strict=True), class_names(config)
        )
    return judge_clips(network, footage.held_out_clips(config, count))[0]


def class_names(config: RunConfig) -> list[str]:
    if config.data:
        return list(map(str, range(config.perception.classes)))
    return [Seen(number).name.lower() for number in range(len(Seen))]


def trained_perceiver(folder: Path, method: str) -> tuple[Any, RunConfig]:
    """From a run of that method, or of task route."""
    config = read_config(run := find_run(folder))
    is_part = config.task == "route" and config.plays
    if config.method != method and not is_part:
        raise InputError(f"{folder} was trained by {config.method}; give a run of `train {method}`")
    arrays, note = load_checkpoint(run.checkpoint)
    if (phase := note["position"]["phase"]) == "seeing" or (is_part and phase != "policy"):
        raise InputError(f"{folder} stopped in phase {phase}; finish it with `train --resume`")
    if is_part:
        config = replace(config, method=method)
        own = ((name.replace(f"senses.{method}.", "", 1), each) for name, each in arrays.items())
        arrays = {name: each for name, each in own if name not in arrays}
    load_weights(network := build_perceiver(config), arrays, run.checkpoint)
    return network, config
