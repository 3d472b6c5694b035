"""Covy's patrol: look all round, go to the largest group that stands too close, alert it, go on.

It only gives a driver its goals, so every fault that stops a driver ends the patrol."""

import cmath
import math
from collections.abc import Generator
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from passerby.core.errors import InputError
from passerby.core.people_settings import PatrolSettings
from passerby.core.pose import Pose
from passerby.core.sight import Detections, View
from passerby.estimation.locating import Locator
from passerby.estimation.watching import Watcher
from passerby.robot.driver import LONGEST_HOLD, Driver
from passerby.robot.routes import Route

_Result = TypeVar("_Result")
Steps = Generator[None, None, _Result]
"""Work that takes many ticks, and yields once for each."""

_SETTLING = 0.3  # seconds between a stop and a picture
_BLIND = 30.0  # seconds without a picture, after which it gives up
_WHOLE_VIEW, _ASIDE = 3.0, 1.5  # metres from a group, and between two views of it
_MOST_INSPECTED = 3
_SAME_GROUP = 2.0  # metres between two sightings' middles
_LEFT_IN_PEACE = 120.0  # seconds after an alert


class Sighting(NamedTuple):
    view: View
    seen: Detections
    depth: np.ndarray | None


class Eyes(Protocol):
    locator: Locator

    def look(self, after: float) -> Sighting | None:
        """Of a picture that was taken after that time and not given before; None until then."""


class Alert(NamedTuple):
    seconds: float
    members: np.ndarray  # complex, on the map


class Patrol:
    def __init__(self, driver: Driver, eyes: Eyes, settings: PatrolSettings) -> None:
        settings.check_patrol()
        if driver.where.chart is None:
            raise InputError("a patrol needs --map")
        self._driver, self._eyes, self._settings = driver, eyes, settings
        self._roads, camera = driver.where.chart.roads, driver.policy.card.wheeled.camera
        self._mount, self._field_of_view = (
            Pose.of(camera.x, camera.y, camera.yaw),
            camera.field_of_view,
        )
        self._posts: list[complex] = []
        self._steps: Steps[None] | None = None
        self._now, self._was_well, self._interruptions, self._jumps = 0.0, math.inf, 0, 0
        self.alerts: list[Alert] = []
        self.doing = ""

    def add_post(self, post: complex) -> None:
        """The first starts the patrol, which then goes from each to the next and round again."""
        if self._steps is None or self._driver.interruptions != self._interruptions:
            self._posts, self._interruptions = [], self._driver.interruptions
            self._steps, self._jumps = self._rounds(), self._driver.where.jumps
            self._was_well = math.inf
        self._posts.append(post)

    def update(self, now: float) -> None:
        """Call it before each of the driver's ticks."""
        driver, self._now = self._driver, now
        self._was_well = min(self._was_well, now) if driver.status.state == "waiting" else now
        if self._steps is not None and driver.where.jumps != self._jumps:
            driver.stop("its pose jumped")
        elif self._steps is not None and now - self._was_well > LONGEST_HOLD:
            driver.stop(driver.status.reason)
        if self._driver.interruptions != self._interruptions:
            self._steps, self.doing = None, ""
        if self._steps is not None:
            next(self._steps)

    def _rounds(self) -> Steps[None]:
        turn = 0
        while True:
            self.doing = "going to a post"
            yield from self._drive(self._posts[turn % len(self._posts)])
            self.doing, turn = "looking round", turn + 1
            group = yield from self._largest((yield from self._scan()))
            if len(group) and not self._was_alerted(group):
                self.doing = f"approaching {len(group)} people"
                if (yield from self._go_near(group, self._settings.polite)):
                    yield from self._face(
                        cmath.phase(group.mean() - self._driver.where.pose.position)
                    )
                    self.alerts.append(Alert(self._now, group))
            yield

    def _largest(self, groups: list[np.ndarray]) -> Steps[np.ndarray]:
        """From afar, people hide each other and distances mislead. So it has a closer look at each
        group in turn, until it has seen one that is larger than the others seemed."""
        best = np.zeros(0, complex)
        for group in groups[:_MOST_INSPECTED]:
            if len(best) <= len(group):
                self.doing = f"having a closer look at {len(group)} people"
                best = max(best, (yield from self._inspect(group)), key=len)
        return best

    def _inspect(self, group: np.ndarray) -> Steps[np.ndarray]:
        """Its members, by the fuller of two views from different sides; none if it has gone."""
        where, seen = self._driver.where, [group[:0]]
        slack = max(_SAME_GROUP, abs(group.mean() - where.pose.position) / 4)
        for aside in (0.0, _ASIDE):
            if not (yield from self._go_near(group, _WHOLE_VIEW, aside)):
                break
            found = yield from self._look(cmath.phase(group.mean() - where.pose.position))
            if near := [each for each in found if abs(each.mean() - group.mean()) < slack]:
                seen.append(group := max(near, key=len))
        return max(reversed(seen), key=len)

    def _scan(self) -> Steps[list[np.ndarray]]:
        """Each group once, largest and then nearest first. Views overlap by half."""
        first, count = self._driver.where.pose.yaw, math.ceil(2 * math.tau / self._field_of_view)
        seen: list[np.ndarray] = []
        for index in range(count):
            seen += yield from self._look(first + index * math.tau / count)
        here, groups = self._driver.where.pose.position, list[np.ndarray]()
        for group in sorted(seen, key=lambda group: (-len(group), abs(group.mean() - here))):
            is_new = all(abs(group.mean() - other.mean()) > _SAME_GROUP for other in groups)
            if is_new and not self._was_alerted(group):
                groups.append(group)
        return groups

    def _was_alerted(self, group: np.ndarray) -> bool:
        recent = (each for each in self.alerts[-100:] if self._now - each.seconds < _LEFT_IN_PEACE)
        return any(abs(group.mean() - each.members.mean()) < _SAME_GROUP for each in recent)

    def _go_near(self, group: np.ndarray, away: float, aside: float = 0.0) -> Steps[bool]:
        """To the nearest place that is so far from the nearest member, has a free view of them, and
        is at least `aside` metres from here. Returns whether it got there."""
        here, ways = self._driver.where.pose.position, np.exp(1j * np.linspace(0, math.tau, 48))
        places = (group[:, None] + away * ways).ravel()
        places = places[
            (abs(places[:, None] - group).min(1) > 0.99 * away) & (abs(places - here) >= aside)
        ]
        places = places[self._roads.room_at(places) > self._roads.radius + 0.15]
        is_hidden = (self._roads.room_at(np.linspace(places, group.mean(), 60)[:45]) == 0).any(0)
        for place in places[np.lexsort((abs(places - here), is_hidden))][:3].tolist():
            if Route(self._roads, place).waypoint(here) is not None:
                yield from self._drive(place)
                return self._driver.status.state == "arrived"
        return False

    def _face(self, yaw: float) -> Steps[None]:
        """Turn the camera that way on the map."""
        where = self._driver.where
        self._driver.turn_to(yaw - self._mount.yaw - where.pose.yaw + where.odometry.yaw, self._now)
        yield from self._until_there()

    def _look(self, yaw: float) -> Steps[list[np.ndarray]]:
        """The groups that way."""
        where, watcher = self._driver.where, Watcher(self._eyes.locator, self._settings.too_close)
        yield from self._face(yaw)
        after = waited = self._now + _SETTLING
        for _ in range(self._settings.looks):
            while (sighting := self._eyes.look(after)) is None:
                if self._now - waited > _BLIND:
                    self._driver.stop("the patrol has no pictures")
                yield
            watcher.take(*sighting)
            view, waited = sighting.view, self._now
        crowd, self._field_of_view = watcher.everyone(view), 2 * math.atan(0.5 / view.lens.focal_x)
        places = where.pose.then(self._mount).outward(crowd.positions)
        return [places[members] for members in crowd.groups]

    def _drive(self, goal: complex) -> Steps[None]:
        self._driver.head_for(goal, True, self._now)
        yield from self._until_there()

    def _until_there(self) -> Steps[None]:
        yield
        while self._driver.has_goal:
            yield
