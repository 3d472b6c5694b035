"""What a car makes of its camera and IMU: labels of what is round it, and from odometry and
recognised places its own idea of where it is on its route."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from passerby.core.footage import grey
from passerby.core.perception_settings import PerceptionSettings
from passerby.core.route import (
    CODE_SIZE,
    COMMAND_SIZE,
    LABELLED_SIZE,
    LANE_BANDS,
    POINTS,
    TIME_STEP,
    RouteCar,
)
from passerby.estimation.route_following import PoseFilter, seen_from
from passerby.models.images import channels_last
from passerby.models.precision import quick_maths
from passerby.models.tensors import device_of
from passerby.perception.label_summary import WAY_METRES, in_the_way, summarise_labels
from passerby.perception.odometry import STEP_SCALE, OdometryNetwork
from passerby.perception.place import DESCRIPTOR_SIZE, OFFSET_SCALE, PlaceNetwork
from passerby.perception.segmenter import Segmenter
from passerby.sim.sensors.street_camera import CAMERA

Views = Callable[[int, int, int], np.ndarray]
"""The pictures that were recorded along an environment's route: from one point on, so many."""

_VIEWS_AT_ONCE = 16


class Senses(nn.Module):
    """The three networks, by the names of the methods that train them."""

    def __init__(self, settings: PerceptionSettings) -> None:
        super().__init__()
        self.place, self.segmenter = PlaceNetwork(settings), Segmenter(settings)
        self.odometry = OdometryNetwork(settings)
        channels_last(self)


class Fusion:
    """For a batch of cars. It does `without` places, labels or odometry if told to."""

    def __init__(self, senses: Senses, count: int, views: Views, without: str = "nothing") -> None:
        self.senses, self._views, self._without = senses, views, without
        self.filter, self._fresh = PoseFilter(count), np.ones(count, bool)
        self._last = np.zeros((count, CAMERA.height, CAMERA.width), np.uint8)
        self._kept = np.zeros((2, 1, count, senses.odometry.fusion.hidden_size), np.float32)
        self._places = np.zeros((count, POINTS, DESCRIPTOR_SIZE), np.float32)
        self._described = np.zeros(count, int)
        self._code, self._velocity = (np.zeros((count, n), np.float32) for n in (CODE_SIZE, 3))

    def reset(self, where: np.ndarray) -> None:
        self.filter.reset(where)
        self._fresh |= where
        self._kept[:, :, where] = self._described[where] = self._velocity[where] = 0

    def read(self, observation: dict[str, np.ndarray], envs: np.ndarray) -> dict[str, np.ndarray]:
        """Take in the next frame of these environments. The others' rows stay as they were."""
        images, routes = observation["image"][envs], observation["route"][envs]
        self._reckon(envs, grey(images), observation["imu"])
        labelled, likeness = np.zeros((len(envs), LABELLED_SIZE)), np.zeros(len(envs))
        if self._without != "places":
            likeness = self._recognise(envs, routes, images)
        way, blocked = self.filter.follow(envs, routes), np.zeros((len(envs), 2 * LANE_BANDS))
        if self._without != "labels":
            with quick_maths(torch.device("cpu")):
                labels = self.senses.segmenter.label(images)
            labelled = summarise_labels(labels)
            own = self.filter.along[envs], self.filter.poses[envs]
            blocked = in_the_way(labels, seen_from(routes, *own, WAY_METRES))
        velocity = self._velocity[envs] / RouteCar.limits
        self._code[envs] = np.column_stack([labelled, way, blocked, velocity, likeness])
        goal = self._code[:, LABELLED_SIZE:][:, :COMMAND_SIZE]
        return {"code": self._code, "goal": goal, "velocity": self._velocity}

    @torch.no_grad()
    def _reckon(self, envs: np.ndarray, greys: np.ndarray, imu: np.ndarray) -> None:
        pairs = np.stack([self._last[envs], greys], -1)[~self._fresh[envs]]
        moved, network = envs[~self._fresh[envs]], self.senses.odometry
        self._last[envs], self._fresh[envs] = greys, False
        if self._without == "odometry" or not len(moved):
            self.filter.move(moved, None)
            return
        inputs = network.look_at(pairs), imu[moved], np.full(len(moved), TIME_STEP, np.float32)
        tensors = (torch.tensor(each[:, None], device=device_of(network)) for each in inputs)
        kept = torch.tensor(self._kept[:, :, moved], device=device_of(network))
        steps = (network(*tensors, kept)[:, 0].numpy(force=True) * STEP_SCALE)[:, [0, 1, 5]]
        steps[:, 1] -= CAMERA.x * steps[:, 2]  # from the camera's to the car's
        self._kept[:, :, moved], self._velocity[moved] = kept.numpy(force=True), steps / TIME_STEP
        self.filter.move(moved, steps)

    def _recognise(self, envs: np.ndarray, routes: np.ndarray, images: np.ndarray) -> np.ndarray:
        """Returns the cosine of the most alike view. Views are described as the car nears them."""
        describe, near = self.senses.place.describe, self.filter.near_views(envs).clip(0)
        for env, last in zip(envs.tolist(), near[:, -1].tolist(), strict=True):
            while (first := self._described[env]) <= last:
                views = self._views(env, first, _VIEWS_AT_ONCE)
                self._places[env, first:][:_VIEWS_AT_ONCE] = describe(views)
                self._described[env] += _VIEWS_AT_ONCE
        network, known = self.senses.place, self._places[envs[:, None], near]
        own = describe(images)[:, None]
        with torch.no_grad():
            both = (torch.as_tensor(each, device=device_of(network)) for each in (own, known))
            offsets = network.offset(*both).numpy(force=True) * OFFSET_SCALE
        self.filter.recognise(envs, routes, cosines := (own * known).sum(-1), offsets)
        return cosines.max(1)

    def arrays(self) -> dict[str, np.ndarray]:
        """All that it remembers, and not as copies."""
        own = {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}
        return own | vars(self.filter)
