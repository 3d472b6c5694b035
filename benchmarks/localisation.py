"""AMCL on two real recordings, and what it recovers from in the square room.

python benchmarks/localisation.py DATA > results/localisation.json
"""

import json
import math
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from passerby.apps.localize import read_log
from passerby.core.pose import Pose
from passerby.core.scans import Scan
from passerby.estimation.amcl import Amcl
from passerby.estimation.field import Field
from passerby.estimation.mapping import map_of
from passerby.estimation.scan_matching import LaserOdometry
from passerby.formats.ros_map import read_navigable_map
from passerby.formats.scan_log import ScanLog
from passerby.rollout.evaluate import Trial
from passerby.scenes.catalog import load_scene
from passerby.tasks.maps import place_map

SEEDS = range(10)
TURTLEBOT_START, TURTLEBOT_END = Pose.of(6.44, -8.89, 1.70), 8.15 - 14.71j


def errors(log: ScanLog, field: Field, start: Pose | None, seed: int, rows: list) -> np.ndarray:
    """Over the scans of these rows. The odometry shows no motion where they jump."""
    amcl, odometry, found = Amcl(field, start, seed=seed), Pose(), []
    for before, row in zip([rows[0], *rows], rows, strict=False):
        if row == before + 1:
            odometry = odometry.then(log.odometry[before].motion_to(log.odometry[row]))
        found.append(amcl.update(log.scans[row], odometry).position - log.mapped[row].position)
    return np.abs(found)


def intel(data: Path) -> dict:
    log, rows = read_log(data / "laser/intel_910.clf", None, None), list(range(910))
    field = Field(map_of(log.scans, log.mapped, 0.05))
    halved = Field(map_of(log.scans[::2], log.mapped[::2], 0.05))

    def figures(runs: list[np.ndarray]) -> dict:
        return {
            "median": [np.median(run) for run in runs],
            "within_half_metre": [np.mean(run < 0.5) for run in runs],
        }

    def scans_to_settle(run: np.ndarray) -> int:
        return int(np.flatnonzero(np.append(True, run > 0.5))[-1])

    jumps = np.random.default_rng(0).integers(20, 850, (50, 2)).tolist()
    kidnapped = [[*range(a - 20, a), *range(b, b + 60)] for a, b in jumps]
    return {
        "known_start": figures([errors(log, field, log.mapped[0], s, rows) for s in SEEDS]),
        "no_start": figures([errors(log, field, None, s, rows) for s in SEEDS]),
        "scans_not_in_the_map": figures(
            [errors(log, halved, log.mapped[0], s, rows)[1::2] for s in SEEDS]
        ),
        "scans_to_recover_of_60": [
            scans_to_settle(errors(log, field, log.mapped[own[0]], seed, own)[20:])
            for seed, own in enumerate(kidnapped)
        ],
    }


def turtlebot(data: Path) -> dict:
    folder = data / "bags/turtlebot4"
    log = read_log(folder / "macfirst_floor_take_2", None, None)
    field = Field(read_navigable_map(folder))
    matched = list(map(LaserOdometry(Pose()).update, log.scans))

    def last_error(seed: int, odometry: list[Pose], knows_start: bool = True) -> float:
        off = Pose(0.7 * np.exp(1j * math.tau * seed / len(SEEDS)), 0.3 * (-1) ** seed)
        amcl = Amcl(field, TURTLEBOT_START.then(off) if knows_start else None, seed=seed)
        return abs(list(map(amcl.update, log.scans, odometry))[-1].position - TURTLEBOT_END)

    return {
        "wheels": [last_error(seed, log.odometry) for seed in SEEDS],
        "laser": [last_error(seed, matched) for seed in SEEDS],
        "no_start": [last_error(seed, log.odometry, False) for seed in SEEDS],
        "laser_odometry_alone": abs(TURTLEBOT_START.then(matched[-1]).position - TURTLEBOT_END),
    }


def square_room(trials: int = 200) -> dict:
    """The robot turns on the spot among moving cylinders. After 5 steps its odometry is thrown."""
    trial = replace(Trial(load_scene("room-dynamic"), task_name="lidar"), odometry="drifting")
    task, shares = trial.task(1, laser=True), {}
    field = Field(place_map(task.scene, 0))
    for degrees in (None, 15, 30, 45, 60, 90):
        right = twin = 0
        for seed in range(trials):
            seen, robot = task.reset(), task.simulator.robots[0]
            amcl = Amcl(field, degrees and Pose.of(*seen["odometry"][0]), (0.05, 0.03), seed)
            for step in range(25):
                if step == 5 and degrees:
                    robot["reckoned_yaw"] += math.radians(degrees) * (-1) ** seed
                task.step(np.array([[0.0, 0.5]]))
                scan = Scan(seen["scan"][0], task.laser.beams)
                pose = amcl.update(scan, Pose.of(*seen["odometry"][0]))
            truth = Pose(robot["position"], robot["yaw"])
            twins = [Pose(0j, turns * math.pi / 2).then(truth) for turns in range(4)]
            found = [not each.motion_to(pose).exceeds(0.15, 0.15) for each in twins]
            right, twin = right + found[0], twin + any(found[1:])
        name = f"slip of {degrees} degrees" if degrees else "no start"
        shares[name] = {"right": right / trials, "twin": twin / trials}
    return shares


if __name__ == "__main__":
    data, began = Path(sys.argv[1]), time.perf_counter()
    results = {"intel": intel(data), "turtlebot4": turtlebot(data), "room": square_room()}
    print(json.dumps(results | {"seconds": time.perf_counter() - began}, indent=1))
