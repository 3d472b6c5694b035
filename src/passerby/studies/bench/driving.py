"""The speed of task `driving`."""

from statistics import median
from typing import Any

import numpy as np

from passerby.core.car import NO_ACTION
from passerby.studies.bench.timing import Work, take_turns, threads
from passerby.tasks.driving_gym import DrivingVectorEnv

_FORMS: dict[str, dict[str, Any]] = {
    **{f"{size} px": {"resolution": size} for size in (64, 128, 256)},
    "vector": {"form": "vector"},
}


def driving_speed(scene: str | None, envs: int, seconds: float) -> dict[str, Any]:
    """Steps per second on one thread, through Gymnasium's vector API, with resets."""
    contestants = {name: _stepper(envs, scene=scene, **form) for name, form in _FORMS.items()}
    rates = take_turns("driving", contestants, seconds, rounds=3)
    return {"scene": scene or "town"} | {name: median(each) for name, each in rates.items()}


def _stepper(envs: int, **options: Any) -> Work:
    batch = DrivingVectorEnv(envs, runs_on=True, **options)
    actions = np.full(envs, NO_ACTION)

    def whole_episodes() -> int:
        steps = 0
        with threads(1):
            batch.reset()
            while not np.any(batch.step(actions)[2:4]):
                steps += envs
        return steps + envs

    whole_episodes()
    return whole_episodes
