"""The phases in which a run of task `route` trains its three senses, before its policy."""

import math
from dataclasses import replace

from passerby.core import recipes
from passerby.core.settings import Budget, RunConfig
from passerby.methods.footage import perception_phases
from passerby.methods.loop import Phase
from passerby.perception.fusion import Senses

_SHARES = {"place": 0.09, "segmenter": 0.16, "odometry": 0.13}  # of the budget


def sense_configs(config: RunConfig) -> dict[str, RunConfig]:
    """Those of the three runs that would do the same; none if the senses are taken as trained."""
    configs, (minutes, steps) = {}, (config.budget.minutes, config.budget.steps)
    for name, share in _SHARES.items() if config.model is None else ():
        budget = Budget(minutes and minutes * share, steps and max(int(steps * share), 1))
        groups = recipes.resolve(name, config.perception.network, {})
        configs[name] = replace(config, method=name, budget=budget, **groups)
    return configs


def sense_phases(senses: Senses, config: RunConfig) -> list[Phase]:
    phases, begins = [], 0.0
    for name, own in sense_configs(config).items():
        left = own.budget.steps or math.inf
        for phase in perception_phases(getattr(senses, name), own):
            ends_at, quota = begins + _SHARES[name] * phase.ends_at, phase.quota or left
            phases.append(replace(phase, ends_at=ends_at, quota=quota))
            left = left - quota if own.budget.steps else left
        begins += _SHARES[name]
    return phases
