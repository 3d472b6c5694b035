"""Opening what a run holds or refers to: its config, agent, world model and data."""

import math
from pathlib import Path

import numpy as np
from torch import nn

from passerby.core.car import Car
from passerby.core.errors import InputError
from passerby.core.imitation_settings import Cone
from passerby.core.robot import Robot
from passerby.core.settings import RunConfig
from passerby.formats.traffic import traffic_files
from passerby.methods.catalog import MODEL_PHASES, POLICY_PHASES
from passerby.models.agents import Agent
from passerby.models.catalog import build_agent, build_world_model
from passerby.models.probe import Probe
from passerby.models.tensors import load_weights, weights
from passerby.models.world_model import WorldModel
from passerby.rollout.collect import DREAMED
from passerby.store.checkpoint import Arrays, load_checkpoint
from passerby.store.episodes import MANIFEST, EpisodeStore
from passerby.store.run import Run


def read_config(run: Run) -> RunConfig:
    fields = run.read_config()
    try:
        return RunConfig.from_dict(fields)
    except (KeyError, TypeError, InputError) as error:
        raise InputError(f"{run.config} is damaged ({error}); undo the change to it") from error


def trained_agent(run: Run, config: RunConfig) -> Agent:
    if config.method == "world-model":
        raise InputError(
            f"{run.name} is a world model with no policy; "
            f"train one with `passerby train wm-ppo --model {run.name}`"
        )
    if config.method == "probe" or not config.plays:
        raise InputError(
            f"{run.name} is a run of {config.method}, which has no policy; give one that has"
        )
    if config.task == "route":
        raise InputError(
            f"{run.name} follows routes by pictures recorded along them, which only the "
            "simulator has; use it with eval, watch or passerby.load"
        )
    agent = build_agent(config)
    load_weights(agent, trained_arrays(run, POLICY_PHASES, "a policy"), run.checkpoint)
    return agent


def trained_world_model(run: Run, task: str = "camera") -> tuple[WorldModel, RunConfig]:
    config = read_config(run)
    if config.method not in ("world-model", "wm-ppo", "dreamer", "d-bc", "ditto", "rddrl"):
        raise InputError(
            f"{run.name} was trained by {config.method}, which has no world model; "
            "give a run of world-model, wm-ppo, dreamer, rddrl, d-bc or ditto"
        )
    if config.task == "route":
        raise InputError(
            f"{run.name} has a model of task route, which draws no images; give another"
        )
    if config.task != task:
        raise InputError(f"{run.name} has a model of task {config.task}; give one of task {task}")
    model, arrays = build_world_model(config), trained_arrays(run, MODEL_PHASES, "a world model")
    own = {
        name.replace("world_model.", "", 1): a
        for name, a in arrays.items()
        if name.startswith("model/world_model.")
    }
    load_weights(model, own, run.checkpoint)
    return model, config


def take_trained_part(networks: nn.Module, run: Run) -> None:
    """Give an agent the run's world model, or a probe its encoder."""
    if (config := read_config(run)).method == "ppo":
        taken, name = trained_agent(run, config).get_submodule("encoder"), "encoder"
    elif isinstance(networks, Probe):
        taken, name = trained_world_model(run)[0].vision["encoder"], "encoder"
    else:
        taken, name = trained_world_model(run, config.task)[0], "world_model"
    load_weights(networks.get_submodule(name), weights(taken), run.checkpoint)


def find_store(folder: str | Path) -> EpisodeStore:
    if "," in str(folder) and not Path(folder).exists():
        raise InputError(f"--data {folder} does not exist; put spaces between folders, not commas")
    if (path := Path(folder)).is_file() and path.suffix.lower() == ".npz":
        raise InputError(f"--data {folder} is no store; make one with `passerby import`")
    if path.exists() and not (path / MANIFEST).exists() and traffic_files(path):
        raise InputError(f"--data {folder} holds traffic logs, and no episodes; give it as --scene")
    return EpisodeStore(folder)


def open_data(folder: str | Path, robot: Robot | Car, task: str = "camera") -> EpisodeStore:
    """A store that the networks of this robot and task can learn from."""
    store = find_store(folder)
    if task == "camera" and "image" not in store.fields:
        raise InputError(f"{folder} has no images; give episodes of task camera")
    if (own := store.source.get("task", "camera")) != task:
        raise InputError(f"{folder} holds episodes of task {own}; give some of task {task}")
    if store.source["policy"] == DREAMED:
        raise InputError(f"{folder} was dreamed by a world model; give episodes that happened")
    if store.read("action", np.arange(1)).shape[1] > len(robot.largest_command):
        raise InputError(f"{folder} has actions with a beep; give episodes without")
    if isinstance(robot, Car):
        if (cone := Cone(**store.source["cone"])) != robot.cone:
            raise InputError(
                f"{folder} was seen as {cone}, not {robot.cone}; "
                "collect with the same --cone options"
            )
    elif task == "camera":
        _require_same_camera(folder, store, robot)
    elif not robot.is_like(Robot.from_dict(store.source["robot"])):
        raise InputError(f"{folder} is of another robot than {robot.name}; collect with the same")
    return store


def _require_same_camera(folder: str | Path, store: EpisodeStore, robot: Robot) -> None:
    height, width, _ = store.read("image", np.arange(1)).shape[1:]
    if (height, width) != robot.resolution:
        raise InputError(
            f"{folder} has images of {width} x {height}, and robot {robot.name} of "
            f"{robot.camera.width} x {robot.camera.height}; collect or import with the same --robot"
        )
    view, own = store.source["robot"]["camera"]["field_of_view"], robot.camera.field_of_view
    if not math.isclose(view, own, rel_tol=0.02):
        raise InputError(
            f"{folder} has images {math.degrees(view):.0f} degrees wide, and robot {robot.name} of "
            f"{math.degrees(own):.0f}; collect or import with the same --robot"
        )


def trained_arrays(run: Run, phases: tuple[str, ...], wanted: str) -> Arrays:
    arrays, note = load_checkpoint(run.checkpoint)
    if note["position"]["phase"] not in phases:
        raise InputError(
            f"{run.name} stopped in phase {note['position']['phase']}, before it had {wanted}; "
            "finish it with `train --resume`"
        )
    return arrays
