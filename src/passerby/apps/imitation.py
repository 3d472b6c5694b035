"""A new run of `bc`, `d-bc` or `ditto`: its task, body and actions follow its demonstrations."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from passerby.apps.policies import find_run
from passerby.apps.runs import find_store, open_data, read_config, trained_world_model
from passerby.apps.scene_copies import stored_names, traffic_source
from passerby.core import recipes
from passerby.core.car import Car
from passerby.core.errors import InputError
from passerby.core.imitation_settings import CAMERA_DREAMS, ROBOTS_NUDGED, Cone
from passerby.core.presets import PRESETS
from passerby.core.robot import Robot
from passerby.core.settings import DEFAULT_SCENES, RunConfig, SceneOptions, task_of
from passerby.rollout.trials import TEACHERS, AnyScene
from passerby.scenes.catalog import is_built_in
from passerby.store.dataset import training_count
from passerby.store.episodes import EpisodeStore
from passerby.tasks.catalog import scene_for_task
from passerby.tasks.traffic import Logs, Traffic, find_traffic

if TYPE_CHECKING:
    from passerby.apps.request import Request

Given = dict[str, dict[str, Any]]


def imitation_run(request: Request) -> tuple[RunConfig, AnyScene, str]:
    """Its config, its scene, and where that is read from."""
    taken = None if request.model is None else read_config(find_run(request.model))
    shown = find_store(request.data[0]).source if request.data else {}
    own = shown.get("task", "camera") if request.data else None  # the first stores did not say
    task = request.task or own or (taken.task if taken else task_of(request.method))
    if task == "route":
        raise InputError(f"--model {request.model} is of task route; give one of another task")
    given: Given = {
        name: dict(request.settings.get(name, {})) for name in ("world_model", "imitation", "cone")
    }
    inherited = (
        taken and taken.task == task and (task == "driving" or all(map(is_built_in, taken.sources)))
    )
    source = request.scene or (
        ",".join(taken.sources) if taken and inherited else DEFAULT_SCENES[task]
    )
    scene: AnyScene
    body: Robot | Car
    if task == "driving":
        given["cone"] = (asdict(taken.cone) if taken else shown.get("cone", {})) | given["cone"]
        scene = _traffic(request, source)
        robot, body = PRESETS["classic"], Car(Cone(**given["cone"]))
        sources: tuple[str, ...] = (traffic_source(scene),)
    else:
        if given["cone"]:
            raise InputError("the --cone options are for task driving; leave them out")
        if request.scene is None and is_built_in(shown.get("scene", "")):
            source = shown["scene"]
        if shown.get("task") == "driving":
            open_data(request.data[0], PRESETS["classic"], task)
        scene = scene_for_task(task, source, request.body(), request.scene_options)
        robot, body, sources = scene.robot, scene.robot, stored_names(source)
    stores = {str(path.resolve()): open_data(path, body, task) for path in request.data}
    _follow_demonstrations(given, task, body, list(stores.values()))
    if request.model is not None and taken is not None:
        trained_world_model(find_run(request.model), task)
        if taken.world_model.architecture != "rssm" or taken.cone != Cone(**given["cone"]):
            raise InputError(f"--model {request.model} is no rssm with these senses; give another")
    config = RunConfig(
        method=request.method,
        task=task,
        scene=scene.name,
        sources=sources,
        robot=robot,
        **request.common(request.scene_options),
        data={path: len(store) for path, store in stores.items()},
        learned=(taken.learned if taken else {})
        | {store.fingerprint(): training_count(len(store)) for store in stores.values()},
        simulated=not stores,
        **recipes.resolve(
            request.method, request.size or "small", given, taken.world_model if taken else None
        ),
    )
    return config, scene, source


def _traffic(request: Request, source: str) -> Traffic:
    for_robots = request.robot, request.people, request.invisible or None
    if for_robots != (None, None, None) or request.scene_options != SceneOptions():
        raise InputError(
            "task driving takes no --robot, --people, --invisible, --realism, --up, --scale or "
            "--fps; leave them out, or give another --task"
        )
    traffic = find_traffic(source)
    if isinstance(traffic, Logs) and not request.data and len(traffic.files) < 2:
        raise InputError(
            f"{source} is one scene, which leaves none to test in; give a folder of several"
        )
    return traffic


def _follow_demonstrations(
    given: Given, task: str, body: Robot | Car, stores: list[EpisodeStore]
) -> None:
    """Add the settings that the data decide."""
    model, imitation = given["world_model"], given["imitation"]
    if stores and imitation.keys() & {"demonstrations", "nudged"}:
        raise InputError(
            "--data are the demonstrations; leave out --imitation.demonstrations and .nudged"
        )
    if len({"walls" in store.fields for store in stores}) > 1:
        raise InputError("some of the --data have walls and some have none; give one kind")
    for name in {name for store in stores for name in store.fields}:
        if len({s.read(name, np.arange(1)).shape for s in stores if name in s.fields}) > 1:
            raise InputError(f"the --data differ in the shape of {name}; collect them alike")
    has_images = task == "camera" or (isinstance(body, Car) and body.cone.form != "vector")
    has_distances = has_images and (not stores or any("room" in each.fields for each in stores))
    if not has_distances and model.setdefault("targets", "images") != "images":
        raise InputError("these senses have no true distances; leave out --world-model.targets")
    if isinstance(body, Robot):
        in_moves = (
            all(_is_in_moves(each, body) for each in stores)
            if stores
            else TEACHERS[task] == "planner"
        )
        imitation.setdefault("nudged", ROBOTS_NUDGED)
        imitation.update((CAMERA_DREAMS if task == "camera" else {}) | imitation)
        imitation.setdefault("actions", "moves" if in_moves else "grid")
    elif imitation.get("actions") == "moves":
        raise InputError("a car has only its grid of actions; leave out --imitation.actions")
    elif body.cone.form == "bare":
        imitation.setdefault("own_share", 0.0)  # with no speeds, its poses mean nothing


def _is_in_moves(store: EpisodeStore, robot: Robot) -> bool:
    steps = store.step_rows()
    return bool(np.isclose(store.read("action", steps)[:, None], robot.moves).all(-1).any(-1).all())
