"""The rules of driving to a goal: rewards, endings and the curriculum."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from passerby.core.jit import Record, kernel, record, scalar
from passerby.core.plane import length
from passerby.scenes.scene import Scene
from passerby.sim.state import TIME_STEP
from passerby.sim.step import RESET, STEP


class Outcome(IntEnum):
    RUNNING = 0
    SUCCESS = 1
    HIT_PERSON = 2
    HIT_OBSTACLE = 3
    TIMEOUT = 4
    HIT_VEHICLE = 5
    OFF_ROAD = 6


# Masks to index with an array of outcomes.
SUCCEEDED = np.isin(list(Outcome), [Outcome.SUCCESS])
TIMED_OUT = np.isin(list(Outcome), [Outcome.TIMEOUT])
COLLIDED = ~np.isin(list(Outcome), [Outcome.RUNNING, Outcome.SUCCESS, Outcome.TIMEOUT])
TERMINAL = SUCCEEDED | COLLIDED


SCORING = record(
    goal_reward=np.float64,
    collision_reward=np.float64,
    progress_reward=np.float64,  # per metre gained in a straight line
    turn_reward=np.float64,  # per step of turning at the full rate
    any_contact_fails=np.bool_,  # otherwise being bumped by a person is only counted
    time_limit=np.int64,  # steps
    path_allowance=np.float64,  # the limit is at least this many times the shortest path's steps
    goal_radius=np.float64,
    gain_reward=np.float64,  # per metre gained on the shortest path, in a step that ends nothing
    no_gain_reward=np.float64,  # for such a step that gains none
)
_STRICT = (100.0, -25.0, 0.1, -0.05, True, 900, 3.0)
_LENIENT = (100.0, 0.0, 0.0, 0.0, False, 300, 3.0)


class Limits(NamedTuple):
    """What the judge needs to know of the robot and the curriculum."""

    max_speed: float
    max_turn_rate: float
    lowest_level: int
    highest_level: int


def scoring_of(scene: Scene) -> np.ndarray:
    """SCORING for each place."""
    rules = [place.rules for place in scene.places]
    rows = [(*(_STRICT if r.strict else _LENIENT), r.goal_radius, 0, 0) for r in rules]
    return np.array(rows, SCORING)


SCORE = record(
    reward=np.float64,  # of the last step
    progress=np.float64,  # metres by which the last step shortened the way to the goal
    outcome=np.int64,
    bumps=np.int64,  # times that a person has come into contact
    next_level=np.int64,
    time_limit=np.int64,
    distance=np.float64,  # straight to the goal; this and the next two are as of the last step
    remaining=np.float64,
    touching=np.bool_,
)


@kernel
def judge(
    episodes: np.ndarray,
    robots: np.ndarray,
    orders: np.ndarray,
    scorings: np.ndarray,
    limits: Limits,
    scores: np.ndarray,
) -> None:
    """Update `scores` once the simulator has carried out `orders`."""
    for env, order in enumerate(orders):
        episode, robot, score = episodes[env], robots[env], scores[env]
        distance, scoring = length(episode.goal - robot.position), scorings[episode.place]
        if order.kind == RESET:
            _start(score, episode, scoring, limits)
        elif order.kind == STEP:
            _score_step(score, episode, robot, distance, order.command[2], scoring, limits)
        score.distance, score.remaining = distance, episode.remaining
        score.touching = robot.touches_person


@scalar
def _start(score: Record, episode: Record, scoring: Record, limits: Limits) -> None:
    path_steps = episode.remaining / (limits.max_speed * TIME_STEP)
    score.time_limit = max(scoring.time_limit, math.ceil(scoring.path_allowance * path_steps))
    score.reward = score.progress = 0.0
    score.outcome, score.bumps = Outcome.RUNNING.value, 0


@scalar
def _score_step(
    score: Record,
    episode: Record,
    robot: Record,
    distance: float,
    turn: float,
    scoring: Record,
    limits: Limits,
) -> None:
    score.progress = score.remaining - episode.remaining
    score.reward = scoring.progress_reward * (score.distance - distance)
    score.reward += scoring.turn_reward * abs(turn) / limits.max_turn_rate
    score.bumps += robot.touches_person and not score.touching

    if robot.touches_obstacle:
        end_episode(score, Outcome.HIT_OBSTACLE.value, scoring.collision_reward, limits)
    elif robot.touches_person and (scoring.any_contact_fails or robot.drives_into_person):
        end_episode(score, Outcome.HIT_PERSON.value, scoring.collision_reward, limits)
    elif distance < scoring.goal_radius and episode.remaining < 2 * scoring.goal_radius:
        # The second test keeps a goal from being reached through a wall.
        end_episode(score, Outcome.SUCCESS.value, scoring.goal_reward, limits)
    else:
        gains = score.progress > 0
        score.reward += scoring.gain_reward * score.progress if gains else scoring.no_gain_reward
        if episode.steps >= score.time_limit:
            end_episode(score, Outcome.TIMEOUT.value, 0.0, limits)


@scalar
def end_episode(score: Record, outcome: int, reward: float, limits: Limits) -> None:
    score.outcome = outcome
    score.reward += reward
    level = score.next_level + (1 if outcome == Outcome.SUCCESS.value else -1)
    score.next_level = min(max(level, limits.lowest_level), limits.highest_level)
