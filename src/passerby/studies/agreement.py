"""Whether the GPU simulates what the CPU does."""

from typing import Any

import numpy as np

from passerby.scenes.scene import Levels, Scene
from passerby.sim.launch import DEVICES
from passerby.sim.sensors.camera import Resolution
from passerby.tasks.camera import CameraTask
from passerby.tasks.geometry import surveyor_of

# Rounding differs between the two, which can flip a pixel on an edge or a texel's border.
_TOLERANCES = {"image": 8, "depth": 1e-3, "labels": 0, "scan": 1e-3, "goal": 1e-4, "velocity": 1e-5}
_LEAST_SHARE = 0.99


def compare_devices(
    scene: Scene, level: Levels, envs: int, steps: int, resolution: Resolution = None
) -> dict[str, Any]:
    """For each observation, the survey, the reward and people's positions: the share of values that
    agree, over a reset and some random steps. Crowds are chaotic, so keep the steps few."""
    sensors: dict[str, Any] = {
        "resolution": resolution,
        "depth": True,
        "labels": True,
        "laser": True,
    }
    tasks = [
        CameraTask(scene, envs, level=level, curriculum=False, device=d, **sensors) for d in DEVICES
    ]
    random, seen = np.random.default_rng(0), []
    for task in tasks:
        task.reset()
    for _ in range(steps):
        actions = random.integers(3, size=envs)
        rewards = [task.step(actions).reward for task in tasks]
        seen.append(_close(tasks, rewards))
    shares = {name: float(np.mean([each[name] for each in seen])) for name in seen[0]}
    return shares | {"agrees": min(shares.values()) >= _LEAST_SHARE}


def _close(tasks: list[CameraTask], rewards: list[np.ndarray]) -> dict[str, float]:
    cpu, gpu = (task.host_observation for task in tasks)
    gaps = {
        name: abs(cpu[name].astype(float) - gpu[name]) <= most for name, most in _TOLERANCES.items()
    }
    surveys = (task.simulator.device.get(surveyor_of(task).measure()) for task in tasks)
    found, also = (np.concatenate([part.ravel() for part in each]) for each in surveys)
    people, others = (task.simulator.world.people["position"] for task in tasks)
    present = np.arange(people.shape[1]) < tasks[0].simulator.episodes["person_count"][:, None]
    gaps |= {
        "people": abs(people - others)[present] <= 1e-4,
        "survey": abs(found - also) <= 1e-3,
        "reward": abs(rewards[0] - rewards[1]) <= 1e-5,
    }
    return {name: float(close.mean()) for name, close in gaps.items()}
