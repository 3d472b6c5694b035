"""Traffic from above, with north up."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from passerby.core.car import FIELD_OF_VIEW, GOAL_RADIUS, REPLAYED_STEPS
from passerby.core.errors import InputError
from passerby.core.plane import to_xy
from passerby.core.route import LENGTH, WIDTH
from passerby.formats.traffic_log import DARK, USER, Road, TrafficLog, User
from passerby.rollout.driving import Driven
from passerby.sim.sensors.cone_image import FRONT, GOAL, GROUND, OWN, ROAD_COLOURS, USER_COLOURS

_OVERSAMPLING = 2
_MARGIN, _LEAST_SPAN = 12.0, 45.0  # metres
_CORNERS = np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j])
_LOGGED = 120, 255, 140
_ROUTE_CAR = np.array([(LENGTH, WIDTH, User.VEHICLE)], USER)[0]


class RoadView:
    """A log's roads, framed to hold these points."""

    def __init__(self, log: TrafficLog, points: np.ndarray, side: int) -> None:
        shown, self._log, self._side = to_xy(points), log, side * _OVERSAMPLING
        self._centre = complex(*(shown.min(axis=0) + shown.max(axis=0)) / 2)
        self._scale = self._side / max(np.ptp(shown, axis=0).max() + 2 * _MARGIN, _LEAST_SPAN)
        self._ground = Image.new("RGB", (self._side, self._side), GROUND)
        draw = ImageDraw.Draw(self._ground)
        for start, end, kind in log.segments.tolist():
            colour = tuple(ROAD_COLOURS[kind].tolist())
            if kind == Road.STOP_SIGN:
                self._disc(draw, start, 0.7, fill=colour)
            else:
                draw.line(self._pixels(np.array([start, end])), colour, width=2)

    def traffic(self, step: int) -> np.ndarray:
        """[side, side, 3] uint8: everyone at a step of the log."""
        return np.asarray(self._with_users(step, None)[0].reduce(_OVERSAMPLING))

    def driving(self, driven: Driven, step: int, metres_seen: float) -> np.ndarray:
        """The same, with the car, its cone and its way in blue, and the log's in green. The episode
        holds the car's `position` and `yaw`."""
        ego, episode = driven.drive.ego, driven.episode
        picture, draw = self._with_users(REPLAYED_STEPS + step, ego)
        position, yaw, logged = (
            episode["position"][step],
            episode["yaw"][step],
            self._log.poses[:, ego],
        )
        logged, size = logged[REPLAYED_STEPS:][: len(episode["yaw"])], self._log.users[ego]
        arc = position + metres_seen * np.exp(
            1j * (yaw + FIELD_OF_VIEW * np.linspace(-0.5, 0.5, 25))
        )
        draw.polygon(self._pixels(np.append(arc, position)), (*OWN, 24))
        draw.line(self._pixels(logged["position"]), _LOGGED, width=2)
        draw.line(self._pixels(episode["position"][: step + 1]), OWN, width=4)
        self._disc(draw, logged["position"][-1], GOAL_RADIUS, outline=GOAL, width=3)
        self._box(draw, size, position, np.exp(1j * yaw), fill=OWN)
        self._box(draw, size, logged["position"][step], logged["facing"][step], outline=_LOGGED)
        return np.asarray(picture.reduce(_OVERSAMPLING))

    def following(
        self, step: int, way: np.ndarray, track: np.ndarray, yaw: float, guess: complex
    ) -> np.ndarray:
        """The same, with a route in green, a car and its track in blue, and a white ring where it
        thinks that it is."""
        picture, draw = self._with_users(step, None)
        draw.line(self._pixels(way), _LOGGED, width=2)
        draw.line(self._pixels(track), OWN, width=3)
        self._disc(draw, way[-1], GOAL_RADIUS, outline=GOAL, width=3)
        self._box(draw, _ROUTE_CAR, track[-1], np.exp(1j * yaw), fill=OWN)
        if np.isfinite(guess):
            self._disc(draw, guess, 3.0, outline="white", width=2)
        return np.asarray(picture.reduce(_OVERSAMPLING))

    def _with_users(self, step: int, but: int | None) -> tuple[Image.Image, ImageDraw.ImageDraw]:
        log, draw = self._log, ImageDraw.Draw(picture := self._ground.copy(), "RGBA")
        for index in np.flatnonzero(log.poses["valid"][step]):
            if index != but:
                user, pose = log.users[index], log.poses[step, index]
                colour = tuple(USER_COLOURS[user["kind"]].tolist())
                self._box(draw, user, pose["position"], pose["facing"], fill=colour)
        for position, colour in log.lights[step].tolist():
            if colour != DARK:
                self._disc(draw, position, 0.7, fill=tuple(ROAD_COLOURS[colour].tolist()))
        return picture, draw

    def _pixels(self, points: np.ndarray) -> list[float]:
        return (
            (to_xy(((points - self._centre) * self._scale).conj()) + self._side / 2)
            .ravel()
            .tolist()
        )

    def _box(
        self,
        draw: ImageDraw.ImageDraw,
        user: np.void,
        middle: complex,
        facing: complex,
        **style: Any,
    ) -> None:
        corners = (
            middle
            + facing * (_CORNERS.real * user["length"] + 1j * _CORNERS.imag * user["width"]) / 2
        )
        draw.polygon(self._pixels(corners), **style)
        if "fill" in style:
            draw.line(self._pixels(corners[:2]), FRONT, width=2)

    def _disc(
        self, draw: ImageDraw.ImageDraw, centre: complex, radius: float, **style: Any
    ) -> None:
        draw.circle(self._pixels(np.array([centre])), radius * self._scale, **style)


def view_of(driven: Driven, side: int) -> RoadView:
    log, ego = driven.drive
    logged = log.poses["position"][REPLAYED_STEPS:, ego][: len(driven.episode["yaw"])]
    return RoadView(log, np.append(logged, driven.episode["position"]), side)


def preview(log: TrafficLog, side: int = 1200) -> np.ndarray:
    """The whole scene, when control would start."""
    poses = log.poses[log.poses["valid"]]
    points = np.concatenate([poses["position"], log.segments["start"], [0]])
    if not len(log.poses):
        raise InputError(f"{log.name} has no objects, so it has no moment to show")
    return RoadView(log, points, side).traffic(min(REPLAYED_STEPS, len(log.poses) - 1))
