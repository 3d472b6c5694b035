"""`passerby.load`: a policy for a user's own loop."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np

from passerby.apps.policies import BASELINES, find_run, task_for
from passerby.apps.route_policies import open_follower
from passerby.core.bodies import Body
from passerby.core.car import Car, nearest_actions
from passerby.core.errors import InputError
from passerby.core.footage import IMU_SAMPLES
from passerby.core.imitation_settings import Cone
from passerby.core.presets import PRESETS
from passerby.core.robot import Robot
from passerby.core.route import POINTS, Column, RouteCar
from passerby.core.settings import RunConfig
from passerby.robot.policy_file import Card, PolicyFile, is_policy_file
from passerby.rollout.exported import ExportedPolicy
from passerby.rollout.heuristics import Coast, Straight
from passerby.rollout.policy import Policy
from passerby.sim.sensors.cone_lists import new_lists
from passerby.sim.sensors.street_camera import CAMERA
from passerby.tasks.task import Observation


class LoadedPolicy:
    """Acts on one observation, or on a batch from a vector environment."""

    def __init__(self, policy: Policy, robot: Body, task: str, is_discrete: bool = False) -> None:
        self.robot = robot
        """The robot that the policy is for."""
        self._policy, self._task, self._is_discrete = policy, task, is_discrete
        self._starting: np.ndarray | None = None

    def reset(self, where: Any = None) -> None:
        """Say that the next observation starts an episode: everywhere, or where a mask is true."""
        if where is None or self._starting is None:
            self._starting = None
        elif np.shape(where) == self._starting.shape:
            self._starting |= np.asarray(where, bool)
        else:
            raise InputError(f"expected a mask of {len(self._starting)} environments")

    def act(self, observation: Observation) -> Any:
        """0 (left), 1 (forward) or 2 (right), or the three numbers of a command, or with a beep
        four, or in task lidar (forward, turn), or in task driving a place in its grid, or in task
        route (acceleration, steering). A batch gets an array of them."""
        if not isinstance(observation, Mapping):
            raise InputError(f"an observation is a dict, not a {type(observation).__name__}")
        name, axes = ("imu", 2) if self._task == "route" else ("goal", 1)
        is_single = np.ndim(observation.get(name, ())) <= axes
        batch = _checked(observation, is_single, _shapes(self._task, self.robot, observation))
        count = len(next(iter(batch.values())))
        if self._starting is None:
            self._starting = np.ones(count, bool)
        elif len(self._starting) != count:
            raise InputError("the number of environments changed; call reset() first")
        self._policy.reset(self._starting)
        self._starting = np.zeros_like(self._starting)
        actions = self._policy.act(batch)
        if self._task == "driving" and actions.ndim == 2:
            actions = nearest_actions(actions)
        if self._task == "lidar" and actions.ndim == 1:
            actions = self.robot.moves[actions]
        if self._task == "lidar" and not actions[:, 1].any():
            actions = actions[:, ::2]
        if self._is_discrete and actions.ndim == 2:
            actions = abs(actions[:, None] - self.robot.moves).sum(axis=2).argmin(axis=1)
        if not is_single:
            return actions
        return int(actions[0]) if actions.ndim == 1 else actions[0]


def load(policy: str | Path, env: Any = None) -> LoadedPolicy:
    """Load a run folder, an ONNX file or a baseline. All baselines but `straight` and `coast`
    see the true state, so they need the passerby `env` that they will act in; it takes its robot
    from `env`, if given. A run of task route needs it too, for the views along its routes."""
    task = None if env is None else env.unwrapped.task
    is_baseline = isinstance(policy, str) and policy in BASELINES
    if task_for(str(policy), task.name if task and is_baseline else None) == "route":
        if task is not None and task.name != "route":
            raise InputError(f"{policy} needs an env of task route; make it so")
        make = open_follower(str(policy))
        if task is None:
            raise InputError(f"{policy} needs the views along its routes; give load() your env")
        return LoadedPolicy(make(task), task.robot, task.name)
    if is_baseline:
        if task is not None:
            return LoadedPolicy(BASELINES[str(policy)](task), task.robot, task.name)
        if policy == "straight":
            return LoadedPolicy(Straight(PRESETS["classic"]), PRESETS["classic"], "")
        if policy == "coast":
            return LoadedPolicy(Coast(2), Car(Cone()), "driving")
        raise InputError(f"{policy} sees the true state; call load({policy!r}, env=your_env)")

    config: Card | RunConfig
    body: Robot | Car
    if is_policy_file(policy):
        file = PolicyFile(Path(policy))
        config, body, actor = file.card, file.card.robot, cast(Policy, ExportedPolicy(file))
    else:
        from passerby.apps.runs import read_config, trained_agent
        from passerby.rollout.learned import LearnedPolicy

        config = read_config(run := find_run(policy))
        body, actor = config.body, LearnedPolicy(trained_agent(run, config))
    if task is not None and (
        task.name != config.task or (config.method == "l2b" and not task.beep)
    ):
        beep = ", with beep=True" * (config.method == "l2b")
        raise InputError(f"{policy} needs an env of task {config.task}{beep}; make it so")
    if task is not None and isinstance(body, Robot) and not body.is_like(task.robot):
        raise InputError(f"{policy} drives robot {body.name}; make the env with that robot")
    if task is not None and isinstance(body, Car) and body != task.robot:
        raise InputError(
            f"{policy} sees {body.cone}; give the env that form, resolution and view_range"
        )
    return LoadedPolicy(actor, body, config.task, isinstance(config, Card) and config.is_discrete)


def _shapes(task: str, robot: Body, observation: Observation) -> dict[str, tuple[int, ...]]:
    """What a policy for the task needs, per environment. People and walls may be any number."""
    if isinstance(robot, RouteCar):
        image = CAMERA.height, CAMERA.width, 3
        return {"image": image, "imu": (IMU_SAMPLES, 6), "route": (POINTS, len(Column))}
    if isinstance(robot, Car):
        lists = {name: each.shape[1:] for name, each in new_lists(0)._asdict().items()}
        seen = lists if robot.cone.form == "vector" else {"image": (*robot.resolution, 3)}
        return seen | {"goal": (5,), "velocity": (1,)}
    shapes: dict[str, tuple[int, ...]] = (
        {"image": (*robot.resolution, 3)} if task == "camera" else {}
    )
    if task == "lidar" and robot.laser is not None:
        shapes["rays"] = (robot.laser.rays,)
    for name, columns in {"people": 5, "walls": 2}.items():
        if task == "crowd" and (name == "people" or name in observation):
            rows = np.shape(observation.get(name, ()))[-2:-1]
            shapes |= {name: (*rows, columns), f"{name}_mask": rows}
    return shapes | {"goal": (2,), "velocity": (3,)}


def _checked(
    observation: Observation, is_single: bool, shapes: dict[str, tuple[int, ...]]
) -> Observation:
    batch: Observation = {}
    for name, shape in shapes.items():
        if name not in observation:
            raise InputError(f"the observation has no {name!r}; it needs {', '.join(shapes)}")
        value = np.asarray(observation[name])
        value = value[None] if is_single else value
        if value.shape[1:] != shape or len(value) != len(next(iter(batch.values()), value)):
            raise InputError(
                f"{name} must have shape {shape} per environment, not {value.shape[1:]}"
                + (
                    "; make the env with robot=policy.robot, or for a car with its resolution"
                    if name in ("image", "rays")
                    else ""
                )
            )
        if name == "image" and value.dtype != np.uint8:
            raise InputError(f"image must be uint8 RGB, not {value.dtype}")
        if name != "image" and not np.isfinite(value).all():
            raise InputError(f"{name} must be finite")
        kind = np.uint8 if name == "image" else bool if name.endswith("_mask") else np.float32
        batch[name] = np.array(value, kind, order="C")
    return batch
