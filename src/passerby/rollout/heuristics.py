"""Policies that are a rule of thumb."""

import numpy as np

from passerby.core.robot import FORWARD, LEFT, RIGHT, Robot
from passerby.core.seeding import derive_seed, hashed_uniform
from passerby.sim.sensors.ranges import measure_ranges
from passerby.sim.state import TIME_STEP
from passerby.tasks.task import Observation, Task


class Straight:
    """Turn to the goal and drive, seeing nothing."""

    def __init__(self, robot: Robot, time_step: float = TIME_STEP) -> None:
        self._robot, self._time_step = robot, time_step

    def reset(self, where: np.ndarray) -> None:
        """It remembers nothing."""

    def act(self, observation: Observation) -> np.ndarray:
        robot, turn_rate = self._robot, np.asarray(observation["velocity"])[:, 2]
        braking = abs(turn_rate) / 2 / (robot.max_turn_acceleration or np.inf)
        still_to_turn = turn_rate * (robot.inertia / 2 + robot.action_delay + braking)
        return _steer(_goal_bearing(observation) - still_to_turn, robot, self._time_step)


class Steady:
    """Always the same command."""

    def __init__(self, *command: float) -> None:
        self._command = np.array(command, np.float32)

    def reset(self, where: np.ndarray) -> None:
        """It remembers nothing."""

    def act(self, observation: Observation) -> np.ndarray:
        return np.tile(self._command, (len(next(iter(observation.values()))), 1))


class Coast(Steady):
    """Do nothing: a car rolls on, and a robot stands."""

    def __init__(self, command_size: int) -> None:
        super().__init__(*[0] * command_size)


class Explorer:
    """Drive to the goal with noise, and mostly round things: it makes data for world models.

    It sees true distances. That lets it slide past obstacles as a trained policy will, where a
    blind driver would only meet them head on.
    """

    _ANGLES = np.linspace(-1.5, 1.5, 11)
    _STEPS_PER_WHIM = 10

    def __init__(self, task: Task) -> None:
        self._task = task

    def reset(self, where: np.ndarray) -> None:
        """It remembers nothing."""

    def act(self, observation: Observation) -> np.ndarray:
        robot = self._task.robot
        whim = 1.8 * (self._noise("whim", self._STEPS_PER_WHIM) - 0.5)
        wish = np.clip(_goal_bearing(observation) + whim, -1.5, 1.5)
        room = measure_ranges(self._task.simulator, self._ANGLES, robot.radius + 0.03).min(axis=1)
        # Turning on the way it was turning keeps it from dithering in front of a wall.
        turning = np.sign(np.asarray(observation["velocity"])[:, 2:].round(1))
        appeal = np.minimum(room, 1.0) - 0.25 * abs(self._ANGLES - wish[:, None])
        appeal += 0.1 * (self._ANGLES == 0) - 0.5 * (self._ANGLES * turning < 0)
        actions = _steer(self._ANGLES[appeal.argmax(axis=1)], robot, self._task.time_step)
        slip = self._noise("slip", 1)
        return np.where(slip < 0.09, (slip / 0.03).astype(int), actions)

    def _noise(self, purpose: str, steps_held: int) -> np.ndarray:
        episodes, key = self._task.simulator.episodes, derive_seed(self._task.key, purpose)
        return hashed_uniform(key, episodes["number"], episodes["steps"] // steps_held)


class Swerving(Explorer):
    """The explorer, which in every third episode drives in arcs and at changing speeds."""

    def act(self, observation: Observation) -> np.ndarray:
        robot = self._task.robot
        commands = robot.moves[super().act(observation)]
        noise = np.stack([2 * self._noise(axis, 4) - 1 for axis in ("x", "y", "turn")], axis=1)
        swerves = self._task.simulator.episodes["number"][:, None] % 3 == 2
        commands = commands + swerves * noise * robot.limits * (0.6, 0.2, 1.0)
        return commands.clip(-robot.largest_command, robot.largest_command)


def _goal_bearing(observation: Observation) -> np.ndarray:
    ahead, left = np.asarray(observation["goal"]).T
    return np.arctan2(left, ahead)


def _steer(bearing: np.ndarray, robot: Robot, time_step: float) -> np.ndarray:
    """Drive when one more turn would not point the robot much better."""
    aligned = abs(bearing) < 0.6 * robot.max_turn_rate * time_step
    return np.where(aligned, FORWARD, np.where(bearing > 0, LEFT, RIGHT))
