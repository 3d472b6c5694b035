"""Making or reopening a run's folder, and training in it."""

import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from passerby.apps.fine_tuning import take_weights
from passerby.apps.policies import find_run
from passerby.apps.request import Request
from passerby.apps.route_run import take_senses
from passerby.apps.runs import take_trained_part
from passerby.apps.scene_copies import copy_scene, own_place
from passerby.core.errors import InputError
from passerby.core.progress import console
from passerby.core.seeding import derive_seed
from passerby.core.settings import IMITATION_METHODS, RunConfig
from passerby.methods import loop, team
from passerby.methods.catalog import networks_of, phases_of
from passerby.methods.needs import needs_of
from passerby.methods.practice import RoutePractice
from passerby.models.tensors import require_device
from passerby.rollout.collect import frame
from passerby.rollout.evaluate import Trial
from passerby.rollout.route_driver import RouteDriver
from passerby.rollout.trials import AnyScene, teacher_for, trial_of
from passerby.scenes.scene import Scene
from passerby.store.episodes import EpisodeStore
from passerby.store.run import Run
from passerby.tasks.camera import CameraTask
from passerby.tasks.geometry import surveyor_of
from passerby.tasks.town_footage import town_clips, town_labelled
from passerby.tasks.traffic import Logs

_RUNS = Path("runs")


class Trained(NamedTuple):
    run: Run
    config: RunConfig
    scene: AnyScene
    networks: nn.Module  # on the CPU
    position: loop.Position


@contextmanager
def learned(
    request: Request, out: Path | None, resume: bool, device: str = "cpu"
) -> Iterator[Trained | None]:
    """The run stays locked within the block. Under torchrun, only rank 0 gets it."""
    require_device(device)
    if resume and out is None:
        raise InputError("--resume needs --out, the folder of the run to go on with")
    with ExitStack() as locks:
        with team.joined(device):
            if resume and out is not None:
                run, config, scene = _reopen(request, Run(out), locks)
            else:
                run, config, scene = _start(request, out, locks)
            networks, position = _learn(run, config, scene, device)
            leads = team.rank() == 0
        if leads and config.task == "driving":
            scene = own_place(run, config, "test")
        if leads:
            shutil.rmtree(run.episodes, ignore_errors=True)  # gigabytes that nothing reads again
        yield Trained(run, config, scene, networks.cpu(), position) if leads else None


def _start(request: Request, out: Path | None, locks: ExitStack) -> tuple[Run, RunConfig, AnyScene]:
    team.led(lambda: None if out is None else Run(out).require_empty())
    config, scene, source = request.new_run()
    if config.plays:
        _require_playable(config, scene)

    def make_folder() -> str:
        needs_of(config).require(out or _RUNS)
        name = config.method + "-" + re.sub(r"\W", "-", Path(scene.name).stem)[:60]
        name = config.method if config.method == "locator" else name
        run = Run.numbered(_RUNS, name) if out is None else Run(out)
        locks.enter_context(run.writing())
        run.require_empty()  # again, now that no other process can be starting here
        if isinstance(scene, Scene):
            copy_scene(source, run, config)
        elif config.model is not None and config.task == "driving":
            run.add_learned_scenes(find_run(config.model).learned_scenes())
        run.write_config(asdict(config))
        return str(run.folder)

    run = Run(Path(team.led(make_folder)))
    if team.total(not run.config.exists())[0]:
        raise InputError(f"not every rank can see {run.folder}; put --out on a shared file system")
    return run, config, scene


def _require_playable(config: RunConfig, scene: AnyScene) -> None:
    """Refuse people or sensors that do not fit, and files that leave nothing to test in."""
    if not isinstance(scene, Logs):
        trial_of(config, scene, "train").task(1)
        return
    learned = set() if config.model is None else set(find_run(config.model).learned_scenes())
    for store in map(EpisodeStore, config.data):
        if "scene" in store.fields:
            learned |= set(store.read("scene", store.episode_starts[1:] - 1).tolist())
    if not config.data:
        next(scene.drives("train", 0))
    for split in ("test", "validation")[: 1 + bool(config.checks)]:
        next(replace(scene, learned=frozenset(learned)).drives(split, 0))


def _reopen(request: Request, run: Run, locks: ExitStack) -> tuple[Run, RunConfig, AnyScene]:
    config = request.resumed_config(run)
    team.led(lambda: locks.enter_context(run.writing()))
    return run, config, own_place(run, config)


def _learn(
    run: Run, config: RunConfig, scene: AnyScene, device: str
) -> tuple[nn.Module, loop.Position]:
    height, width = config.body.resolution
    images = f", on images of {width} x {height}" * (config.sees_images and config.plays)
    console.print(f"Training in {run.folder}{images}. {needs_of(config)}")
    if config.task == "route" and not config.data:
        _warm_up_town(config)
    elif config.plays:
        _warm_up(config, scene, device)

    torch.manual_seed(derive_seed(config.seed, "weights"))
    networks = networks_of(config)
    if config.model is not None and not run.has_checkpoint():
        if isinstance(networks, RouteDriver):
            take_senses(networks.senses, Path(config.model), config)
        else:
            take_trained_part(networks, find_run(config.model))
    if config.start is not None and not run.has_checkpoint():
        take_weights(networks, config)
    networks.to(device)
    return networks, loop.train(networks, phases_of(networks, scene, config, run), config, run)


def _warm_up(config: RunConfig, scene: AnyScene, device: str) -> None:
    """So that compilation is not taken from the budget."""
    trial = trial_of(config, scene, "train")
    is_online = config.world_model.architecture == "gru" and config.method == "wm-ppo"
    for where in dict.fromkeys([device] if is_online else [device, "cpu"]):
        task = (replace(trial, device=where) if isinstance(trial, Trial) else trial).task(1)
        task.reset()
        if is_online and isinstance(task, CameraTask):
            surveyor_of(task).measure()
        else:
            frame(task)
    if config.task == "crowd" or config.method in IMITATION_METHODS:
        teacher = teacher_for(task)
        teacher.reset(np.ones(1, bool))
        teacher.act(task.observation)


def _warm_up_town(config: RunConfig) -> None:
    town_labelled("train", 0, 1)
    if config.method not in ("place", "segmenter"):
        next(town_clips("train", 0))
    if config.plays:
        one = replace(config, off_policy=replace(config.off_policy, envs=1))
        RoutePractice(RouteDriver(config), one).geometry()
