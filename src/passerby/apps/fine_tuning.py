"""`train --from`: a new run that begins with a trained policy's weights."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from torch import nn

from passerby.apps.policies import find_run
from passerby.apps.runs import read_config, trained_agent
from passerby.core.errors import InputError
from passerby.core.recipes import Overrides
from passerby.core.robot import Robot
from passerby.core.settings import CROWD_METHODS, LIDAR_METHODS, RunConfig
from passerby.models.catalog import build_agent
from passerby.store.run import PRETRAINED

_METHODS = "wm-ppo", "ppo", *LIDAR_METHODS, *CROWD_METHODS
_FORMS = {  # the settings that shape a network
    "world_model": (
        *("architecture", "targets", "convolutions", "channels", "decoder_channels", "latent"),
        *("groups", "classes", "width", "hidden", "layers", "heads", "context"),
    ),
    "ppo": ("input", "width"),
    "off_policy": ("width", "actor_layers", "critic_layers", "split_critic"),
    "sarl": ("network", "nearest", "beep_angle"),
}
_REWARDS = "discount", "progress_bonus", "collision_penalty", "crowding_penalty"
_GENTLE_RATES = {"ppo": 6e-4, "world_model": 1.5e-3}


def starting_config(policy: Path, method: str | None) -> RunConfig:
    if not (str(policy).startswith(PRETRAINED) or policy.is_dir()):
        raise InputError(f"--from {policy} is no run folder; give one, or pretrained:NAME")
    config = read_config(find_run(policy))
    if config.method == "world-model":
        raise InputError(f"--from {policy} is a world model with no policy; give it as --model")
    if config.method not in _METHODS or config.task == "route":
        raise InputError(
            f"--from {policy} is a run of {config.method} in task {config.task}; give a run of "
            f"{', '.join(_METHODS)} in task camera, lidar or crowd"
        )
    if method not in (None, config.method):
        raise InputError(f"--from {policy} was trained by {config.method}; leave out {method}")
    return config


def inherited(start: RunConfig, given: Overrides) -> Overrides:
    """What was given, over the form of the policy's networks and the rewards that it knows."""
    kept: dict[str, Any] = {
        group: {name: getattr(getattr(start, group), name) for name in names}
        for group, names in _FORMS.items()
    }
    for group, form in kept.items():
        for name, value in given.get(group, {}).items():
            if form.get(name, value) != value:
                option = f"--{group}.{name}".replace("_", "-")
                raise InputError(f"the policy of --from has {option} {form[name]}; leave that out")
    kept["ppo"] |= {name: getattr(start.ppo, name) for name in _REWARDS}
    if start.world_model.architecture == "gru":
        for group, rate in _GENTLE_RATES.items():
            kept[group]["learning_rate"] = rate
    return {group: own | dict(given.get(group, {})) for group, own in kept.items()}


def require_fit(policy: Path, robot: Robot, given: Overrides) -> None:
    """Refuse a robot or settings that the policy's networks do not suit."""
    start = read_config(find_run(policy))
    inherited(start, given)
    if start.task == "lidar" and robot.laser is None:
        raise InputError(f"robot {robot.name} has no laser; give it one in a robot file")
    config = replace(start, robot=robot, start=str(policy))
    take_weights(build_agent(config), config)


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
