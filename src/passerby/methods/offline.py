"""The phases in which a run collects episodes, and a world model or a probe learns from them."""

import math
from pathlib import Path
from typing import NamedTuple

from passerby.core.seeding import derive_seed
from passerby.core.settings import RunConfig
from passerby.methods import team
from passerby.methods.collection import Collection
from passerby.methods.loop import Phase
from passerby.methods.probe import Probing
from passerby.methods.world_model import Dynamics, PaperRecipe, Vision
from passerby.models.probe import Probe
from passerby.models.world_model import WorldModel
from passerby.rollout.heuristics import Explorer, Swerving
from passerby.scenes.scene import Scene
from passerby.store.dataset import Dataset, training_count
from passerby.store.episodes import EpisodeStore
from passerby.store.run import Run
from passerby.tasks.camera import CameraTask

_EPISODE_STEPS = 160
_MOST_ENVS = 48
_STEPS_PER_MINUTE = 400_000  # about, on two cores; it only sizes the data of a time budget
_VISION_UPDATES_PER_FRAME, _DYNAMICS_UPDATES_PER_FRAME = 0.02, 0.01


class _Shares(NamedTuple):
    frames: float  # of a step budget
    collect: float  # this and the rest: of a time budget, when the phase must end
    vision: float
    dynamics: float


_SHARES = {
    "wm-ppo": _Shares(0.1, 0.1, 0.2, 0.36),
    "rddrl": _Shares(0.3, 0.1, 0.2, 0.3),
    "world-model": _Shares(1.0, 0.1, 0.55, 1.0),
    "probe": _Shares(1.0, 0.15, 1.0, 1.0),
}


def learns_offline(config: RunConfig) -> bool:
    """Whether the run has these phases."""
    is_trained = config.model is not None or config.start is not None
    learns_later = config.world_model.architecture == "gru" or config.task == "route"
    return config.method == "probe" or (
        config.method in _SHARES and not is_trained and not learns_later
    )


def frames_to_collect(config: RunConfig) -> int:
    if not learns_offline(config) or not config.simulated:
        return 0
    if config.budget.steps:
        frames = config.budget.steps * _SHARES[config.method].frames
    else:
        frames = (config.budget.minutes or 0) * _STEPS_PER_MINUTE * _SHARES[config.method].collect
    return min(math.ceil(frames), config.world_model.frames)


def extra_fields(config: RunConfig) -> dict[str, bool]:
    """Which true images a run keeps beside the camera's."""
    is_probe = config.method == "probe"
    return {"depth": is_probe, "labels": is_probe or config.world_model.person_weight > 0}


def offline_phases(
    model: WorldModel | Probe, scene: Scene, config: RunConfig, run: Run
) -> list[Phase]:
    shares, frames = _SHARES[config.method], frames_to_collect(config)
    work = (config.budget.steps or math.inf) * shares.frames
    vision, dynamics = work * _VISION_UPDATES_PER_FRAME, work * _DYNAMICS_UPDATES_PER_FRAME

    def data() -> Dataset:
        return dataset(config, run, frames > 0)

    def collection() -> Collection:
        return _exploring(scene, config, math.ceil(frames / team.size()), own_folder(run))

    phases = [Phase("collect", collection, shares.collect, frames)] if frames else []
    if isinstance(model, Probe):
        return [*phases, Phase("probe", lambda: Probing(model, data()), shares.vision, vision)]
    if config.world_model.recipe == "paper":
        return [
            *phases,
            Phase("model", lambda: PaperRecipe(model, data()), shares.dynamics, dynamics),
        ]
    return [
        *phases,
        Phase("vision", lambda: Vision(model, data()), shares.vision, vision),
        Phase("dynamics", lambda: Dynamics(model, data()), shares.dynamics, dynamics),
    ]


def own_folder(run: Run) -> Path:
    return run.episodes / f"rank-{team.rank()}" if team.rank() else run.episodes


def dataset(config: RunConfig, run: Run, has_own: bool) -> Dataset:
    parts = [(EpisodeStore(path), training_count(n)) for path, n in config.data.items()]
    own = [EpisodeStore(own_folder(run))] if has_own else []
    return Dataset([(store, len(store)) for store in own] + parts)


def _exploring(scene: Scene, config: RunConfig, frames: int, folder: Path) -> Collection:
    """At the harder levels. The episodes are bound for the disk, so it runs on the CPU."""
    extra = extra_fields(config)
    task = CameraTask(
        scene,
        count=min(frames // (16 * _EPISODE_STEPS) + 1, _MOST_ENVS),
        level="harder",
        curriculum=False,
        seed=derive_seed(team.own_seed(config.seed), "collect"),
        depth=extra["depth"],
        labels=extra["labels"],
    )
    # A model that people will drive in must know more commands than a controller's three.
    driver = (Explorer if config.method == "wm-ppo" else Swerving)(task)
    return Collection(task, driver, "explorer", folder, frames, _EPISODE_STEPS)
