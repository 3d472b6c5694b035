"""CrowdNav's rewards and endings, with L2B's cost for a beep."""

import math
from typing import NamedTuple

import numpy as np

from passerby.core.jit import Record, kernel, scalar
from passerby.core.plane import length
from passerby.sim.crowd import BEEP_REACH
from passerby.sim.step import RESET, STEP
from passerby.tasks.judge import Limits, Outcome, end_episode

TIME_STEP = 0.25  # seconds
GOAL_RADIUS = 0.3  # metres
COMFORTABLE_GAP = 0.2  # metres between bodies
GOAL_REWARD, COLLISION_REWARD = 1.0, -0.25
LAST_STEP = 97  # the one that starts at 24 s


class Costs(NamedTuple):
    touching: float  # metres between centres
    beta: float
    eta: float


@kernel
def judge_crossing(
    episodes: np.ndarray,
    robots: np.ndarray,
    orders: np.ndarray,
    scorings: np.ndarray,
    costs: Costs,
    limits: Limits,
    scores: np.ndarray,
) -> None:
    for env, order in enumerate(orders):
        episode, score = episodes[env], scores[env]
        scoring = scorings[episode.place]
        if order.kind == RESET:
            steps = scoring.path_allowance * episode.remaining / (limits.max_speed * TIME_STEP)
            score.time_limit = max(scoring.time_limit, math.ceil(steps))
            score.reward = score.progress = 0.0
            score.outcome, score.bumps = Outcome.RUNNING.value, 0
        elif order.kind == STEP:
            score.reward, score.progress = 0.0, score.remaining - episode.remaining
            _score_step(score, episode, robots[env], order.beep, scoring, costs, limits)
        score.remaining = episode.remaining


@scalar
def _score_step(
    score: Record,
    episode: Record,
    robot: Record,
    beep: bool,
    scoring: Record,
    costs: Costs,
    limits: Limits,
) -> None:
    gap, distance = robot.closest - costs.touching, length(episode.goal - robot.position)
    if episode.steps >= score.time_limit:
        end_episode(score, Outcome.TIMEOUT.value, 0.0, limits)
    elif gap < 0:
        end_episode(score, Outcome.HIT_PERSON.value, scoring.collision_reward, limits)
        score.bumps = 1
    elif robot.touches_obstacle:
        end_episode(score, Outcome.HIT_OBSTACLE.value, scoring.collision_reward, limits)
    elif distance < scoring.goal_radius and episode.remaining < 3 * scoring.goal_radius:
        end_episode(score, Outcome.SUCCESS.value, scoring.goal_reward, limits)
    elif beep and robot.closest < BEEP_REACH:
        score.reward = costs.beta * (robot.closest - BEEP_REACH) * TIME_STEP
    elif gap < COMFORTABLE_GAP:
        score.reward = costs.eta * (gap - COMFORTABLE_GAP) * TIME_STEP
