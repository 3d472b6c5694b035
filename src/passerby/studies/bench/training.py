"""The controller phase of `wm-ppo`, beside Stable-Baselines3's PPO."""

import copy
import time
from collections import defaultdict
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import torch

from passerby.core.progress import console, progress_bar
from passerby.core.settings import PPOSettings
from passerby.methods.ppo import new_ppo
from passerby.models.agents import Controller, WorldModelAgent
from passerby.rollout.evaluate import Trial, evaluate
from passerby.rollout.learned import LearnedPolicy
from passerby.scenes.scene import Scene

OURS, THEIRS = "passerby", "stable-baselines3"


def race(
    agent: WorldModelAgent,
    scene: Scene,
    settings: PPOSettings,
    seconds: float,
    episodes: int,
    seed: int,
) -> dict[str, Any]:
    """Each trains the same new controller for `seconds`, on the agent's frozen world model and on
    all threads. They take turns, and are then scored on so many test `episodes`, if any."""
    settings = replace(settings, crowding_penalty=0.0)  # which the peer's adapter cannot charge
    torch.manual_seed(seed)
    agents = {OURS: copy.deepcopy(agent)}
    agents[OURS].controller = Controller(agent.controller.inputs, settings.width)
    learners: dict[str, Any] = {OURS: new_ppo(agents[OURS], scene, settings, seed)}
    if find_spec("stable_baselines3") is None:
        console.print("No comparison: install passerby's `sb3` extra")
    else:
        from passerby.studies.bench.sb3_peer import Sb3Controller

        agents[THEIRS] = copy.deepcopy(agents[OURS])
        learners[THEIRS] = Sb3Controller(agents[THEIRS], scene, settings, seed)

    for learner in learners.values():  # untimed, for what either sets up on first use
        learner.advance(0, 0.0)
    spent, rates = dict.fromkeys(learners, 0.0), defaultdict[str, list[float]](list)
    with progress_bar("training") as show:
        while spent[name := min(spent, key=spent.__getitem__)] < seconds:
            start = time.perf_counter()
            steps = learners[name].advance(len(rates[name]), spent[name] / seconds).steps
            spent[name] += (elapsed := time.perf_counter() - start)
            rates[name].append(steps / elapsed)
            show(min(spent.values()) / seconds, "")

    result: dict[str, Any] = {"seconds_each": seconds, "seed": seed}
    for name, own in agents.items():
        steps = len(rates[name]) * settings.envs * settings.horizon
        result[name] = {"steps": steps, "steps_per_second": steps / spent[name]}
        if episodes:
            summary = _score(own, scene, episodes)
            result[name] |= {"episodes": episodes, "success": summary["success"]}
    if THEIRS in result:
        result["times_sb3"] = result[OURS]["steps_per_second"] / result[THEIRS]["steps_per_second"]
    return result


def _score(agent: WorldModelAgent, scene: Scene, episodes: int) -> dict[str, Any]:
    return evaluate(lambda _: LearnedPolicy(agent), Trial(scene), episodes).summary
