"""From the name of a policy of task `route` to something that acts."""

from passerby.apps.policies import find_run
from passerby.rollout.evaluate import PolicyMaker
from passerby.rollout.heuristics import Steady
from passerby.tasks.route_planner import RoutePlanner

ROUTE_BASELINES: dict[str, PolicyMaker] = {
    "straight": lambda task: Steady(1.0, 0.0),
    "planner": RoutePlanner,
}


def open_follower(name: str) -> PolicyMaker:
    if name in ROUTE_BASELINES:
        return ROUTE_BASELINES[name]
    # Imported here, so that baselines start without waiting for torch.
    from passerby.apps.route_run import trained_driver
    from passerby.rollout.route_driver import maker_of

    return maker_of(trained_driver(find_run(name)))
