"""From the name of a policy of task `route` to something that acts."""

from passerby.apps.policies import BASELINES, find_run
from passerby.core.errors import InputError
from passerby.robot.policy_file import is_policy_file
from passerby.rollout.evaluate import PolicyMaker
from passerby.rollout.heuristics import Steady
from passerby.tasks.route_planner import RoutePlanner

ROUTE_BASELINES: dict[str, PolicyMaker] = {
    "straight": lambda task: Steady(1.0, 0.0),
    "planner": RoutePlanner,
}


def follows_routes(name: str, task: str | None) -> bool:
    """Whether this policy is to play task route."""
    if name in BASELINES:
        if task == "route" and name not in ROUTE_BASELINES:
            raise InputError(f"{name} cannot follow a route; choose straight or planner")
        return task == "route"
    if is_policy_file(name) or find_run(name).read_config().get("task") != "route":
        return False
    if task not in (None, "route"):
        raise InputError(f"{name} was trained for task route; leave out --task")
    return True


def open_follower(name: str) -> PolicyMaker:
    if name in ROUTE_BASELINES:
        return ROUTE_BASELINES[name]
    # Imported here, so that baselines start without waiting for torch.
    from passerby.apps.route_run import trained_driver
    from passerby.rollout.route_driver import maker_of

    return maker_of(trained_driver(find_run(name)))
