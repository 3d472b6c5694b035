"""Options that several commands share."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

from tyro.conf import Positional, Suppress

from passerby.core.errors import InputError
from passerby.core.imitation_settings import Cone
from passerby.core.settings import SceneOptions, TaskName

if TYPE_CHECKING:
    from passerby.rollout.evaluate import PolicyMaker, Trial
    from passerby.rollout.trials import AnyTrial

_FOR_ROBOTS = {"robot", "realism", "up", "scale", "fps", "people", "invisible", "visible", "route"}
_FOR_ROBOTS |= {"odometry", "stack", "sight", "depth", "labels", "laser"}
_INFORMED = "planner", "explorer", "orca", "expert"


@dataclass(frozen=True, kw_only=True)
class Command:
    json: bool = False
    """Print the result as one JSON object."""
    typed: Suppress[frozenset[str]] = frozenset()
    """The options on the command line, such as `ppo.learning_rate`."""

    def given(self, group: str) -> dict[str, Any]:
        """What is not typed follows the run or the method, not the default that help shows."""
        values = asdict(getattr(self, group))
        return {name: value for name, value in values.items() if f"{group}.{name}" in self.typed}


@dataclass(frozen=True, kw_only=True)
class SceneCommand(SceneOptions, Command):
    robot: str | None = None
    """A robot file, or classic, pepper, turtlebot3, turtlebot4, jetbot or covy. Default: the
    scene's. A trained policy keeps its own."""

    def scene_options(self) -> SceneOptions:
        return SceneOptions(realism=self.realism, up=self.up, scale=self.scale, fps=self.fps)


@dataclass(frozen=True, kw_only=True)
class PolicyCommand(SceneCommand):
    policy: Positional[str]
    """A run folder, an .onnx file, pretrained:NAME (camera, camera-simple, lidar, crowd, driving or
    route), or a baseline: straight, planner, explorer, orca, expert or coast."""
    task: TaskName | None = None
    """What the robot senses and must do. Default: the policy's own, which for orca is crowd, for
    expert and coast driving, and for the other baselines camera."""
    scene: str | None = None
    """A built-in name, a map, floor-plan image, mesh or file of recorded pedestrians, or several
    separated by commas; in task driving town, a traffic log or a folder of those. Default: the
    policy's own, or the task's."""
    level: int | None = None
    """Difficulty. Default: the scene's test level; in task route the hardest of 0 to 3."""
    people: int | None = None
    """Number of people, in place of the level's."""
    invisible: bool = False
    """People take no notice of the robot. Default: as the policy was trained, or else visible."""
    visible: bool = False
    """People make way for the robot, even if the policy was trained unseen."""
    route: float | None = None
    """In a building: metres of the shortest path to each goal, in place of the level's distance."""
    odometry: str | None = None
    """Tell the policy its goal by wheel odometry: exact, drifting or faulty, or amounts such as
    `drifting,slips=0.02` of noise, drift, slips and slip-size. Default: by its true pose."""
    stack: Literal["plain", "laser", "hybrid", "laser-hybrid", "covy"] = "plain"
    """What the robot makes of its readings. laser: odometry by scan matching. hybrid: AMCL and a
    route on the map. laser-hybrid: both. covy: both, with AMCL heeded only every 20 steps."""
    sight: Literal["truth", "laser", "camera"] = "truth"
    """In task crowd, how a trained policy learns of people: by tracking their legs in the scan, or
    by tracking simulated detections in the camera's view."""
    seed: int = 0
    """Which series of episodes."""
    cone: Cone = field(default_factory=Cone)

    def opened(self, split: str) -> tuple[PolicyMaker, AnyTrial]:
        from passerby.apps.drivers import open_driver
        from passerby.apps.policies import task_for

        if (task := task_for(self.policy, self.task)) == "route":
            return self._opened_route(split)
        if task != "driving":
            if self.given("cone"):
                raise InputError("the --cone options are for task driving; leave them out")
            return self._opened_robot(split)
        if unused := sorted(self.typed & _FOR_ROBOTS):
            raise InputError(f"task driving takes no --{unused[0]}; leave it out")
        if self.level not in (None, 0):
            raise InputError("task driving has only level 0; leave out --level")
        make, trial = open_driver(self.policy, self.scene, self.given("cone"), split)
        return make, replace(trial, seed=self.seed)

    def _opened_route(self, split: str) -> tuple[PolicyMaker, AnyTrial]:
        from passerby.apps.route_policies import open_follower
        from passerby.rollout.route import RouteTrial
        from passerby.tasks.traffic import require_town

        if unused := sorted(self.typed & _FOR_ROBOTS) + [f"cone.{n}" for n in self.given("cone")]:
            raise InputError(f"task route takes no --{unused[0]}; leave it out")
        require_town(self.scene)
        level = RouteTrial.level if self.level is None else self.level
        return open_follower(self.policy), RouteTrial(level, self.seed, split)

    def _opened_robot(self, split: str) -> tuple[PolicyMaker, Trial]:
        if self.visible and self.invisible:
            raise InputError("give either --visible or --invisible, not both")
        from passerby.apps.policies import BASELINES, open_policy

        if self.sight != "truth" and self.policy in BASELINES:
            raise InputError(
                f"{self.policy} does not steer by an observation of people; leave out --sight"
            )

        make, own = open_policy(
            self.policy, self.scene, self.robot, self.scene_options(), split, self.task
        )
        invisible = (own.invisible or self.invisible) and not self.visible
        people = own.people if (self.people, self.level) == (None, None) else self.people
        own = replace(
            own, route=self.route, odometry=self.odometry, stack=self.stack, sight=self.sight
        )
        return make, replace(
            own, level=self.level, people=people, seed=self.seed, invisible=invisible
        )


@dataclass(frozen=True, kw_only=True)
class TrialCommand(PolicyCommand):
    blind: bool = False
    """Blank the camera, the cone or the rays, or in task crowd tell the policy of no people and
    no walls."""
    split: Literal["test", "validation"] = "test"
    """Tune on validation episodes, and keep the test ones for the end."""
    device: Literal["cpu", "cuda"] = "cpu"
    """Where the simulator and the policy run."""

    def open(self) -> tuple[PolicyMaker, AnyTrial]:
        from passerby.core.progress import console
        from passerby.rollout.evaluate import Trial
        from passerby.rollout.policy import Blindfolded

        if self.blind and self.policy in _INFORMED:
            console.print(f"{self.policy} sees the true state, so --blind changes nothing.")
        make, trial = self.opened(self.split)
        make_policy = (lambda task: Blindfolded(make(task))) if self.blind else make
        if isinstance(trial, Trial):
            return make_policy, replace(trial, device=self.device)
        if self.device != "cpu":
            raise InputError(f"task {trial.task_name} is played on the CPU; leave out --device")
        return make_policy, trial
