"""Pictures of generated towns with their true labels, places and motion."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np

from passerby.core.footage import Clip, Labelled, Pairs, Traversals, grey
from passerby.core.plane import to_points
from passerby.core.route import HARDEST, TIME_STEP
from passerby.core.seeding import derive_seed
from passerby.formats.traffic_log import TrafficLog, User
from passerby.scenes.town.layout import lay_out_town
from passerby.scenes.town.scenery import Scenery, build_scenery
from passerby.sim.sensors.frame import Frames
from passerby.sim.sensors.street_camera import CAMERA, film_street
from passerby.sim.sensors.weather import NOON, draw_weather
from passerby.sim.traffic.town_log import log_town
from passerby.sim.traffic.trips import TOWNS_AT_ONCE
from passerby.tasks.route import RouteTask
from passerby.tasks.route_planner import RoutePlanner

SAME_PLACE = 5.0  # metres
_SAME_WAY = 0.5  # radians
_VIEW_SPACING = 3  # of a lane's spots, which are about a metre apart
_STRAY = 1.0, 0.2  # the most metres and radians by which a still is off its driver's pose
_PER_TOWN = 400  # stills
_LOGGED = 300  # steps of traffic that stills are drawn from


class _Location:
    """One town, with traffic that starts at rest."""

    def __init__(
        self, scenery: Scenery, place: int, split: str, random: np.random.Generator
    ) -> None:
        self._scenery, self._place, self._split, self.random = scenery, place, split, random
        self.town = scenery.towns[place]
        self.log: TrafficLog = log_town("", self.town, random, _LOGGED, warm_up=0).log
        travelled = abs(np.diff(self.log.poses["position"], axis=0)).sum(axis=0)
        self.drivers = np.flatnonzero((self.log.users["kind"] == User.VEHICLE) & (travelled > 5))

    def stills(self, count: int, strays: bool) -> tuple[np.ndarray, np.ndarray, tuple]:
        """Drivers' poses at random moments, and the traffic then. Waiting counts for little."""
        poses = self.log.poses[:, self.drivers].ravel()
        weights = abs(poses["velocity"]).astype(float) + 0.5
        picks = self.random.choice(len(poses), count, replace=False, p=weights / weights.sum())
        steps, which = np.divmod(picks, len(self.drivers))
        position, yaw = self.strayed(
            poses["position"][picks], np.angle(poses["facing"][picks]), strays
        )
        return position, yaw, (self.log, steps, self.drivers[which])

    def strayed(
        self, position: np.ndarray, yaw: np.ndarray, share: float
    ) -> tuple[np.ndarray, np.ndarray]:
        ahead, left, turn = share * self.random.uniform(-1, 1, (3, len(yaw)))
        return position + _STRAY[0] * (ahead + 1j * left) * np.exp(1j * yaw), yaw + _STRAY[1] * turn

    def film(
        self,
        position: np.ndarray,
        yaw: np.ndarray,
        traffic: tuple | None = None,
        weather: np.ndarray | None = None,
    ) -> Frames:
        """By default each frame has a weather of its own."""
        if weather is None:
            weather = draw_weather(self._split, self.random, len(yaw))
        looks = self.random.integers(2**63, size=len(weather))
        return film_street(self._scenery, self._place, position, yaw, weather, looks, traffic)


def _locations(split: str, seed: int, towns: int) -> Iterator[_Location]:
    for first in range(0, towns, TOWNS_AT_ONCE):
        numbers = range(first, min(first + TOWNS_AT_ONCE, towns))
        randoms = [np.random.default_rng(derive_seed("footage", split, seed, n)) for n in numbers]
        scenery = build_scenery(list(map(lay_out_town, randoms)), randoms)
        for place, random in enumerate(randoms):
            yield _Location(scenery, place, split, random)


def _shares(total: int, most: int) -> list[int]:
    return [min(most, total - done) for done in range(0, total, most)]


def town_labelled(split: str, seed: int, frames: int, per_town: int = _PER_TOWN) -> Labelled:
    shares = _shares(frames, per_town)
    images = np.empty((frames, CAMERA.height, CAMERA.width, 3), np.uint8)
    labels = np.empty(images.shape[:3], np.uint8)
    for number, location in enumerate(_locations(split, seed, len(shares))):
        filmed = location.film(*location.stills(shares[number], strays=True))
        rows = slice(number * per_town, (number + 1) * per_town)
        images[rows], labels[rows] = filmed.image, filmed.labels
    return Labelled(images, labels, [f"{number:06}" for number in range(frames)])


def town_pairs(split: str, seed: int, count: int) -> Pairs:
    """One view among traffic, and one of the empty street from nearby, in other weather."""
    shares = _shares(count, _PER_TOWN)
    first, second = np.empty((2, count, CAMERA.height, CAMERA.width, 3), np.uint8)
    places, offsets = np.empty(count, complex), np.empty((count, 3), np.float32)
    for number, location in enumerate(_locations(split, seed, len(shares))):
        position, yaw, traffic = location.stills(shares[number], strays=False)
        rows = slice(number * _PER_TOWN, (number + 1) * _PER_TOWN)
        one, other = (location.strayed(position, yaw, share) for share in (1.0, 0.5))
        first[rows], second[rows] = location.film(*one, traffic).image, location.film(*other).image
        apart = (one[0] - other[0]) * np.exp(-1j * other[1])
        offsets[rows] = np.column_stack([apart.real, apart.imag, one[1] - other[1]])
        places[rows] = position / SAME_PLACE + 1000 * number
    return Pairs(first, second, places, offsets)


def town_traversals(
    split: str, seed: int, queries: int, per_town: int = 100
) -> Iterator[Traversals]:
    """For each town: its empty lanes at noon, and drivers' views in the split's weather."""
    shares = _shares(queries, per_town)
    for share, location in zip(shares, _locations(split, seed, len(shares)), strict=True):
        spots = location.town.network.spots[::_VIEW_SPACING]
        references = location.film(spots["position"], np.angle(spots["ahead"]), weather=NOON).image
        position, yaw, traffic = location.stills(share, strays=False)
        matches = abs(position[:, None] - spots["position"]) < SAME_PLACE
        matches &= abs(np.angle(spots["ahead"] * np.exp(-1j * yaw[:, None]))) < _SAME_WAY
        names = ([f"{number:06}" for number in range(size)] for size in (len(spots), share))
        yield Traversals(references, location.film(position, yaw, traffic).image, matches, *names)


def town_clips(split: str, seed: int) -> Iterator[Clip]:
    """Endless drives along routes, from rest, by a driver who weaves and changes pace. Every other
    one is in traffic."""
    tasks = [
        RouteTask(1, level=level, split=split, seed=derive_seed("clips", seed, level))
        for level in (HARDEST, HARDEST - 1)
    ]
    for number, task in enumerate(cycle(tasks)):
        driver, moments, seen = RoutePlanner(task, whim=1.0), [], task.reset()
        while True:
            moments.append((seen["image"][0].copy(), seen["imu"][0].copy(), task.poses[0]))
            if task.scores["outcome"][0]:
                break
            task.step(driver.act(seen))
        images, imu, poses = map(np.stack, zip(*moments, strict=True))
        camera = to_points(poses) + CAMERA.x * np.exp(1j * poses[:, 2])
        intervals = np.full(len(images) - 1, TIME_STEP)
        yield Clip(
            f"drive {number}", grey(images), imu[1:], intervals, _matrices(camera, poses[:, 2])
        )


def _matrices(position: np.ndarray, yaw: np.ndarray) -> np.ndarray:
    poses = np.tile(np.eye(4), (len(yaw), 1, 1))
    poses[:, 0, 0] = poses[:, 1, 1] = np.cos(yaw)
    poses[:, 1, 0], poses[:, 0, 1] = np.sin(yaw), -np.sin(yaw)
    poses[:, 0, 3], poses[:, 1, 3] = position.real, position.imag
    return poses
