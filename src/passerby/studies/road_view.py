"""Traffic from above, with north up."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from passerby.core.car import FIELD_OF_VIEW, GOAL_RADIUS, REPLAYED_STEPS
from passerby.core.errors import InputError
from passerby.core.route import LENGTH, WIDTH
from passerby.formats.traffic_log import DARK, USER, Road, TrafficLog, User
from passerby.rollout.driving import Driven
from passerby.sim.sensors.cone_image import FRONT, GOAL, GROUND, OWN, ROAD_COLOURS, USER_COLOURS
from passerby.studies.overhead import OverheadView, framing

_MARGIN, _LEAST_SPAN = 12.0, 45.0  # metres
_CORNERS = np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j])
_LOGGED = 120, 255, 140
_ROUTE_CAR = np.array([(LENGTH, WIDTH, User.VEHICLE)], USER)[0]


class RoadView(OverheadView):
    """A log's roads, framed to hold these points."""

    def __init__(self, log: TrafficLog, points: np.ndarray, side: int) -> None:
        super().__init__(*framing(points, _MARGIN, _LEAST_SPAN), side, GROUND)
        self._log, draw = log, ImageDraw.Draw(self._ground)
        for start, end, kind in log.segments.tolist():
            colour = tuple(ROAD_COLOURS[kind].tolist())
            if kind == Road.STOP_SIGN:
                self._disc(draw, start, 0.7, fill=colour)
            else:
                draw.line(self._pixels(np.array([start, end])), colour, width=2)

    def traffic(self, step: int) -> np.ndarray:
        """[side, side, 3] uint8: everyone at a step of the log."""
        return self._finished(self._with_users(step, None)[0])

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
        return self._finished(picture)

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
        return self._finished(picture)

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
