"""Wheel odometry. Its draws are hashed, so an episode is the same whatever the faults."""

import math

from passerby.core.jit import Record, scalar
from passerby.core.plane import direction, length, wrap
from passerby.core.seeding import hashed_share
from passerby.sim.robot import DRIVING_SPEED
from passerby.sim.state import Body

_FIRST_DRAW, _DRAWS_PER_STEP = 2**56, 8  # counters of `episode.look`
_UNIT_SPREAD = math.sqrt(3)  # gives a draw from -1 to 1 a standard deviation of 1


@scalar
def reckon(episode: Record, robot: Record, body: Body) -> None:
    """Add the step that the robot has just made."""
    shift, turn = robot.velocity * body.time_step, robot.turn_rate * body.time_step
    metres, now, noise = length(shift), episode.steps + 1, body.noise * _UNIT_SPREAD
    if metres > 0:
        shift *= 1 + body.drift * _draw(episode, 0, 0)
        shift *= 1 + noise * _draw(episode, now, 0) / math.sqrt(metres)
    turn += noise * _draw(episode, now, 1) * math.sqrt(abs(turn) + metres)
    turn += body.drift * (turn * _draw(episode, 0, 1) + metres * _draw(episode, 0, 2))
    robot.reckoned_velocity, robot.reckoned_turn_rate = (
        shift / body.time_step,
        turn / body.time_step,
    )

    is_moving = max(length(robot.velocity), abs(robot.turn_rate)) > DRIVING_SPEED
    shift *= direction(robot.reckoned_yaw + turn / 2)
    if is_moving and abs(_draw(episode, now, 2)) < body.slips * body.time_step:
        shift += (
            body.slip_size * _draw(episode, now, 3) * direction(math.pi * _draw(episode, now, 4))
        )
        turn += body.slip_size * _draw(episode, now, 5)
    robot.reckoned_position += shift
    robot.reckoned_yaw = wrap(robot.reckoned_yaw + turn)


@scalar
def _draw(episode: Record, step: int, which: int) -> float:
    """From -1 to 1. Those of step 0 hold for the whole episode."""
    return 2 * hashed_share(episode.look, _FIRST_DRAW + step * _DRAWS_PER_STEP + which) - 1
