"""Pictures of a car on its route."""

from collections.abc import Iterator

import numpy as np

from passerby.core.plane import to_points
from passerby.core.route import Column
from passerby.formats.traffic_log import LIGHT, POSE, USER, TrafficLog, User
from passerby.rollout.evaluate import PolicyMaker
from passerby.rollout.route import Followed, RouteTrial, follow_routes
from passerby.scenes.town.models import Seen
from passerby.studies.perception_plots import palette
from passerby.studies.road_view import RoadView
from passerby.tasks.route import RouteTask

_PERSON = 0.9, 0.9, User.PEDESTRIAN


def record_routes(make_policy: PolicyMaker, trial: RouteTrial, episodes: int) -> Iterator[Followed]:
    """A trial's first episodes in order, with everyone's places, and what a trained driver sees."""
    policy = make_policy(task := trial.task(1))
    fusion = getattr(policy, "fusion", None)

    def snapshot(task: RouteTask) -> dict[str, np.ndarray]:
        image, world = task.observation["image"], task.world
        shown = {"image": image, "pose": task.poses, "props": world.props, "people": world.people}
        if fusion is None:
            return shown
        return shown | {
            "labels": fusion.senses.segmenter.label(image),
            "guess": fusion.filter.poses,
        }

    return follow_routes(lambda _: policy, task, episodes, snapshot)


class RouteView:
    def __init__(self, followed: Followed, side: int) -> None:
        self._episode, route = followed.episode, followed.trip.route
        before = route.points[route.points[:, Column.TO_GOAL] > 0]
        self._way = np.append(to_points(before), route.goal)
        self._track = to_points(self._episode["pose"])
        self._guesses = np.full(len(self._track), np.nan, complex)
        if "guess" in self._episode:  # each is noted before the next frame is taken in
            turned = to_points(self._episode["guess"][1:]) * np.exp(1j * before[0, Column.HEADING])
            self._guesses[:-1] = self._way[0] + turned
        self._road = RoadView(_log_of(followed), np.append(self._way, self._track), side)

    def ahead(self, step: int) -> np.ndarray:
        """The camera's image, above the labels that the driver gives it."""
        image = self._episode["image"][step]
        if "labels" not in self._episode:
            return image
        return np.vstack([image, palette(len(Seen))[self._episode["labels"][step]]])

    def above(self, step: int) -> np.ndarray:
        own = self._track[: step + 1], self._episode["pose"][step, 2], self._guesses[step]
        return self._road.following(step, self._way, *own)


def _log_of(followed: Followed) -> TrafficLog:
    trip, episode = followed.trip, followed.episode
    cars = episode["props"][:, : len(trip.flow.drivers) - 1 + trip.streets.parked]
    people = episode["people"][:, : len(trip.flow.walkers)]
    sizes = [(car["scale_x"], car["scale_y"], User.VEHICLE) for car in cars[0]]
    users = np.array(sizes + [_PERSON] * people.shape[1], USER)
    poses = np.zeros((len(cars), len(users)), POSE)
    poses["valid"], poses["position"] = True, np.hstack([cars["position"], people["position"]])
    poses["facing"] = np.hstack([cars["facing"], np.exp(1j * people["yaw"])])
    roads = trip.scenery.towns[trip.place].segments()
    return TrafficLog("", users, poses, roads, np.zeros((len(cars), 0), LIGHT))
