"""The phases of `bc`, `d-bc` and `ditto`."""

import math
from pathlib import Path

import numpy as np

from passerby.core.car import CONTROLLED_STEPS
from passerby.core.seeding import derive_seed
from passerby.core.settings import RunConfig
from passerby.methods import team
from passerby.methods.cloning import Cloning
from passerby.methods.collection import Collection
from passerby.methods.demonstrations import Demonstrations
from passerby.methods.ditto import Ditto
from passerby.methods.loop import Learner, Phase
from passerby.methods.offline import dataset, own_folder
from passerby.methods.world_model import Dynamics, Vision
from passerby.models.imitation import CloningAgent, LatentPupil
from passerby.rollout.evaluate import Trial
from passerby.rollout.nudged import Nudged
from passerby.rollout.route import RouteTrial
from passerby.rollout.trials import TEACHERS, AnyScene, teacher_for, trial_of
from passerby.store.dataset import Dataset
from passerby.store.run import Run

_ENVS = 48
_ENDS_AT = {"collect": 0.2, "vision": 0.35, "dynamics": 0.6}  # shares of a time budget
_FEW_UPDATES, _BEFORE_FEW_UPDATES = 500, {"vision": 0.45, "dynamics": 0.85}
_FRAMES_PER_MINUTE = 40_000  # of a time budget: fewer than its first phase can collect
_UPDATES_PER_STEP = 0.02  # of a step budget, in each phase


def frames_to_show(config: RunConfig) -> int:
    """About how many a run collects."""
    if config.data:
        return 0
    scale = 64 * 64 / math.prod(config.body.resolution) if config.sees_images else 1
    budget = config.budget.steps or (config.budget.minutes or 0) * _FRAMES_PER_MINUTE * scale**0.5
    longest = CONTROLLED_STEPS + 1 if config.task == "driving" else math.inf
    most = config.world_model.frames * min(scale, 1), config.imitation.demonstrations * longest
    return math.ceil(min(budget, *most))


def demonstrations(
    agent: CloningAgent | LatentPupil, data: Dataset, config: RunConfig
) -> Demonstrations:
    shown = Demonstrations(data, agent, config.imitation.actions == "moves")
    if isinstance(agent, LatentPupil):
        shown.believe(agent.world_model)
    return shown


def imitation_phases(
    agent: CloningAgent | LatentPupil, scene: AnyScene, config: RunConfig, run: Run
) -> list[Phase]:
    frames, updates = frames_to_show(config), (config.budget.steps or math.inf) * _UPDATES_PER_STEP

    most = config.imitation.updates if config.method == "ditto" else math.inf
    ends_at = _ENDS_AT | (_BEFORE_FEW_UPDATES if most <= _FEW_UPDATES else {})

    def data() -> Dataset:
        _note_scenes(whole := dataset(config, run, frames > 0), run)
        return whole

    def policy() -> Learner:
        shown = demonstrations(agent, data(), config)
        if config.method == "ditto" and isinstance(agent, LatentPupil):
            return Ditto(agent, shown, config.imitation)
        return Cloning(agent, shown, config.imitation)

    phases = []
    if frames:
        folder = own_folder(run)
        phases.append(
            Phase(
                "collect",
                lambda: _teaching(scene, config, frames, folder),
                ends_at["collect"],
                frames,
            )
        )
    if isinstance(agent, LatentPupil) and config.model is None:
        model = agent.world_model
        if config.sees_images:
            phases.append(
                Phase("vision", lambda: Vision(model, data()), ends_at["vision"], updates)
            )
        phases.append(
            Phase("dynamics", lambda: Dynamics(model, data()), ends_at["dynamics"], updates / 2)
        )
    return [*phases, Phase("policy", policy, 1.0, min(updates, most))]


def _teaching(scene: AnyScene, config: RunConfig, frames: int, folder: Path) -> Collection:
    trial = trial_of(config, scene, "train", derive_seed(team.own_seed(config.seed), "collect"))
    assert not isinstance(trial, RouteTrial)
    count, frames = min(frames // 2000 + 1, _ENVS), math.ceil(frames / team.size())
    task = trial.task(count, level="harder") if isinstance(trial, Trial) else trial.task(count)
    most = math.ceil(config.imitation.demonstrations / team.size())
    teacher = Nudged(teacher_for(task), task, config.imitation.nudged)
    return Collection(task, teacher, TEACHERS[config.task], folder, frames, most_episodes=most)


def _note_scenes(data: Dataset, run: Run) -> None:
    """So that they can be left out of its tests."""
    if "scene" in data.fields:
        ranks = team.gathered({"scenes": np.unique(data.read("scene", data.episode_starts[:-1]))})
        scenes = np.concatenate([each["scenes"] for each in ranks]).tolist()
        team.led(lambda: run.add_learned_scenes(scenes))
