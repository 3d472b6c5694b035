"""From what a user asks of `play` to a drive, served until they quit."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from passerby.apps.play.drive import Drive
from passerby.apps.play.server import DriveServer
from passerby.apps.play.worlds import DreamedWorld, SimulatedWorld, World
from passerby.apps.policies import find_run, scene_for_run
from passerby.apps.runs import open_data, trained_world_model
from passerby.core.errors import InputError
from passerby.core.progress import console
from passerby.core.settings import RunConfig, SceneOptions
from passerby.formats.robot_file import find_robot
from passerby.rollout.collect import DREAMED, source_of
from passerby.scenes.catalog import load_scene
from passerby.scenes.scene import Levels
from passerby.tasks.camera import CameraTask
from passerby.tasks.task import Observation


def open_drive(
    *,
    scene: str | None,
    robot: str | None,
    options: SceneOptions,
    level: int | None,
    people: int | None,
    seed: int,
    model: Path | None,
    data: Path | None,
    out: Path | None,
) -> Drive:
    if model is None:
        if data is not None:
            raise InputError("--data gives a dream its first frames; add --model, or leave it out")
        body = None if robot is None else find_robot(robot).for_learning()
        place = load_scene(scene or "simple", body, options)
    else:
        dreamer, config = trained_world_model(run := find_run(model))
        place = scene_for_run(run, config, scene, robot, options, "train")
    tier: Levels = "test" if level is None else level
    world: World = SimulatedWorld(
        CameraTask(place, 1, level=tier, curriculum=False, people=people, seed=seed)
    )
    title, policy = place.name, "keyboard"
    if model is not None:
        real = world
        if data is not None or not (scene or config.simulated):
            frames = cycle(_first_frames(data or next(iter(config.data)), config))
            world = DreamedWorld(dreamer, lambda: next(frames))
        else:
            world = DreamedWorld(dreamer, lambda: real.start().observation)
        title, policy = f"a dream of {model.resolve().name}", DREAMED
    return Drive(world, place.robot, title, out, source_of(place.robot, policy))


def serve(drive: Drive, port: int) -> dict[str, Any]:
    with DriveServer(drive, port) as server:
        console.print(f"Open {server.url} to drive. Quit there, or with Ctrl-C here.")
        with suppress(KeyboardInterrupt):
            server.serve_forever(poll_interval=0.1)
        with server.turn:
            drive.save()
    return dict(drive.recorded)


def _first_frames(folder: str | Path, config: RunConfig) -> Iterator[Observation]:
    store = open_data(folder, config.robot)
    for row in store.episode_starts[:-1]:
        yield {name: store.read(name, np.array([row]))[0] for name in ("image", "goal", "velocity")}
