"""`train --from`: a new run that begins with a trained policy's weights."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from torch import nn

from passerby.apps.policies import find_run
from passerby.apps.runs import read_config, trained_agent
from passerby.core.errors import InputError
from passerby.core.recipes import Overrides
from passerby.core.settings import CROWD_METHODS, LIDAR_METHODS, RunConfig
from passerby.models.catalog import build_agent

_METHODS = "wm-ppo", "ppo", *LIDAR_METHODS, *CROWD_METHODS
_FORMS = {  # the settings that shape a network, beside all of the world model's
    "ppo": ("input", "width"),
    "off_policy": ("width", "actor_layers", "critic_layers", "split_critic"),
    "sarl": ("network", "nearest", "beep_angle"),
}


def starting_config(policy: Path, method: str) -> RunConfig:
    config = read_config(find_run(policy))
    if config.method not in _METHODS or config.task == "route":
        raise InputError(
            f"--from {policy} is a run of {config.method} in task {config.task}; give one of "
            f"{', '.join(_METHODS)} in task camera, lidar or crowd"
        )
    if config.method != method:
        raise InputError(f"--from {policy} was trained by {config.method}, not {method}; say so")
    return config


def inherited(start: RunConfig, given: Overrides) -> Overrides:
    """What was given, and the form of the policy's networks. How they learn is not inherited."""
    forms: dict[str, Any] = {
        group: {name: getattr(getattr(start, group), name) for name in names}
        for group, names in _FORMS.items()
    }
    forms["world_model"] = asdict(start.world_model)
    del forms["world_model"]["learning_rate"]
    for group, form in forms.items():
        for name, value in given.get(group, {}).items():
            if form.get(name, value) != value:
                option = f"--{group}.{name}".replace("_", "-")
                raise InputError(f"the policy of --from has {option} {form[name]}; leave that out")
    return {group: form | dict(given.get(group, {})) for group, form in forms.items()}


def take_weights(agent: nn.Module, config: RunConfig) -> None:
    run = find_run(str(config.start))
    trained = trained_agent(run, own := read_config(run))
    try:
        agent.load_state_dict(trained.state_dict())
    except RuntimeError as error:
        raise InputError(
            f"the sensors of robot {config.robot.name} differ in size from those of "
            f"{own.robot.name}, which --from learned with; leave out --robot or --from"
        ) from error


def require_fit(config: RunConfig) -> None:
    take_weights(build_agent(config), config)
