"""How a robot behaved among people, after Francis et al. (2023), and what it cost them."""

import math

import numpy as np

from passerby.rollout.play import Played
from passerby.sim.robot import DRIVING_SPEED
from passerby.sim.simulator import Simulator
from passerby.sim.step import RESET, STEP, WAIT
from passerby.tasks.judge import Outcome
from passerby.tasks.task import Task

PERSONAL_SPACE = 0.5  # metres between bodies
LONGEST_WARNING = 10.0  # seconds: a time to collision is at most this

SOCIAL_METRICS = {  # each one's heading in reports, and its format
    "spl": ("Success weighted by path length", "{:.3f}"),
    "least_distance": ("Least gap to a person", "{:.2f} m"),
    "personal_space": (f"Time within {PERSONAL_SPACE} m of someone", "{:.1%}"),
    "least_time_to_collision": ("Least time to collision", "{:.2f} s"),
    "jerk": ("Jerk", "{:.1f} m/s\N{SUPERSCRIPT THREE}"),
    "stalled": ("Time stalled", "{:.2f} s"),
    "beep_rate": ("Steps with a beep", "{:.1%}"),
    "crowd_delay": ("Delay of each person", "{:.3f} s"),
}

_ENVS = 256


def conduct(played: Played, robot_radius: float, time_step: float) -> dict[str, float]:
    """Of one episode with `tracks`. What needs people is NaN without any."""
    episode, rules = played.episode, played.place.rules
    steps = np.diff(episode["robot"])
    shortest = max(episode["remaining"][0] - rules.goal_radius, 1e-9)
    jerks = abs(np.diff(steps, 2, prepend=0)) / time_step**3  # it starts at rest

    offsets, touching = (
        episode["people"] - episode["robot"][:, None],
        robot_radius + rules.contact_radius,
    )
    drifts = episode["people_velocity"] - np.append(0, steps / time_step)[:, None]
    present = np.isfinite(offsets)
    gaps = np.where(present, abs(offsets) - touching, np.inf).min(axis=1, initial=np.inf)
    warnings = times_to_collision(offsets[present], drifts[present], touching)
    return {
        "spl": (played.outcome == Outcome.SUCCESS) * shortest / max(abs(steps).sum(), shortest),
        "least_distance": max(gaps.min(), 0) if present.any() else math.nan,
        "personal_space": np.mean(gaps[1:] < PERSONAL_SPACE),
        "least_time_to_collision": warnings.min() if present.any() else math.nan,
        "jerk": jerks.mean() if len(jerks) else math.nan,
        "stalled": np.sum(abs(steps) < DRIVING_SPEED * time_step) * time_step,
        "beep_rate": episode["action"][:, 3:].sum() / len(steps),
    }


def times_to_collision(offsets: np.ndarray, drifts: np.ndarray, touching: float) -> np.ndarray:
    """Seconds until discs at these offsets, with these relative velocities, are `touching`."""
    closing, excess = -(offsets * drifts.conj()).real, abs(offsets) ** 2 - touching**2
    margin = closing**2 - abs(drifts) ** 2 * excess
    meets = (closing > 0) & (margin >= 0)
    seconds = excess / np.where(meets, closing + np.sqrt(abs(margin)), 1)
    return np.where(excess <= 0, 0, np.where(meets, seconds, np.inf)).clip(max=LONGEST_WARNING)


def lost_time(simulator: Simulator) -> np.ndarray:
    """[N] seconds that a person has lost so far, on average; NaN without people."""
    people, counts = simulator.world.people, simulator.episodes["person_count"]
    present = np.arange(people.shape[1]) < counts[:, None]
    return (people["lost"] * present).sum(axis=1) / np.where(counts > 0, counts, np.nan)


def lost_without_robot(task: Task, orders: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """`lost_time` after so many steps of the episodes that `orders` name, with nobody to avoid."""
    own, lost = task.simulator, np.empty(len(orders))
    unseen = own.manner._replace(visible=False)
    count = min(_ENVS, len(orders))
    alone = Simulator(task.scene, count, own.people, own.device.name, unseen, own.route)
    by_length = np.argsort(steps)
    for first in range(0, len(orders), alone.count):
        batch = np.resize(by_length[first : first + alone.count], alone.count)
        given = orders[batch]
        given["kind"], given["command"], given["beep"] = RESET, 0, False
        alone.advance(given)
        for step in range(steps[batch].max()):
            given["kind"] = np.where(step < steps[batch], STEP, WAIT)
            alone.advance(given)
        lost[batch] = lost_time(alone)
    return lost
