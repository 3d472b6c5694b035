"""Scoring a policy on a fixed series of episodes."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from passerby.core.crowd_settings import HALF_CIRCLE
from passerby.core.errors import require_whole
from passerby.core.progress import progress_bar
from passerby.core.settings import RunConfig
from passerby.rollout.navigated import Navigated, require_fit
from passerby.rollout.play import Played, play
from passerby.rollout.policy import Policy
from passerby.rollout.social import conduct, lost_time, lost_without_robot
from passerby.rollout.tracked import Tracked
from passerby.scenes.rules import ROOM
from passerby.scenes.scene import Scene
from passerby.sim.step import ORDER
from passerby.tasks.catalog import TASKS
from passerby.tasks.judge import COLLIDED, Outcome
from passerby.tasks.task import Task

USUAL_EPISODES, MAX_EPISODES = 500, 1_000_000
EXAMPLES = 6

PolicyMaker = Callable[[Any], Policy]
"""Baselines that see the true state need the task; other policies ignore it."""


@dataclass(frozen=True)
class Trial:
    """Which episodes to play."""

    scene: Scene
    level: int | None = None
    """By default the scene's test level."""
    people: int | None = None
    seed: int = 0
    split: str = "test"
    device: str = "cpu"
    task_name: str = "camera"
    invisible: bool = False
    beep_angle: float | None = None
    """Degrees; None where the robot has no beep."""
    costs: dict[str, Any] = field(default_factory=dict)
    """Task `crowd`'s beta and eta."""
    odometry: str | None = None
    route: float | None = None
    stack: str = "plain"
    """What tells the policy its goal; see `rollout.navigated`."""
    sight: str = "truth"
    """What tells a crowd policy of people; see `rollout.tracked`."""

    @classmethod
    def of_run(cls, config: RunConfig, scene: Scene, **changes: Any) -> "Trial":
        """On the terms that the run was trained on."""
        beep_angle = config.sarl.beep_angle if config.method == "l2b" else None
        terms: dict[str, Any] = {"invisible": config.invisible, "beep_angle": beep_angle}
        if config.task == "crowd":
            terms["costs"] = {"beta": config.sarl.beta, "eta": config.sarl.eta}
        return replace(cls(scene, people=config.people, task_name=config.task, **terms), **changes)

    def task(self, count: int, **options: Any) -> Task:
        """`options` are the task's own keywords, and may replace the level."""
        options.setdefault("level", "test" if self.level is None else self.level)
        options.setdefault("curriculum", False)
        if self.stack != "plain":
            require_fit(self.stack, self.scene)
        if senses := (self.stack, self.sight) != ("plain", "truth"):
            options["laser"] = True
        return TASKS[self.task_name](
            self.scene,
            count,
            odometry=self.odometry or ("exact" if senses else None),
            route=self.route,
            people=self.people,
            invisible=self.invisible,
            beep=self.beep_angle is not None,
            beep_angle=HALF_CIRCLE if self.beep_angle is None else self.beep_angle,
            split=self.split,
            seed=self.seed,
            device=self.device,
            **self.costs | options,
        )

    def stacked(self, policy: Policy, task: Task) -> Policy:
        policy = policy if self.sight == "truth" else Tracked(policy, task, self.sight)
        return policy if self.stack == "plain" else Navigated(policy, task, self.stack)


@dataclass(frozen=True)
class Evaluation:
    summary: dict[str, Any]
    outcomes: list[Outcome]
    """By episode number."""
    examples: list[Played]
    """The first few episodes, with their `tracks`."""


def evaluate(
    make_policy: PolicyMaker,
    trial: Trial,
    episodes: int,
    envs: int = 100,
    title: str | None = "eval",
    social: bool = True,
) -> Evaluation:
    require_whole("--episodes", episodes, 1, MAX_EPISODES)
    task = trial.task(min(envs, episodes))
    outcomes, examples, seconds, metres, bumps = [Outcome.RUNNING] * episodes, [], [], [], 0
    policy = trial.stacked(make_policy(task), task)
    behaviour = _Behaviour(task, episodes)
    with progress_bar(title) as show:
        for done, played in enumerate(play(task, policy, episodes, tracks), 1):
            outcomes[played.number] = played.outcome
            bumps += played.bumps
            if social:
                behaviour.add(played)
            if played.outcome == Outcome.SUCCESS:
                seconds.append(len(played.episode["action"]) * task.time_step)
                metres.append(abs(np.diff(played.episode["robot"])).sum())
            if played.number < EXAMPLES:
                examples.append(played)
            show(done / episodes, f"{len(seconds)} of {done} reached the goal")

    ends, levels = np.array(outcomes), task.level_ranges
    marks = {"success": ends == Outcome.SUCCESS, "collision": COLLIDED[ends]}
    for outcome in Outcome.TIMEOUT, Outcome.HIT_PERSON, Outcome.HIT_OBSTACLE:
        marks[outcome.name.lower()] = ends == outcome
    summary: dict[str, Any] = {
        "task": task.name,
        "scene": trial.scene.name,
        "robot": trial.scene.robot.name,
        "level": _one_or_range(levels),
        "people": _one_or_range(
            np.take_along_axis(task.simulator.stage.levels["people"], levels, 1)
        ),
        "invisible": trial.invisible,
        "odometry": trial.odometry or "exact",
        "stack": trial.stack,
        "sight": trial.sight,
        "route": trial.route,
        "realism": task.scene.realism(),
        "split": trial.split,
        "seed": trial.seed,
        "episodes": episodes,
        **rates(marks),
        "time": math.fsum(seconds) / len(seconds) if seconds else None,
        "speed": math.fsum(metres) / math.fsum(seconds) if seconds else None,
        "bumps": bumps / episodes,
        **(behaviour.means() if social else {}),
    }
    if len(members := task.scene.members) > 1:
        turns = defaultdict[str, list[Outcome]](list)
        for turn, member in enumerate(members):
            turns[task.scene.places[member.start].name] += outcomes[turn :: len(members)]
        summary["success_by_scene"] = {
            name: own.count(Outcome.SUCCESS) / len(own) for name, own in turns.items() if own
        }
    return Evaluation(summary, outcomes, sorted(examples, key=lambda played: played.number))


class _Behaviour:
    """The social metrics of a series of episodes."""

    def __init__(self, task: Task, episodes: int) -> None:
        self._task, self._orders = task, np.zeros(episodes, ORDER)
        self._steps, self._lost = np.zeros(episodes, int), np.zeros(episodes)
        self._figures: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(episodes))

    def add(self, played: Played) -> None:
        number, task = played.number, self._task
        self._orders[number], self._steps[number] = played.order[0], len(played.episode["action"])
        self._lost[number] = played.episode["lost"][-1]
        for name, value in conduct(played, task.robot.radius, task.time_step).items():
            self._figures[name][number] = value

    def means(self) -> dict[str, float | None]:
        delays = self._lost - lost_without_robot(self._task, self._orders, self._steps)
        return {
            name: None if np.isnan(values).all() else float(np.nanmean(values))
            for name, values in (self._figures | {"crowd_delay": delays}).items()
        }


def _one_or_range(values: np.ndarray) -> int | list[int]:
    low, high = int(values.min()), int(values.max())
    return low if low == high else [low, high]


def tracks(task: Task) -> dict[str, np.ndarray]:
    """Where everyone is, as complex points in the scene's frame. Absent people are NaN."""
    world = task.simulator.world
    present = np.arange(world.people.shape[1]) < world.episodes["person_count"][:, None]
    extras = {}
    if (task.scene.stage.places["layout"] == ROOM).any():
        glides = task.scene.stage.places["layout"][world.episodes["place"]] == ROOM
        moving = np.arange(world.props.shape[1]) < (glides * world.episodes["prop_count"])[:, None]
        extras["cylinders"] = np.where(moving, world.props["position"], np.nan)
    if task.simulator.body.reckons:
        extras["reckoned"] = world.robots["reckoned_position"]
    return extras | {
        "robot": world.robots["position"],
        "yaw": world.robots["yaw"],
        "people": np.where(present, world.people["position"], np.nan),
        "people_velocity": world.people["velocity"],
        "who": np.where(present, world.people["who"], -1),
        "lost": lost_time(task.simulator),
        "remaining": world.episodes["remaining"],
        "target": world.episodes["goal"],
        "waypoint": world.episodes["waypoint"],
    }


def wilson_interval(count: int, total: int, z: float = 1.959964) -> tuple[float, float]:
    """The 95% confidence interval of a rate. It stays honest near 0 and 1."""
    centre = (count + z**2 / 2) / (total + z**2)
    margin = z * math.sqrt(count * (total - count) / total + z**2 / 4) / (total + z**2)
    return (centre - margin if count else 0.0), (centre + margin if count < total else 1.0)


def rates(marks: dict[str, np.ndarray]) -> dict[str, Any]:
    """The share of episodes that each mask marks, and the `intervals` of those."""
    intervals = {name: wilson_interval(int(each.sum()), len(each)) for name, each in marks.items()}
    return {name: float(each.mean()) for name, each in marks.items()} | {"intervals": intervals}


def mean_or_none(values: np.ndarray) -> float | None:
    return math.fsum(values) / len(values) if len(values) else None
