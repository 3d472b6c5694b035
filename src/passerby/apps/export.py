"""Writing a run's policy as one ONNX file, once it has been seen to act as torch does."""

from pathlib import Path
from typing import Any

import numpy as np

from passerby.apps.policies import find_run
from passerby.apps.runs import read_config, trained_agent
from passerby.apps.scene_copies import own_scene
from passerby.core.car import GOAL_RADIUS
from passerby.core.errors import InputError
from passerby.core.files import replacing, require_new_file
from passerby.core.settings import IMITATION_METHODS, RunConfig
from passerby.estimation.legs import SECTORS
from passerby.models.agents import Agent
from passerby.models.export import onnx_model
from passerby.models.tensors import to_arrays, to_tensors
from passerby.robot.policy_file import MEMORY, Card, PolicyFile
from passerby.rollout.learned import LearnedPolicy
from passerby.rollout.trials import trial_of
from passerby.scenes.catalog import is_built_in
from passerby.tasks.base import BatchedTask
from passerby.tasks.task import Observation, Task
from passerby.tasks.traffic import TOWN, Towns

CHECKED_STEPS = 100

_MOST_PEOPLE = 64
_TOLERANCE = 1e-3
_MOST_TIES = 3  # steps in which rounding tips the choice between two equally good commands


def export(folder: Path, out: Path) -> dict[str, Any]:
    require_new_file("--out", out, (".onnx",))
    config = read_config(run := find_run(folder))
    agent = trained_agent(run, config)
    drives = config.task == "driving"
    scene = Towns() if drives else own_scene(run, config, split="validation")
    trial = trial_of(config, scene, "validation")
    task = trial.task(1)
    imitates = config.method in IMITATION_METHODS
    in_moves = config.method != "rddrl" and (
        config.imitation.actions == "moves" if imitates else config.dreamer.actions == "discrete"
    )
    is_public = all(name == TOWN or is_built_in(name) for name in config.sources)
    terms = () if drives else ("people", "invisible", "beep_angle", "costs")
    card = Card(
        method=config.method,
        task=config.task,
        robot=config.body,
        time_step=task.time_step,
        goal_radius=float(task.scoring["goal_radius"].min())
        if isinstance(task, Task)
        else GOAL_RADIUS,
        is_discrete=config.task == "camera" and in_moves,
        scene=",".join(config.sources) if is_public else None,
        realism=config.scene_options.realism,
        terms={name: getattr(trial, name) for name in terms},
    )
    model = onnx_model(agent, to_tensors(_example(task, config)), card.metadata())
    with replacing(out) as partial:
        partial.write_bytes(model)
        file = PolicyFile(partial)
        agreement = _compare(agent, file, task)
    inputs = {name: list(blank.shape) for name, blank in file.blanks.items()}
    return {"out": str(out), "bytes": len(model), "task": card.task, **agreement, "inputs": inputs}


def _example(task: BatchedTask, config: RunConfig) -> Observation:
    example = dict(task.reset())
    example.pop("size", None)
    if config.task == "crowd":
        people = _MOST_PEOPLE
        if config.method not in IMITATION_METHODS:
            people = config.sarl.nearest
            del example["velocity"]
        for name, shape in (("people", (1, people, 5)), ("walls", (1, SECTORS, 2))):
            example |= {name: np.ones(shape, np.float32), f"{name}_mask": np.ones(shape[:2], bool)}
    return example


def _compare(agent: Agent, file: PolicyFile, task: BatchedTask) -> dict[str, Any]:
    """Each keeps its own memory. At least one episode ends on the way."""
    policy, memory, largest, ties, starts = LearnedPolicy(agent), file.new_memory(), 0.0, 0, True
    for step in range(CHECKED_STEPS):
        if starts:
            task.reset()
            policy, memory = LearnedPolicy(agent), file.new_memory()
            policy.reset(np.ones(1, bool))
        expected = task.commands(policy.act(task.observation))
        command = file.step({name: each[0] for name, each in task.observation.items()}, memory)
        own = {MEMORY + name: each.copy() for name, each in to_arrays(policy.memory).items()}
        gaps = [command - expected[0], *(memory[name] - each for name, each in own.items())]
        difference = float(np.max([abs(gap).max() for gap in gaps]))
        if not difference <= _TOLERANCE:
            is_tie = not starts and np.isfinite(difference)
            ties, memory = ties + (1 if is_tie else 1 + _MOST_TIES), own
        else:
            largest = max(largest, difference)
        starts = task.step(expected).ended[0] or step == CHECKED_STEPS // 2
    if ties > _MOST_TIES:
        raise InputError(
            f"the exported policy differs from torch within {CHECKED_STEPS} steps, so it was "
            "not written; install the torch of constraints.txt and the latest onnxscript"
        )
    return {"steps_checked": CHECKED_STEPS, "steps_differing": ties, "largest_difference": largest}
