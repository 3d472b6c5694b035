"""Setting up a driver, and running it as a ROS 2 node. Only a patrol imports torch."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from passerby.apps.localize import Numbers, start_on
from passerby.core.drive_settings import DriveSettings
from passerby.core.errors import InputError
from passerby.core.grid import FREE, OCCUPIED, OccupancyGrid
from passerby.core.people_settings import ModelChoice, PatrolSettings
from passerby.core.pose import Pose
from passerby.core.scans import Beams, Scan
from passerby.core.signals import ENDING, deferred
from passerby.formats.ros_map import read_navigable_map
from passerby.robot.driver import Driver
from passerby.robot.patrol import Patrol
from passerby.robot.policy_file import PolicyFile
from passerby.robot.ros.topics import TopicNames
from passerby.robot.routes import Route


def new_driver(
    policy: Path, settings: DriveSettings, map_path: Path | None, start: Numbers | None
) -> Driver:
    file, grid = PolicyFile(policy), None if map_path is None else read_navigable_map(map_path)
    driver = Driver(file, settings, grid)
    if start is not None:
        driver.place((grid and start_on(grid, start)) or Pose.of(*start))
    _warm_up(file, settings, grid is not None)
    return driver


def new_patrol(driver: Driver, models: ModelChoice, settings: PatrolSettings) -> Patrol:
    try:
        from passerby.perception.eyes import CameraEyes
        from passerby.perception.finder import Finder
    except ImportError as error:
        raise InputError("--patrol needs the full install, with the extra `people`") from error
    eyes = CameraEyes(Finder(models), driver.senses, driver.policy.card.wheeled.camera)
    return Patrol(driver, eyes, settings)


def drive(
    driver: Driver, names: TopicNames, localhost: bool, sim_time: bool, patrol: Patrol | None
) -> dict[str, Any]:
    from passerby.robot.ros.bus import Bus
    from passerby.robot.ros.node import Node

    with deferred(*ENDING) as must_end:
        node = Node(driver, Bus(names.namespace, localhost), names, sim_time, patrol)
        node.run(must_end)
    return {state: node.tally[state] for state in ("arrived", "stopped", "holding", "alerts")}


def _warm_up(policy: PolicyFile, settings: DriveSettings, has_map: bool) -> None:
    """Load every kernel now, in a made-up room, so that none is compiled under way."""
    policy.step({name: blank[0] for name, blank in policy.blanks.items()}, policy.new_memory())
    if settings.no_laser:
        return
    cells = np.pad(np.full((30, 30), FREE, np.uint8), 1, constant_values=OCCUPIED)
    room = OccupancyGrid(cells, 0.1, (-1.6, -1.6, 0.0)) if has_map else None
    driver = Driver(policy, replace(settings, search=False), room)
    driver.place(Pose())
    scan = Scan(np.full(720, 1.5, np.float32), Beams(0j, 0.0, math.tau / 720, 0.1, 200.0))
    for now in (1.0, 2.0):
        driver.where.take_odometry(Pose(), np.zeros(3), now, now)
        driver.take_scan(scan, now, now)
    if driver.where.chart is not None:
        Route(driver.where.chart.roads, 0j).waypoint(0j)
