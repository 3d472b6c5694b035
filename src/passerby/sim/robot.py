"""How the robot moves, and what it touches."""

import math
from typing import Any

import numpy as np

from passerby.core.jit import Record, scalar
from passerby.core.odometry import Faults
from passerby.core.plane import direction, dot, length, squared, unit, wrap
from passerby.scenes.scene import Scene
from passerby.sim.state import Body, Manner

DRIVING_SPEED = 0.05  # m/s: inertia never quite dies away, so slower than this counts as standing

_USUAL_INERTIA, _USUAL_SHAKE, _USUAL_DELAY = 0.15, 0.005, 0.1


def describe_body(scene: Scene, manner: Manner) -> Body:
    """An effect that is switched on for a robot without it gets a usual amount."""
    robot, effects = scene.robot, scene.effects
    return Body(
        radius=float(scene.radius),
        max_acceleration=float(robot.max_acceleration or math.inf),
        max_turn_acceleration=float(robot.max_turn_acceleration or math.inf),
        inertia=float(robot.inertia or _USUAL_INERTIA) * ("inertia" in effects),
        camera_shake=float(robot.camera.shake or _USUAL_SHAKE) * ("shake" in effects),
        action_delay=float(robot.action_delay or _USUAL_DELAY) * ("delay" in effects),
        **{name: value for name, value in manner._asdict().items() if name != "odometry"},
        reckons=manner.odometry is not None,
        **(manner.odometry or Faults())._asdict(),
    )


@scalar
def place_robot(robot: Record, position: complex, yaw: float) -> None:
    robot.position = robot.reckoned_position = position
    robot.yaw = robot.reckoned_yaw = yaw
    robot.velocity = robot.final_velocity = robot.reckoned_velocity = 0j
    robot.turn_rate = robot.final_turn_rate = robot.reckoned_turn_rate = robot.camera_pitch = 0.0
    for age in range(2):
        robot.past_velocities[age], robot.past_turn_rates[age] = 0j, 0.0
    robot.closest = math.inf
    robot.touches_obstacle = robot.touches_person = robot.drives_into_person = False


@scalar
def move_robot(robot: Record, body: Body, velocity: complex, turn_rate: float) -> None:
    """Follow a command, given in the robot's frame, for one step."""
    velocity = _delayed(velocity, robot.past_velocities, body.action_delay / body.time_step)
    turn_rate = _delayed(turn_rate, robot.past_turn_rates, body.action_delay / body.time_step)
    lag, turn_lag = robot.final_velocity - velocity, robot.final_turn_rate - turn_rate
    left, mean_left = _lag_left(length(lag) / body.max_acceleration, body)
    robot.velocity, robot.final_velocity = velocity + mean_left * lag, velocity + left * lag
    robot.camera_pitch = body.camera_shake * (left - 1) * lag.real / body.time_step
    left, mean_left = _lag_left(abs(turn_lag) / body.max_turn_acceleration, body)
    robot.turn_rate = turn_rate + mean_left * turn_lag
    robot.final_turn_rate = turn_rate + left * turn_lag

    turn = robot.turn_rate * body.time_step
    robot.position += robot.velocity * direction(robot.yaw + turn / 2) * body.time_step
    robot.yaw = wrap(robot.yaw + turn)


@scalar
def _delayed(command: Any, past: np.ndarray, steps: float) -> Any:
    """This step's mean of what reaches the wheels, `steps` late. `command` joins the `past`."""
    mean = max(1 - steps, 0.0) * command + (1 - abs(steps - 1)) * past[0]
    mean += max(steps - 1, 0.0) * past[1]
    past[1], past[0] = past[0], command
    return mean


@scalar
def _lag_left(ramp_seconds: float, body: Body) -> tuple[float, float]:
    """The share of a velocity error that is left after a step, and on average during it, under the
    slower of a first-order lag and a steady ramp that would take `ramp_seconds`."""
    left = math.exp(-body.time_step / body.inertia) if body.inertia > 0 else 0.0
    mean_left, steps = (1 - left) * body.inertia / body.time_step, ramp_seconds / body.time_step
    if steps <= 1:
        return left, max(mean_left, steps / 2)
    return max(left, 1 - 1 / steps), max(mean_left, 1 - 0.5 / steps)


@scalar
def ground_velocity(robot: Record) -> complex:
    """The robot's velocity in the scene's frame."""
    return robot.velocity * direction(robot.yaw)


@scalar
def closest_approach(people: np.ndarray, start: complex, end: complex, seconds: float) -> float:
    """The least distance between centres while the robot moves, if people keep their velocities."""
    least = math.inf
    for person in people:
        offset, drift = person.position - start, person.velocity * seconds - (end - start)
        share = min(max(-dot(offset, drift) / max(squared(drift), 1e-300), 0.0), 1.0)
        least = min(least, squared(offset + share * drift))
    return math.sqrt(least)


@scalar
def feel_people(robot: Record, people: np.ndarray, touching_distance: float) -> None:
    robot.touches_person = robot.drives_into_person = False
    for person in people:
        offset = person.position - robot.position
        if squared(offset) < touching_distance**2:
            robot.touches_person = True
            if dot(ground_velocity(robot), unit(offset)) > DRIVING_SPEED:
                robot.drives_into_person = True
