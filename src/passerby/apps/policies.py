"""From the name of a policy to something that acts, in the scene that it belongs to."""

from pathlib import Path

from passerby.core.errors import InputError
from passerby.core.robot import find_robot
from passerby.rollout.evaluate import PolicyMaker
from passerby.rollout.heuristics import Explorer, Straight
from passerby.rollout.planner import Planner
from passerby.rollout.policy import Blindfolded
from passerby.scenes.catalog import load_scene
from passerby.scenes.scene import Scene
from passerby.store.run import Run

BASELINES: dict[str, PolicyMaker] = {
    "straight": lambda task: Straight(task.robot),
    "planner": Planner,
    "explorer": Explorer,
}


def open_policy(
    name: str, scene: str | None = None, robot: str | None = None, blind: bool = False
) -> tuple[PolicyMaker, Scene]:
    """A baseline or a run folder's policy, and the scene to play it in: by default its own."""
    if name in BASELINES:
        make, place = BASELINES[name], load_scene(scene or "simple", robot)
    else:
        make, place = _open_run(find_run(name), scene, robot)
    return (lambda task: Blindfolded(make(task))) if blind else make, place


def find_run(name: str | Path) -> Run:
    if not Path(name).is_dir():
        raise InputError(
            f"{name} is neither a run folder nor a baseline ({', '.join(BASELINES)}); "
            "check the path"
        )
    return Run(Path(name))


def _open_run(run: Run, scene: str | None, robot: str | None) -> tuple[PolicyMaker, Scene]:
    # Imported here, so that baselines start without waiting for torch.
    from passerby.apps.runs import own_scene, read_config, trained_agent
    from passerby.rollout.learned import LearnedPolicy

    config = read_config(run)
    if robot is not None and find_robot(robot) != config.robot:
        raise InputError(
            f"{run.folder} was trained for robot {config.robot.name} and keeps it; "
            f"leave out --robot, or train with --robot {robot}"
        )
    agent = trained_agent(run, config)
    place = own_scene(run, config) if scene is None else load_scene(scene, config.robot)
    return (lambda _: LearnedPolicy(agent)), place
