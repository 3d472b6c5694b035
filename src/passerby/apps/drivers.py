"""From the name of a policy of task `driving` to something that acts, and where it does."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from passerby.apps.policies import BASELINES, find_run
from passerby.apps.scene_copies import traffic_for
from passerby.core.car import Car
from passerby.core.errors import InputError
from passerby.core.imitation_settings import Cone
from passerby.robot.policy_file import PolicyFile, is_policy_file
from passerby.rollout.driving import DrivingTrial
from passerby.rollout.evaluate import PolicyMaker
from passerby.rollout.exported import ExportedPolicy
from passerby.tasks.traffic import Logs, Traffic, find_traffic


def open_driver(
    name: str, scene: str | None, asked: dict[str, Any], split: str
) -> tuple[PolicyMaker, DrivingTrial]:
    """`asked` are the fields of `Cone` that the user gave."""
    if name in BASELINES:
        return BASELINES[name], DrivingTrial(_whole(scene, split), Cone(**asked), split=split)
    if is_policy_file(name):
        card = (file := PolicyFile(Path(name))).card
        assert isinstance(card.robot, Car)
        if (scene := scene or card.scene) is None:
            raise InputError(f"{name} was trained in files that it does not hold; give --scene")
        cone = _own_cone(name, card.robot.cone, asked)
        return lambda _: ExportedPolicy(file), DrivingTrial(_whole(scene, split), cone, split=split)

    # Imported here, so that baselines start without waiting for torch.
    from passerby.apps.runs import read_config, trained_agent
    from passerby.rollout.learned import policy_of

    config = read_config(run := find_run(name))
    agent, traffic = trained_agent(run, config), traffic_for(run, config, scene, split)
    cone = _own_cone(name, config.cone, asked)
    return lambda _: policy_of(agent), DrivingTrial(traffic, cone, split=split)


def _whole(scene: str | None, split: str) -> Traffic:
    """A test plays every file. Training episodes leave out the held-out ones."""
    traffic = find_traffic(scene)
    return replace(traffic, holds_out=split == "train") if isinstance(traffic, Logs) else traffic


def _own_cone(name: str, own: Cone, asked: dict[str, Any]) -> Cone:
    for option, value in asked.items():
        if value != getattr(own, option):
            raise InputError(
                f"{name} was trained with --cone.{option} {getattr(own, option)} and keeps it; "
                "leave that out"
            )
    return own
