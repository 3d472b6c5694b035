"""Filling a town with traffic, and logging a few seconds of it."""

from typing import NamedTuple

import numpy as np

from passerby.core.car import CONTROLLED_STEPS, REPLAYED_STEPS, TIME_STEP
from passerby.core.jit import kernel
from passerby.core.plane import direction, scaled
from passerby.formats.traffic_log import LIGHT, POSE, USER, TrafficLog, User
from passerby.scenes.town.lanes import NONE, Network
from passerby.scenes.town.layout import Town
from passerby.sim.traffic.flow import (
    DRIVER,
    GRID_SIDE,
    WALKER,
    Flow,
    Rules,
    advance,
    light_colour,
    put_on,
)

SPEEDS = 5.0, 14.0  # m/s that drivers want on an open street

_WARM_UP_STEPS = 80
_LANE_PER_DRIVER, _LEAST_SPACING = 42.0, 12.0  # metres
_CYCLISTS, _WALKED = 0.05, 0.5  # shares of the drivers, and of the crossings


class TownLog(NamedTuple):
    log: TrafficLog
    gives_way: np.ndarray  # [steps, users]: whether it is braking for a road user


def populate(
    town: Town, random: np.random.Generator, busy: bool = False
) -> tuple[Flow, np.ndarray]:
    """And the USERs: its drivers, its pedestrians, then the parked cars. In a `busy` town, every
    crossing has a pedestrian."""
    ways = town.network.ways
    places = [
        (lane, along)
        for lane in np.flatnonzero(ways["junction"] == NONE).tolist()
        for along in np.arange(1, ways["length"][lane] - 4, _LEAST_SPACING)
        if random.random() < _LEAST_SPACING / _LANE_PER_DRIVER
    ]
    (walked,) = ((random.random(len(town.crossings)) < _WALKED) | busy).nonzero()
    users = np.zeros(len(places) + len(walked) + len(town.parked), USER)
    users["length"], users["width"] = random.uniform((4, 1.75), (5.3, 2.1), (len(users), 2)).T
    users[len(places) :][: len(walked)] = 0.7, 0.7, User.PEDESTRIAN
    cycles = random.random(len(places)) < _CYCLISTS
    users[: len(places)][cycles] = 1.8, 0.7, User.CYCLIST

    drivers = np.zeros(len(places), DRIVER)
    drivers["random_state"] = random.integers(2**63, size=len(drivers))
    drivers["length"], drivers["width"] = (
        users[name][: len(places)] for name in ("length", "width")
    )
    traits = random.uniform((0.75, 1.2, -0.25), (1.08, 2.8, 0.25), (len(drivers), 3))
    drivers["haste"], drivers["pep"], drivers["offset"] = traits.T
    drivers["top_speed"] = np.where(cycles, *SPEEDS)
    lanes, alongs = np.reshape(places, (-1, 2)).T
    _put_all_on(drivers, town.network, lanes.astype(int), alongs.copy())

    walkers = np.zeros(len(walked), WALKER)
    walkers["crossing"], walkers["facing"] = walked, 1
    walkers["pace"] = random.uniform(1.0, 1.7, len(walkers))
    walkers["onward"] = random.choice([-1, 1], len(walkers))
    walkers["target"] = np.where(walkers["onward"] == 1, 1, 2)
    kerb, start = (
        town.crossings["path"][walked, walkers["target"] - back * walkers["onward"]]
        for back in (0, 1)
    )
    walkers["position"] = kerb + (start - kerb) * random.uniform(0.1, 1, len(walkers))
    walkers["pause"] = random.uniform(0, 6, len(walkers))
    taken = np.zeros((GRID_SIDE, GRID_SIDE), np.int16)
    return Flow(drivers, walkers, np.zeros(len(ways), np.int64), taken), users


def log_town(
    name: str,
    town: Town,
    random: np.random.Generator,
    steps: int = REPLAYED_STEPS + CONTROLLED_STEPS + 1,
    warm_up: int = _WARM_UP_STEPS,
) -> TownLog:
    """Everyone starts at rest, `warm_up` steps before the log does."""
    (flow, users), links = populate(town, random), town.stop_lines("has_lights")
    poses, lights = np.zeros((steps, len(users)), POSE), np.zeros((steps, len(links)), LIGHT)
    gives_way, parked = np.zeros(poses.shape, bool), poses[:, len(users) - len(town.parked) :]
    poses["valid"], (parked["position"], parked["facing"]) = True, town.parked.T
    lights["position"] = town.network.spots["position"][town.network.ways["first"][links]]
    rules = Rules(town.network, town.crossings, town.cycles)
    _record(flow, rules, warm_up, links, poses, lights, gives_way)
    return TownLog(TrafficLog(name, users, poses, town.segments(), lights), gives_way)


@kernel
def _put_all_on(
    drivers: np.ndarray, network: Network, lanes: np.ndarray, alongs: np.ndarray
) -> None:
    for index in range(len(drivers)):
        put_on(drivers[index], network, lanes[index], alongs[index])


@kernel
def _record(
    flow: Flow,
    rules: Rules,
    warm_up: int,
    links: np.ndarray,
    poses: np.ndarray,
    lights: np.ndarray,
    gives_way: np.ndarray,
) -> None:
    for step in range(-warm_up, len(poses)):
        clock = (step + warm_up) * TIME_STEP
        advance(flow, rules, clock)
        if step < 0:
            continue
        for index, driver in enumerate(flow.drivers):
            pose, facing = poses[step, index], direction(driver.yaw)
            pose.position, pose.facing = driver.position, facing
            pose.velocity, gives_way[step, index] = scaled(facing, driver.speed), driver.gives_way
        for index, walker in enumerate(flow.walkers):
            pose = poses[step, len(flow.drivers) + index]
            pose.position, pose.facing = walker.position, walker.facing
            pose.velocity = walker.velocity
        for index, number in enumerate(links):
            link = rules.network.ways[number]
            lights[step, index].colour = light_colour(rules.cycles, link.junction, link.axis, clock)
