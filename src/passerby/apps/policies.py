"""From the name of a policy to something that acts, in the scene that it belongs to."""

from dataclasses import asdict, replace
from pathlib import Path

from passerby.apps.scene_copies import own_scene
from passerby.core.errors import InputError, require_choice
from passerby.core.robot import Robot
from passerby.core.settings import RunConfig, SceneOptions
from passerby.formats.robot_file import find_robot
from passerby.robot.policy_file import PolicyFile, is_policy_file
from passerby.rollout.evaluate import PolicyMaker, Trial
from passerby.rollout.expert import Expert
from passerby.rollout.exported import ExportedPolicy
from passerby.rollout.heuristics import Coast, Explorer, Straight
from passerby.rollout.orca import Orca
from passerby.rollout.planner import Planner
from passerby.rollout.policy import Policy
from passerby.scenes.catalog import load_scene
from passerby.scenes.rules import REPLAY
from passerby.scenes.scene import Scene
from passerby.store.run import PRETRAINED, SHIPPED, Run
from passerby.tasks.catalog import scene_for_task
from passerby.tasks.task import Task

BASELINES: dict[str, PolicyMaker] = {
    "straight": lambda task: Straight(task.robot, task.time_step),
    "planner": Planner,
    "explorer": Explorer,
    "orca": Orca,
    "expert": Expert,
    "coast": lambda task: Coast(len(task.largest_command)),
}


_ROBOT_TASKS = "camera", "lidar", "crowd"
_TASKS_OF = {  # the default comes first
    "straight": (*_ROBOT_TASKS, "route"),
    "planner": (*_ROBOT_TASKS, "route"),
    "explorer": _ROBOT_TASKS,
    "orca": _ROBOT_TASKS[::-1],
    "expert": ("driving",),
    "coast": ("driving", *_ROBOT_TASKS),
}


def task_for(name: str, asked: str | None) -> str:
    """The task that a policy is to play: by default its own."""
    if name in BASELINES:
        if asked is not None and asked not in _TASKS_OF[name]:
            able = " or ".join(other for other, tasks in _TASKS_OF.items() if asked in tasks)
            raise InputError(f"{name} cannot play task {asked}; choose {able}, or another --task")
        return asked or _TASKS_OF[name][0]
    if is_policy_file(name):
        own = PolicyFile(Path(name)).card.task
    else:
        own = find_run(name).read_config().get("task", "camera")
    if asked not in (None, own):
        raise InputError(f"{name} was trained for task {own}; leave out --task")
    return own


def open_policy(
    name: str,
    scene: str | None,
    robot: str | None,
    options: SceneOptions,
    split: str,
    task: str | None = None,
) -> tuple[PolicyMaker, Trial]:
    """A baseline, a run folder or an ONNX file, and where to play it: by default as trained."""
    task = task_for(name, task)
    if is_policy_file(name):
        return _open_file(name, scene, robot, options, split)
    if name not in BASELINES:
        return _open_run(find_run(name), scene, robot, options, split)
    body = None if robot is None else find_robot(robot).for_learning()
    place = scene_for_task(task, scene, body, options, split)
    return BASELINES[name], Trial(place, split=split, task_name=task)


def find_run(name: str | Path) -> Run:
    if str(name).startswith(PRETRAINED):
        shipped = sorted(each.name for each in SHIPPED.iterdir() if each.is_dir())
        require_choice("pretrained policy", own := str(name).removeprefix(PRETRAINED), shipped)
        return Run(SHIPPED / own)
    if not Path(name).is_dir():
        raise InputError(
            f"{name} is not a run folder; check the path. A policy may also be an .onnx file, or "
            f"a baseline ({', '.join(BASELINES)})"
        )
    return Run(Path(name))


def lasting_name(name: str | Path | None) -> str | None:
    """What a config keeps of a run that it refers to."""
    if name is None or str(name).startswith(PRETRAINED):
        return None if name is None else str(name)
    return str(find_run(name).folder.resolve())


def scene_for_run(
    run: Run,
    config: RunConfig,
    scene: str | None,
    robot: str | None,
    options: SceneOptions,
    split: str,
) -> Scene:
    """The scene asked for, or the run's own, with the run's robot and realism."""
    _require_own_robot(run.name, config.robot, robot)
    if scene is not None:
        return load_scene(scene, config.robot, with_own_realism(options, config), split)
    return own_scene(run, config, with_own_options(options, config), split)


def with_own_realism(options: SceneOptions, config: RunConfig) -> SceneOptions:
    """For another scene than the run's, whose files are not read as its own were."""
    return replace(options, realism=with_own_options(options, config).realism)


def with_own_options(options: SceneOptions, config: RunConfig) -> SceneOptions:
    own = config.scene_options
    realism = ",".join(filter(None, (own.realism, options.realism)))
    given = {name: value for name, value in asdict(options).items() if value is not None}
    given["realism"] = realism
    return replace(own, **given)


def _open_run(
    run: Run, scene: str | None, robot: str | None, options: SceneOptions, split: str
) -> tuple[PolicyMaker, Trial]:
    # Imported here, so that baselines start without waiting for torch.
    from passerby.apps.runs import read_config, trained_agent
    from passerby.models.tensors import require_device
    from passerby.rollout.learned import policy_of

    config = read_config(run)
    agent, place = (
        trained_agent(run, config),
        scene_for_run(run, config, scene, robot, options, split),
    )

    def make(task: Task) -> Policy:
        require_device(task.simulator.device.name)
        return policy_of(agent.to(task.simulator.device.name))

    return make, _fitted(Trial.of_run(config, place, split=split))


def _open_file(
    name: str, scene: str | None, robot: str | None, options: SceneOptions, split: str
) -> tuple[PolicyMaker, Trial]:
    card = (file := PolicyFile(Path(name))).card
    _require_own_robot(name, card.wheeled, robot)
    if (scene := scene or card.scene) is None:
        raise InputError(f"{name} was trained in a file that it does not hold; give --scene")
    options = replace(options, realism=f"{card.realism},{options.realism}")

    def make(task: Task) -> Policy:
        if task.simulator.device.name != "cpu":
            raise InputError("an ONNX policy runs on the CPU; leave out --device")
        return ExportedPolicy(file)

    place = load_scene(scene, card.wheeled, options, split)
    return make, _fitted(Trial(place, split=split, task_name=card.task, **card.terms))


def _fitted(trial: Trial) -> Trial:
    """Without the run's number of people, in a scene that has its own or no room for any."""
    is_recorded = any(each.rules.layout == REPLAY for each in trial.scene.places)
    return replace(trial, people=None) if is_recorded or not trial.scene.max_people else trial


def _require_own_robot(policy: str, own: Robot, asked: str | None) -> None:
    if asked is not None and not own.is_like(find_robot(asked)):
        raise InputError(
            f"{policy} was trained for robot {own.name} and keeps it; "
            f"leave out --robot, or train with --robot {asked}"
        )
