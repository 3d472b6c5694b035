"""The settings that a method and a size come to, under those that a user gave."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from passerby.core.crowd_settings import SARLSettings
from passerby.core.errors import InputError
from passerby.core.imitation_settings import Cone, ImitationSettings
from passerby.core.off_policy_settings import OffPolicySettings
from passerby.core.perception_settings import PerceptionSettings
from passerby.core.rddrl_settings import RDDRLSettings
from passerby.core.route import CODE_SIZE
from passerby.core.settings import (
    CROWD_METHODS,
    IMITATION_METHODS,
    LIDAR_METHODS,
    PERCEPTION_METHODS,
    DreamerSettings,
    PPOSettings,
    WorldModelSettings,
    task_of,
)

Overrides = Mapping[str, Mapping[str, Any]]
"""Settings by name, within each of `settings.GROUPS`."""

_MOST_SHOWN = 400_000  # frames of demonstrations
_SMALL: dict[str, dict[str, Any]] = {
    "transformer": {},
    "rssm": {"width": 192, "groups": 24, "classes": 8},
    "tssm": {"groups": 48, "classes": 4},
    "gru": {"convolutions": "columns", "latent": 128, "width": 256, "hidden": 256}
    | {"learning_rate": 3e-3},
}
_WITH_GRU = {"horizon": 32, "minibatch": 1024, "epochs": 1, "learning_rate": 2e-3}
_WITH_GRU |= {"discount": 0.995, "collision_penalty": 100.0}
_WITH_GRU |= {"crowding_penalty": 2.0}
_BY_METHOD: dict[str, dict[str, Any]] = {
    # Its pictures are the point, where a controller's model spends little on them.
    "world-model": {"decoder_channels": 48, "decoded": 64, "person_weight": 4.0},
    "probe": {"frames": 40_000},
    "dreamer": {"groups": 16, "code_weight": 0.1, "learning_rate": 5e-3},
    "rddrl": {"groups": 24, "code_weight": 0.1, "learning_rate": 5e-3, "width": 128},
    **{
        method: {"groups": 16, "code_weight": 0.1, "learning_rate": 5e-3, "frames": _MOST_SHOWN}
        for method in IMITATION_METHODS
    },
}
_PAPER = {"convolutions": "paper", "layers": 8, "heads": 8, "context": 32}
_PAPER_STATE = {"latent": 1024, "groups": 32, "classes": 32, "hidden": 1000}
_PAPER_FORMS: dict[str, dict[str, Any]] = {
    "transformer": {},
    "large transformer": {"latent": 1024, "width": 1024, "hidden": 1024},
    "rssm": _PAPER_STATE | {"width": 2048},
    "tssm": _PAPER_STATE | {"width": 1024},
}
_PAPER_TRAINING = {"recipe": "paper", "targets": "images", "windows": 128, "learning_rate": 6e-4}
_PERCEPTION: dict[str, dict[str, Any]] = {
    "place": {"batch": 96, "frames": 48_000},
    "segmenter": {"batch": 16, "frames": 16_000},
    "odometry": {"batch": 64, "frames": 90_000},
}
_COVY: dict[str, dict[str, Any]] = {
    "sac": {"width": 510, "critic_layers": 3},
    "ddpg": {"width": 512, "actor_layers": 3, "critic_layers": 3, "split_critic": True},
}
_OFF_POLICY: dict[str, dict[str, Any]] = {
    "lidar": {},
    "camera": {"replay": 150_000, "updates": 2, "collision_penalty": 25.0, "envs": 64},
    "route": {"replay": 300_000, "updates": 4, "collision_penalty": 75.0}
    | {"discount": 0.96, "learning_rate": 1e-3},
}


def resolve(
    method: str,
    size: str,
    given: Overrides,
    trained: WorldModelSettings | None = None,
    task: str | None = None,
) -> dict[str, Any]:
    """The groups of a `RunConfig`. `trained` are those of a world model to be reused."""
    if method in PERCEPTION_METHODS:
        own: dict[str, Any] = _PERCEPTION[method] | {
            "network": "small" if size == "small" else "paper"
        }
        return {"perception": PerceptionSettings(**own | dict(given.get("perception", {})))}
    if method in IMITATION_METHODS:
        published = {} if size == "small" else {"entropy": 0.05, "own_share": 0.0, "width": 400}
        return {
            "world_model": trained or _world_model(method, size, given.get("world_model", {})),
            "imitation": ImitationSettings(**published | dict(given.get("imitation", {}))),  # type: ignore[arg-type]
            "cone": Cone(**given.get("cone", {})),
        }
    if method in CROWD_METHODS:
        sized: dict[str, Any] = {} if size == "small" else {"network": "paper", "nearest": 20}
        return {"sarl": SARLSettings(**sized | dict(given.get("sarl", {})))}
    if method in (*LIDAR_METHODS, "rddrl"):
        return _off_policy(method, size, given, trained, task_of(method, task))
    asked = dict(given.get("world_model", {}))
    if (method, size) == ("wm-ppo", "small") and _suits_gru(given):
        asked.setdefault("architecture", "gru")
    model = trained or _world_model(method, size, asked)
    if trained and method == "probe":
        model = replace(trained, **_BY_METHOD["probe"])
    ppo: dict[str, Any] = {} if size == "small" else {"width": 1024, "input": "z"}
    if model.architecture == "gru":
        ppo = dict(_WITH_GRU)
    if model.targets == "images":
        ppo.setdefault("input", "memory")
    dreamer = {} if size == "small" else {"width": 400}
    return {
        "world_model": model,
        "ppo": PPOSettings(**ppo | dict(given.get("ppo", {}))),
        "dreamer": DreamerSettings(**dreamer | dict(given.get("dreamer", {}))),  # type: ignore[arg-type]
    }


def _suits_gru(given: Overrides) -> bool:
    """Whether nothing is asked that only a model which learns beforehand can do."""
    model = {"targets": "geometry", **given.get("world_model", {})}
    steers_by = given.get("ppo", {}).get("input", "geometry")
    is_offline = model.keys() & {"frames", "layers", "heads", "context", "windows", "recipe"}
    return model["targets"] == steers_by == "geometry" and not is_offline


def _off_policy(
    method: str, size: str, given: Overrides, trained: WorldModelSettings | None, task: str
) -> dict[str, Any]:
    sized = {} if size == "small" else _COVY.get(method, _COVY["sac"]) | {"learning_rate": 5e-4}
    own: dict[str, Any] = _OFF_POLICY[task] | sized | dict(given.get("off_policy", {}))
    groups: dict[str, Any] = {"off_policy": OffPolicySettings(**own)}
    if task == "route":
        groups["perception"] = PerceptionSettings("small" if size == "small" else "paper")
    if method == "rddrl":
        fixed = {"latent": CODE_SIZE} if task == "route" else {}
        model = trained or _world_model(method, size, {**given.get("world_model", {}), **fixed})
        groups |= {"world_model": model, "rddrl": RDDRLSettings(**given.get("rddrl", {}))}
    return groups


def _world_model(method: str, size: str, given: Mapping[str, Any]) -> WorldModelSettings:
    has_own_recipe = method in ("dreamer", "rddrl", *IMITATION_METHODS)
    architecture = given.get("architecture", "rssm" if has_own_recipe else "transformer")
    if size == "small":
        values = _SMALL[architecture] | _BY_METHOD.get(method, {})
    elif architecture == "gru":
        raise InputError("the gru has no published size; leave out --size")
    elif size == "paper-large" and architecture != "transformer":
        raise InputError(f"--size paper-large is a transformer; for the {architecture} use paper")
    else:
        form = _PAPER_FORMS[architecture if size == "paper" else "large transformer"]
        values = _PAPER | form | ({"learning_rate": 6e-4} if has_own_recipe else _PAPER_TRAINING)
        values |= {"width": 1024, "frames": _MOST_SHOWN} if method in IMITATION_METHODS else {}
    if given.get("targets") == "images" or given.get("recipe") == "paper":
        values |= {"targets": "images", "person_weight": 0.0, "decoded": 64}
    return WorldModelSettings(**values | {"architecture": architecture} | dict(given))
