"""A policy whose goal comes from the robot's own navigation stack, in a batch of episodes."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from passerby.core.errors import InputError, require_choice
from passerby.core.pose import Pose
from passerby.core.scans import Beams, Scan
from passerby.core.seeding import derive_seed
from passerby.estimation.scan_matching import LaserOdometry
from passerby.robot.navigator import Chart, Navigator
from passerby.rollout.policy import Policy
from passerby.scenes.rules import has_floor
from passerby.scenes.scene import Scene
from passerby.tasks.judge import Outcome
from passerby.tasks.maps import place_map
from passerby.tasks.task import Observation, Task

_KNOWN_START = 0.05, 0.03  # metres and radians


class Stack(NamedTuple):
    has_wheels: bool  # otherwise its odometry comes from scan matching
    compares_every: int  # steps between corrections by AMCL; 0 without a map


STACKS = {
    "laser": Stack(False, 0),
    "hybrid": Stack(True, 1),
    "laser-hybrid": Stack(False, 1),
    "covy": Stack(False, 20),
}


def require_fit(stack: str, scene: Scene) -> None:
    require_choice("stack", stack, ("plain", *STACKS))
    for place in scene.places:
        if STACKS[stack].compares_every and not has_floor(place.rules.layout):
            raise InputError(
                f"--stack {stack} needs a map, and {place.name} has no fixed walls; "
                "choose a building or a room"
            )


class Navigated:
    """Beside the observations it takes from the task only the map, and a seed for each episode."""

    def __init__(self, policy: Policy, task: Task, stack: str) -> None:
        self._policy, self._task, self._stack = policy, task, STACKS[stack]
        self._chart = lru_cache(128)(
            lambda place: Chart(place_map(task.scene, place), task.scene.radius)
        )
        self._pilots: list[_Pilot | None] = [None] * task.count
        self._commands = np.zeros((task.count, 3))

    def reset(self, where: np.ndarray) -> None:
        self._policy.reset(where)
        self._commands[where] = 0
        for env in np.flatnonzero(where):
            self._pilots[env] = None

    def act(self, observation: Observation) -> np.ndarray:
        task, names = self._task, ("scan", "odometry", "destination", "velocity")
        scans, odometry, destinations, velocity = (
            np.array(task.simulator.device.get(observation[name])) for name in names
        )
        assert task.laser is not None
        goals, is_playing = np.zeros_like(destinations), task.scores["time_limit"] > 0
        for env in np.flatnonzero(
            is_playing & (task.scores["outcome"] == Outcome.RUNNING)
        ).tolist():
            wheels, beams = Pose.of(*odometry[env].tolist()), task.laser.beams
            pilot = self._pilots[env] or self._start(env, wheels, complex(*destinations[env]))
            goal = pilot.step(
                scans[env], beams, wheels, Pose.driven(self._commands[env], task.time_step)
            )
            goals[env] = goal.real, goal.imag
            odometry[env] = pilot.pose.numbers()
            if pilot.matcher is not None:
                velocity[env] = pilot.matcher.motion.velocity(task.time_step)
        actions = self._policy.act(
            observation | {"goal": goals, "velocity": velocity, "odometry": odometry}
        )
        self._commands = task.commands(actions)[:, :3]
        return actions

    def _start(self, env: int, pose: Pose, goal: complex) -> "_Pilot":
        episode, navigator = self._task.simulator.episodes[env], None
        if every := self._stack.compares_every:
            seed = derive_seed(self._task.key, "amcl", int(episode["number"]))
            navigator = Navigator(
                self._chart(int(episode["place"])), pose, _KNOWN_START, seed, every
            )
        pilot = _Pilot(goal, None if self._stack.has_wheels else LaserOdometry(pose), navigator)
        self._pilots[env] = pilot
        return pilot


class _Pilot:
    def __init__(
        self, goal: complex, matcher: LaserOdometry | None, navigator: Navigator | None
    ) -> None:
        self.matcher, self._goal, self._navigator = matcher, goal, navigator
        self.pose = Pose()
        self._route = None if navigator is None else navigator.route_to(goal)

    def step(self, ranges: np.ndarray, beams: Beams, wheels: Pose, commanded: Pose) -> complex:
        """Where to head, in the robot's frame: straight for the goal if there is no route."""
        scan, waypoint = Scan(ranges, beams), None
        pose = wheels if self.matcher is None else self.matcher.update(scan, commanded)
        if self._navigator is not None and self._route is not None:
            self._navigator.update(scan, pose)
            pose = self._navigator.pose(pose)
            waypoint = self._route.waypoint(pose.position)
        self.pose = pose
        return pose.inward(self._goal if waypoint is None else waypoint)
