"""Task `route`: follow a route across a town, by a camera and an IMU."""

import math

import numpy as np
from numpy.typing import ArrayLike

from passerby.core.errors import InputError, require_whole
from passerby.core.footage import IMU_SAMPLES
from passerby.core.jit import record
from passerby.core.route import (
    HARDEST,
    LARGEST_COMMAND,
    POINTS,
    TIME_STEP,
    WIDTH,
    Column,
    RouteCar,
)
from passerby.core.seeding import derive_seed
from passerby.estimation.route_following import advanced, offsets
from passerby.formats.traffic_log import User
from passerby.scenes.town.streets import LANE_WIDTH
from passerby.sim.sensors.imu import BIAS, GRAVITY
from passerby.sim.sensors.street_camera import draw_street, film_street, new_street_frames
from passerby.sim.sensors.weather import NOON, WEATHER, draw_weather
from passerby.sim.state import new_world
from passerby.sim.step import RESET, STEP, WAIT
from passerby.sim.traffic.contact import NOBODY
from passerby.sim.traffic.trip import CAR, Trip, drive_on
from passerby.sim.traffic.trips import new_trip
from passerby.tasks.base import BatchedTask, Observation, checked_commands, plain_fields
from passerby.tasks.judge import COLLIDED, SUCCEEDED, Outcome

GOAL_RADIUS = 2.0
MOST_CARS = 1024
IN_LANE = (LANE_WIDTH - WIDTH) / 2  # metres off its middle
LANE_COST, STEERING_COST, COLLISION_COST = 1.0, 1.0, 25.0  # per metre outside, radian, and crash

_SLOWEST, _GRACE = 10 / 3.6, 10.0  # m/s, and seconds
_START_SPREAD = 0.3, 0.05  # the most metres and radians by which it starts off its route
_MOST_PEOPLE, _MOST_PROPS = 80, 640

SCORE = record(
    reward=np.float64,  # this and the next: of the last step
    progress=np.float64,  # metres gained along the route
    offset=np.float64,  # metres left of it
    outcome=np.int64,
    time_limit=np.int64,
    next_level=np.int64,
    steered=np.float64,  # radians by which the steering has changed, in all
    strayed=np.int64,  # steps outside its lane
)


class RouteTask(BatchedTask):
    """It senses an `image` [N, 64, 128, 3], and the `imu`'s [N, 10, 6] samples since the last one.
    Its `route` [N, POINTS, Column] is in the frame of the route's own start, and never changes.
    Nothing says where the car is, but it may ask for the `views` along its route."""

    name, time_step, largest_command, robot = "route", TIME_STEP, LARGEST_COMMAND, RouteCar()

    def __init__(
        self,
        count: int,
        *,
        level: int | None = HARDEST,
        busy: bool = False,
        split: str = "train",
        seed: int = 0,
        reuse_arrays: bool = True,
    ) -> None:
        """Without a `level`, each environment goes up one after a success, and else down one.
        `busy` doubles the pedestrians."""
        super().__init__(count, split, reuse_arrays)
        require_whole("the number of environments", count, 1, MOST_CARS)
        if level is not None:
            require_whole("--level", level, 0, HARDEST)
        self.level, self._busy, self.trips = level, busy, dict[int, Trip]()
        self.scores, self._cars = np.zeros(count, SCORE), np.zeros(count, CAR)
        self.world = new_world(count, _MOST_PEOPLE, _MOST_PROPS, 0)
        self.routes = np.zeros((count, POINTS, len(Column)))
        """In the towns' frames."""
        self._weather, self._frames = np.zeros(count, WEATHER), new_street_frames(count)
        self._imu = np.zeros((count, IMU_SAMPLES, 6), np.float32)
        self._told = self.routes.astype(np.float32)
        self.restart(seed)

    @property
    def episodes(self) -> np.ndarray:
        return self._cars

    @property
    def observation(self) -> Observation:
        return {"image": self._frames.image, "imu": self._imu, "route": self._told}

    @property
    def poses(self) -> np.ndarray:
        """[N, 3]: the true x, y and yaw."""
        position = self._cars["position"]
        return np.column_stack([position.real, position.imag, self._cars["yaw"]])

    def views(self, env: int, first: int = 0, count: int = POINTS) -> np.ndarray:
        """[count, 64, 128, 3]: pictures from these points of the route, taken beforehand in the
        empty streets at noon."""
        if (trip := self.trips.get(env)) is None:
            raise InputError(
                f"environment {env} has no route; check its number, and reset it first"
            )
        require_whole("first", first, 0, POINTS - 1)
        require_whole("count", count, 1, POINTS)
        x, y, yaw = trip.route.points[first : first + count, :3].T
        return film_street(trip.scenery, trip.place, x + 1j * y, yaw, NOON, np.zeros(1)).image

    def restart(self, seed: int) -> None:
        super().restart(seed)
        self.scores["next_level"] = 0

    def commands(self, actions: ArrayLike) -> np.ndarray:
        """[N, 2]: acceleration and steering."""
        actions = np.asarray(actions)
        if actions.dtype.kind not in "iuf" or actions.shape != (self.count, 2):
            raise InputError(
                f"expected {self.count} actions of 2 numbers each; "
                f"got shape {actions.shape} of {actions.dtype}"
            )
        return checked_commands(actions, LARGEST_COMMAND, "acceleration, steering")

    def _obey(self, orders: np.ndarray, commands: np.ndarray) -> None:
        (starting,), (stepping,) = (orders == RESET).nonzero(), (orders == STEP).nonzero()
        if self.scores["outcome"][stepping].any():
            raise InputError("an episode that has ended must be reset before its next step")
        if not self.reuse_arrays:
            self._frames = self._frames._replace(image=self._frames.image.copy())
            self._imu, self._told = self._imu.copy(), self._told.copy()
        for env in starting.tolist():
            level = self.scores["next_level"][env] if self.level is None else self.level
            self._start(env, self.next_episode, int(level))
            self.next_episode += 1
        turned = abs(commands[:, 1] - self._cars["steering"])
        for env in stepping.tolist():
            own = self.world.props[env], self.world.people[env], self._imu[env]
            drive_on(self._cars, env, commands[env], *self.trips[env][2:], *own)
        self._judge(stepping, turned[stepping])
        self._look((orders != WAIT).nonzero()[0])

    def _start(self, env: int, number: int, level: int) -> None:
        random, world = np.random.default_rng(derive_seed(self.key, number)), self.world
        trip, shown = new_trip(self.key, number, level, self._busy, random)
        world.episodes[env] = shown.episodes[0]
        world.props[env, : shown.props.size] = shown.props[0]
        world.people[env, : shown.people.size] = shown.people[0]
        world.episodes["place"][env], world.episodes["look"][env] = (
            trip.place,
            random.integers(2**63),
        )
        points = self.routes[env] = trip.route.points
        self.trips[env], self._weather[env] = trip, draw_weather(self.split, random, 1)[0]

        start, yaw = complex(*points[0, :2]), points[0, Column.HEADING]
        local = (points[:, 0] + 1j * points[:, 1] - start) * np.exp(-1j * yaw)
        self._told[env] = np.column_stack([local.real, local.imag, points[:, 2:]])
        self._told[env, :, Column.HEADING] -= yaw

        self._cars[env] = self.scores[env] = 0
        car, (left, turn) = self._cars[env], random.uniform(-1, 1, 2) * _START_SPREAD
        car["number"], car["level"], car["hit"] = number, level, NOBODY
        car["position"], car["yaw"] = start + 1j * left * np.exp(1j * yaw), yaw + turn
        car["random_state"], car["imu_bias"] = random.integers(2**63), random.normal(0, BIAS)
        self._imu[env] = car["imu_bias"] + (0, 0, GRAVITY, 0, 0, 0)
        seconds = points[0, Column.TO_GOAL] / _SLOWEST + _GRACE
        self.scores["time_limit"][env] = math.floor(seconds / TIME_STEP)
        self.scores["next_level"][env] = level

    def _judge(self, envs: np.ndarray, turned: np.ndarray) -> None:
        cars, scores = self._cars[envs], self.scores[envs]
        routes, poses = self.routes[envs], self.poses[envs]
        along = self._cars["along"][envs] = advanced(routes, cars["along"], poses)
        scores["progress"], scores["offset"] = (
            along - cars["along"],
            offsets(routes, along, poses).imag,
        )
        goals = np.array([self.trips[env].route.goal for env in envs.tolist()])
        endings = {
            Outcome.HIT_PERSON: cars["hit"] == User.PEDESTRIAN,
            Outcome.HIT_VEHICLE: cars["hit"] != NOBODY,
            Outcome.OFF_ROAD: cars["off_road"],
            Outcome.SUCCESS: abs(cars["position"] - goals) < GOAL_RADIUS,
            Outcome.TIMEOUT: cars["steps"] >= scores["time_limit"],
        }
        outcome = scores["outcome"] = np.select(list(endings.values()), list(endings))
        outside = (abs(scores["offset"]) - IN_LANE).clip(0, LANE_WIDTH)
        costs = LANE_COST * outside + STEERING_COST * turned + COLLISION_COST * COLLIDED[outcome]
        scores["reward"] = scores["progress"] - costs
        scores["steered"] += turned
        scores["strayed"] += outside > 0
        scores["next_level"] = (cars["level"] + 2 * SUCCEEDED[outcome] - 1).clip(0, HARDEST)
        self.scores[envs] = scores

    def _look(self, envs: np.ndarray) -> None:
        world, cars = self.world, self._cars
        world.robots["position"], world.robots["yaw"] = cars["position"], cars["yaw"]
        world.episodes["steps"] = cars["steps"]
        sceneries = [self.trips[env].scenery for env in envs.tolist()]
        for scenery in {id(each): each for each in sceneries}.values():
            own = envs[[each is scenery for each in sceneries]]
            draw_street(scenery, world, own, self._weather, self._frames)

    def state(self) -> dict[str, np.ndarray]:
        """Everything that decides the future, as plain arrays by name."""
        arrays = {name: each.copy() for name, each in self._changing().items()}
        started = np.column_stack([self._cars["number"], self._cars["level"]])
        return arrays | {"started": started, "next_episode": np.array(self.next_episode)}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        for env in state["started"][:, 0].argsort().tolist():
            self._start(env, *state["started"][env].tolist())
        for name, each in self._changing().items():
            each[...] = state[name]
        self.next_episode = int(state["next_episode"])
        self._look(np.arange(self.count))

    def _changing(self) -> dict[str, np.ndarray]:
        own = {"cars": self._cars, "scores": self.scores}
        own |= {"props": self.world.props, "people": self.world.people}
        for env, trip in self.trips.items():
            own |= {f"drivers-{env}": trip.flow.drivers, f"walkers-{env}": trip.flow.walkers}
        holders = {f"holders-{env}": trip.flow.holders for env, trip in self.trips.items()}
        return plain_fields(own) | holders | {"imu": self._imu}
