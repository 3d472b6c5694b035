"""Options that several commands share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from tyro.conf import Positional

if TYPE_CHECKING:
    from passerby.rollout.evaluate import PolicyMaker, Trial


@dataclass(frozen=True, kw_only=True)
class Command:
    json: bool = False
    """Print the result as one JSON object."""


@dataclass(frozen=True, kw_only=True)
class PolicyCommand(Command):
    policy: Positional[str]
    """A run folder, or a baseline: straight, planner or explorer."""
    task: Literal["camera"] = "camera"
    """What the robot senses and must do."""
    scene: str | None = None
    """`simple` or a ROS map's YAML file. Default: the policy's own, or `simple`."""
    robot: str | None = None
    """classic or pepper, for a baseline. A trained policy keeps its own."""
    level: int | None = None
    """Difficulty. Default: the scene's test level."""
    people: int | None = None
    """Number of people, in place of the level's."""
    seed: int = 0
    """Which series of episodes."""


@dataclass(frozen=True, kw_only=True)
class TrialCommand(PolicyCommand):
    blind: bool = False
    """Blank the camera."""
    split: Literal["test", "validation"] = "test"
    """Tune on validation episodes, and keep the test ones for the end."""

    def open(self) -> tuple[PolicyMaker, Trial]:
        from passerby.apps.policies import open_policy
        from passerby.rollout.evaluate import Trial

        make_policy, scene = open_policy(self.policy, self.scene, self.robot, self.blind)
        return make_policy, Trial(scene, self.level, self.people, self.seed, self.split)
