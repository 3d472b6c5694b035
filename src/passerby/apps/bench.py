"""Running the parts of the benchmark, and saving what they find."""

import json
import platform
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import passerby
from passerby.apps.policies import find_run
from passerby.apps.runs import read_config, trained_agent
from passerby.apps.scene_copies import own_scene
from passerby.core.errors import InputError, require_between, require_whole
from passerby.core.files import require_new_file, write_text
from passerby.core.settings import Budget, RunConfig
from passerby.models.agents import WorldModelAgent
from passerby.models.catalog import build_agent
from passerby.scenes.catalog import FURNISHED, find_sources, load_scene
from passerby.sim.launch import find_device
from passerby.sim.simulator import MAX_ENVIRONMENTS
from passerby.studies.bench.crowd import crowd_speed
from passerby.studies.bench.driving import driving_speed
from passerby.studies.bench.growth import growth
from passerby.studies.bench.plot import write_plot
from passerby.studies.bench.simulator import scene_speeds, seconds_to_first_step
from passerby.studies.bench.training import race
from passerby.tasks.traffic import find_traffic

_RACE_EPISODES = 500


def bench(
    parts: Sequence[str],
    scene: str | None,
    traffic: str | None,
    seconds: float,
    run: str | None,
    seed: int,
    out: Path | None,
    **options: Any,
) -> dict[str, Any]:
    """`options` are for the part `scenes`: `envs`, and keywords of the Gymnasium environment."""
    require_between("--seconds", seconds, 0.01, 3600)
    if out is not None:
        require_new_file("--out", out, (".json",))
        require_new_file("the plot", out.with_suffix(".png"), (".png",))
    require_whole("--envs", options["envs"], 1, MAX_ENVIRONMENTS)
    require_whole("the number of --parts", len(set(parts)), 1, 6)
    find_traffic(traffic)
    find_device(options["device"])
    results = {"passerby": passerby.__version__, "system": platform.platform()}
    scenes = [str(source) for source in find_sources(scene or FURNISHED)]
    measures = {
        "training": lambda: {"training": _training(run, seconds, seed)},
        "scenes": lambda: scene_speeds(scenes, seconds=seconds, **options),
        "crowd": lambda: {"crowd": crowd_speed(options["envs"], seconds)},
        "driving": lambda: {"driving": driving_speed(traffic, min(options["envs"], 64), seconds)},
        "growth": lambda: {"growth": growth(seconds)},
        "start": lambda: {"seconds_to_first_step": seconds_to_first_step()},
    }
    for part, measure in measures.items():
        if part in parts:
            results |= measure()
    if out is not None:
        write_text(out, json.dumps(results, indent=2) + "\n")
    if out is not None and {"scenes", "training", "growth"} & set(parts):
        write_plot(out.with_suffix(".png"), results)
    return results


def _training(name: str | None, seconds: float, seed: int) -> dict[str, Any]:
    """Speed needs no trained world model, but scores do."""
    if name is None:
        scene = load_scene("simple")
        config = RunConfig("wm-ppo", scene.name, (scene.name,), scene.robot, Budget(steps=1))
        agent = build_agent(config)
    else:
        config = read_config(run := find_run(name))
        agent, scene = trained_agent(run, config), own_scene(run, config)
    if not isinstance(agent, WorldModelAgent):
        raise InputError(f"--world-model {name} was not trained by wm-ppo; give a run that was")
    return race(agent, scene, config.ppo, seconds / 2, 0 if name is None else _RACE_EPISODES, seed)
