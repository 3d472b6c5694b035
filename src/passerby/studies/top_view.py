"""A scene from above, drawn with Pillow so that videos are quick to make."""

import math

import numpy as np
from PIL import ImageDraw

from passerby.rollout.evaluate import Trial
from passerby.rollout.play import Played
from passerby.scenes.rules import ARENA, CYLINDER_RADIUS, ROOM, has_floor, is_crossing
from passerby.sim.crowd import BEEP_REACH
from passerby.studies.colours import ATTENTION, BEEP, FLOOR, GOAL, PERSON, RAY, ROBOT, SOLID
from passerby.studies.overhead import OverheadView, framing

_MARGIN = 0.6  # metres
_LEAST_SPAN, _CLOSE_SPAN = 8.0, 5.0  # metres
_STEPS_PER_GLANCE = 4


class TopView(OverheadView):
    """One episode's ground, framed to hold the robot's whole way, or all of a small scene."""

    def __init__(
        self, trial: Trial, played: Played, side: int, close_to: int | None = None
    ) -> None:
        """The episode holds the fields of `rollout.evaluate.tracks`, and may hold `attention`
        and `rays`. With `close_to`, it frames just the robot at that step."""
        episode, rules = played.episode, played.place.rules
        self._trial, self._rules, self._episode = trial, rules, episode
        centre, span = (
            _framing(played)
            if close_to is None
            else (complex(episode["robot"][close_to]), _CLOSE_SPAN)
        )
        is_walled = rules.layout == ARENA or has_floor(rules.layout)
        super().__init__(centre, span, side, SOLID if is_walled else FLOOR)
        draw = ImageDraw.Draw(self._ground)
        for ring in sorted(played.outlines, key=_signed_area):  # the floor runs clockwise: first
            draw.polygon(self._pixels(ring), fill=FLOOR if _signed_area(ring) < 0 else SOLID)
        self._disc(draw, episode["target"][0], rules.goal_radius, outline=GOAL, width=5)

    def at(self, step: int, trail: int = 10) -> np.ndarray:
        """[side, side, 3] uint8: everyone at `step`, with the last `trail` steps of people's ways,
        of beeps and of whom the robot attended to most."""
        episode, robot, first = self._episode, self._trial.scene.robot, max(step - trail, 0)
        picture = self._ground.copy()
        draw = ImageDraw.Draw(picture, "RGBA")
        position = episode["robot"][step]
        if self._trial.task_name == "camera":
            facing = episode["yaw"][step] + robot.camera.yaw
            draw.polygon(self._fan(position, facing, robot.camera.field_of_view, 2.5), ROBOT + "28")
        if "rays" in episode and robot.laser is not None and trail < len(episode["action"]):
            ways = np.exp(1j * (episode["yaw"][step] + robot.laser.ray_angles))
            for end in position + episode["rays"][step] * ways:
                draw.line(self._pixels(np.array([position, end])), RAY + "70", width=2)
        for track in episode.get("cylinders", np.zeros((0, 0)))[first : step + 1].T:
            if np.isfinite(track[-1]):
                draw.line(self._pixels(track), fill=SOLID + "70", width=3)
                self._disc(draw, track[-1], CYLINDER_RADIUS, fill=SOLID)
        self._beeps(draw, first, step)
        for who in episode["who"][step][episode["who"][step] >= 0]:
            track = episode["people"][first : step + 1][episode["who"][first : step + 1] == who]
            draw.line(self._pixels(track), fill=PERSON + "70", width=3)
            self._disc(draw, track[-1], self._rules.contact_radius, fill=PERSON)
        if "attention" in episode:
            self._attention(draw, first, step)
        draw.line(self._pixels(episode["robot"][: step + 1]), fill=ROBOT, width=4)
        if "reckoned" in episode:
            draw.line(self._pixels(episode["reckoned"][: step + 1]), fill=ATTENTION, width=2)
        if self._trial.stack == "plain":  # a stack has its own
            self._disc(draw, episode["waypoint"][step], 0.12, fill=GOAL)
        self._disc(draw, position, robot.radius, fill=ROBOT)
        return self._finished(picture)

    def _beeps(self, draw: ImageDraw.ImageDraw, first: int, last: int) -> None:
        episode, angle = self._episode, math.radians(self._trial.beep_angle or 0)
        for step in first + np.flatnonzero(episode["action"][first : last + 1, 3:]):
            ahead = episode["yaw"][step] + np.angle(complex(*episode["action"][step, :2]))
            zone = self._fan(episode["robot"][step], ahead, angle, BEEP_REACH)
            draw.polygon(zone, BEEP + ("c0" if step == last else "50"))

    def _attention(self, draw: ImageDraw.ImageDraw, first: int, last: int) -> None:
        robot, people, shares = (self._episode[name] for name in ("robot", "people", "attention"))
        for row in np.flatnonzero(shares[last] > 0.05):
            width = math.ceil(0.2 * self._scale * shares[last, row])
            reach = self._rules.contact_radius + width / self._scale
            self._disc(draw, people[last, row], reach, outline=ATTENTION, width=width)
        for step in range(first + -first % _STEPS_PER_GLANCE, last, _STEPS_PER_GLANCE):
            if shares[step].any():
                seen = people[step, shares[step].argmax()]
                draw.line(self._pixels(np.array([robot[step], seen])), ATTENTION + "90", width=2)
                self._disc(draw, seen, 0.07, fill=ATTENTION + "90")

    def _fan(self, tip: complex, facing: float, angle: float, reach: float) -> list[float]:
        arc = tip + reach * np.exp(1j * (facing + np.linspace(-angle / 2, angle / 2, 25)))
        return self._pixels(np.append(arc, tip))


def _framing(played: Played) -> tuple[complex, float]:
    """The middle, and the metres across."""
    episode, layout = played.episode, played.place.rules.layout
    points, margin = np.append(episode["robot"], episode["target"]), 4 * _MARGIN
    if layout in (ARENA, ROOM):
        points, margin = np.concatenate(played.outlines), _MARGIN
    elif is_crossing(layout):
        points, margin = np.append(points, episode["people"][episode["who"] >= 0]), _MARGIN
    return framing(points, margin, _LEAST_SPAN * (layout != ROOM))


def _signed_area(ring: np.ndarray) -> float:
    return float((ring.conj() * np.roll(ring, -1)).imag.sum() / 2)
