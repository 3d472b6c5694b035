"""How the robot moves, and what it touches."""

import math

import numpy as np

from passerby.core.jit import Record, scalar
from passerby.core.plane import direction, dot, squared, unit, wrap
from passerby.sim.state import TIME_STEP, Body

DRIVING_SPEED = 0.05  # m/s: inertia never quite dies away, so slower than this counts as standing


@scalar
def place_robot(robot: Record, position: complex, yaw: float) -> None:
    robot.position, robot.yaw = position, yaw
    robot.velocity = robot.final_velocity = 0j
    robot.turn_rate = robot.final_turn_rate = robot.camera_pitch = 0.0
    robot.touches_obstacle = robot.touches_person = robot.drives_into_person = False


@scalar
def move_robot(robot: Record, body: Body, velocity: complex, turn_rate: float) -> None:
    """Follow a command, given in the robot's frame, for one step."""
    # A first-order lag, solved exactly: the share of the error left at the end, and on average.
    left = math.exp(-TIME_STEP / body.inertia) if body.inertia > 0 else 0.0
    mean_left = (1 - left) * body.inertia / TIME_STEP
    lag, turn_lag = robot.final_velocity - velocity, robot.final_turn_rate - turn_rate
    robot.velocity, robot.turn_rate = velocity + mean_left * lag, turn_rate + mean_left * turn_lag
    robot.final_velocity, robot.final_turn_rate = velocity + left * lag, turn_rate + left * turn_lag
    robot.camera_pitch = body.camera_shake * (left - 1) * lag.real / TIME_STEP

    turn = robot.turn_rate * TIME_STEP
    robot.position += robot.velocity * direction(robot.yaw + turn / 2) * TIME_STEP
    robot.yaw = wrap(robot.yaw + turn)


@scalar
def ground_velocity(robot: Record) -> complex:
    """The robot's velocity in the scene's frame."""
    return robot.velocity * direction(robot.yaw)


@scalar
def feel_people(robot: Record, people: np.ndarray, touching_distance: float) -> None:
    robot.touches_person = robot.drives_into_person = False
    for person in people:
        offset = person.position - robot.position
        if squared(offset) < touching_distance**2:
            robot.touches_person = True
            if dot(ground_velocity(robot), unit(offset)) > DRIVING_SPEED:
                robot.drives_into_person = True
