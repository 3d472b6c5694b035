"""The core of `drive`: readings and goals in, a safe command out. It knows no transport, and is
told the time."""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from passerby.core.drive_settings import DriveSettings
from passerby.core.grid import OccupancyGrid
from passerby.core.pose import Pose
from passerby.core.robot import LEAST_RADIUS
from passerby.core.scans import Scan
from passerby.estimation.legs import LegTracker
from passerby.robot.navigator import Chart
from passerby.robot.policy_file import PolicyFile
from passerby.robot.routes import Route
from passerby.robot.safety import Governor, is_unknown
from passerby.robot.senses import Senses
from passerby.robot.whereabouts import Whereabouts

TICK = 0.05  # seconds between commands, at most
HUNG = 0.3  # seconds without a tick, after which whatever runs it must stop the robot

LONGEST_HOLD = 3.0  # seconds of a fault after which the goal is dropped
_BLOCKED_WAIT = 1.0  # seconds that it stands for an obstacle
_PATIENCE, _HEADWAY = 60.0, 0.5  # seconds in which it must get so many metres nearer to its goal
_ALIGNED = 0.1  # radians
_ARRIVAL = 0.6  # of the policy's goal radius, which leaves room for an error of the pose


class Status(NamedTuple):
    state: str  # waiting, ready, driving, holding, arrived or stopped
    reason: str = ""

    def __str__(self) -> str:
        return f"{self.state}: {self.reason}" if self.reason else self.state


@dataclass
class _Trip:
    goal: complex
    is_on_map: bool  # otherwise it is in the odometry's frame
    route: Route | None
    memory: dict[str, np.ndarray]
    wish: np.ndarray
    jumps: int  # of the pose, at the start
    milestone: tuple[float, float]  # when it last made headway, and the metres then left
    yaw: float | None = None  # if it is only to turn
    step_due: float = -math.inf
    stepped_on: float = -math.inf  # the time of the reading
    held_since: float = math.inf
    blocked_since: float = math.inf
    escape: float = 0.0  # the way that it turns while blocked


class Driver:
    def __init__(
        self, policy: PolicyFile, settings: DriveSettings, grid: OccupancyGrid | None = None
    ) -> None:
        settings.check(grid is not None)
        self.policy, robot = policy, policy.card.wheeled
        chart = None if grid is None else Chart(grid, max(robot.radius, LEAST_RADIUS))
        self.senses, self.where = Senses(policy.card, settings), Whereabouts(robot, settings, chart)
        self.governor = Governor(robot, settings)
        self.command, self.status = np.zeros(3), Status("waiting")
        """The last (forward, sideways, turn), and why."""
        self.heading_for: complex | None = None
        """The goal or waypoint that the policy was last given, in the robot's frame."""
        self.outside_fault: str | None = None
        """A reason to stand still that only the transport knows."""
        self.beeps, self.interruptions = False, 0
        """Whether the policy beeps now; how often it has been stopped or moved on the map."""
        self._trip: _Trip | None = None
        self._legs = LegTracker()
        self._at_rest, self._ticked = Status("ready"), -math.inf

    def take_scan(self, scan: Scan, stamp: float, now: float) -> None:
        if "scan" in self.senses.feeds:
            feed, before = self.senses.feeds["scan"], self.senses.feeds["scan"].measured
            scan = self.senses.take_scan(scan, stamp, now)
            self.where.take_scan(scan, feed.measured, now, self.command)
            if self.policy.card.task == "crowd":
                self._track_people(min(max(feed.measured - before, 0), 2))

    def _track_people(self, seconds: float) -> None:
        where, points = self.where, self.senses.obstacles
        is_mapped = np.zeros(len(points), bool)
        if where.chart is not None:
            is_mapped = where.chart.explains(where.pose.outward(points))
        seen = self._legs.update(points, is_mapped, where.odometry, seconds)
        seen["people"][:, 2:4] /= self.governor.pace
        self.senses.observation |= seen

    def place(self, pose: Pose) -> None:
        if np.isfinite(pose.numbers()).all():
            self.where.place(pose)
        if self._trip is not None:
            self.stop("it was given a new pose")
        self.interruptions += 1

    def head_for(self, goal: complex, is_on_map: bool, now: float) -> None:
        where, before = self.where, self._trip
        if not np.isfinite(goal) or (where.frame is None and (is_on_map or where.chart)):
            self.stop("the goal is not finite, or the robot has no place on the map yet")
            return
        if where.chart is not None and where.frame is not None and not is_on_map:
            goal, is_on_map = where.frame.outward(goal), True
        route = None if where.chart is None else Route(where.chart.roads, goal)
        milestone = now, math.inf
        if before is None or before.yaw is not None:
            start = self.policy.new_memory(), np.zeros(3), where.jumps, milestone
            self._trip = _Trip(goal, is_on_map, route, *start)
        else:
            before.goal, before.is_on_map, before.route = goal, is_on_map, route
            before.milestone = milestone

    def turn_to(self, yaw: float, now: float) -> None:
        """On the spot, to a heading in the odometry's frame."""
        self._trip = _Trip(0j, False, None, {}, np.zeros(3), self.where.jumps, (now, 0), yaw)

    @property
    def has_goal(self) -> bool:
        return self._trip is not None

    def stop(self, reason: str, state: str = "stopped", is_routine: bool = False) -> Status:
        """Drop the goal. Only a new one makes it move again. A routine end is of the goal's making,
        and no sign that anything is wrong."""
        self._trip, self.heading_for, self.command = None, None, np.zeros(3)
        self.beeps, self.interruptions = False, self.interruptions + (not is_routine)
        self.status = self._at_rest = Status(state, reason)
        return self.status

    def tick(self, now: float) -> np.ndarray:
        """Call it every TICK, and after each reading of the policy's own sensor."""
        seconds, self._ticked = now - self._ticked, now
        before, self.command = self.command, np.zeros(3)
        if not 0 <= seconds <= HUNG:  # the wheels have been stopped meanwhile
            if self._trip and LONGEST_HOLD < abs(seconds) < math.inf:
                self.stop("it was not run for too long")
            before, seconds = np.zeros(3), TICK
        try:
            decision = self._decide(now, before)
        except BaseException as error:
            self.stop(f"it failed with {error!r}")
            raise
        if isinstance(decision, Status):
            self.status = decision  # and it stops at once, with no ramp
        else:
            self.status = Status("driving")
            self.command = self.governor.ramped(before, decision, seconds)
        return self.command

    def _decide(self, now: float, before: np.ndarray) -> np.ndarray | Status:
        """What the wheels should do, or why they should not."""
        trip, where = self._trip, self.where
        faults = (feed.fault(now) for feed in self.senses.feeds.values())
        fault = next(filter(None, faults), None) or where.fault(now) or self.outside_fault
        if trip is None:
            return Status("waiting", fault) if fault else self._at_rest
        if where.jumps > trip.jumps:
            return self.stop("its pose jumped")
        if fault or now - trip.held_since > LONGEST_HOLD:
            trip.held_since = min(trip.held_since, now)
            is_brief = fault and now - trip.held_since <= LONGEST_HOLD
            return Status("holding", str(fault)) if is_brief else self.stop(fault or "it was held")
        trip.held_since = math.inf
        if (
            ending := self._follow(trip, now)
            if trip.yaw is None
            else self._turn(trip, trip.yaw, now)
        ):
            return ending
        going, scan = [complex(*before[:2]), complex(*where.velocity[:2])], self.senses.scan
        wish = self.governor.slowed(trip.wish, going, self.senses.obstacles)
        if scan and (bearing := cmath.phase(complex(*trip.wish[:2]))) and is_unknown(scan, bearing):
            wish = None
        if wish is not None and not 0 <= now - trip.blocked_since < _BLOCKED_WAIT:
            trip.blocked_since, trip.escape = math.inf, 0.0
            return wish
        return self._blocked(trip, now)

    def _follow(self, trip: _Trip, now: float) -> Status | None:
        """Renew the trip's wish if that is due. Returns a status if the trip ends."""
        where, card, pace = self.where, self.policy.card, self.governor.pace
        pose = where.pose if trip.is_on_map else where.odometry
        waypoint = trip.goal if trip.route is None else trip.route.waypoint(pose.position)
        if waypoint is None:
            return self.stop("the map has no way to the goal that is wide enough", is_routine=True)
        self.heading_for = ahead = pose.inward(waypoint)
        if waypoint == trip.goal and abs(ahead) < _ARRIVAL * card.goal_radius:
            return self.stop("", "arrived", is_routine=True)
        left = abs(ahead) if trip.route is None else trip.route.remaining(pose.position)
        if left < trip.milestone[1] - _HEADWAY:
            trip.milestone = now, left
        if now - trip.milestone[0] > _PATIENCE:
            return self.stop(f"it got nowhere in {_PATIENCE:.0f} seconds", is_routine=True)

        measured, step = self.senses.lead.measured, card.time_step / pace
        if measured > trip.stepped_on and now >= trip.step_due - TICK / 2:
            trip.stepped_on, trip.step_due = measured, max(trip.step_due, now - step / 4) + step
            own = {"goal": [ahead.real, ahead.imag], "velocity": where.velocity / pace}
            wish = self.policy.step(self.senses.observation | own, trip.memory)
            if not all(np.isfinite(each).all() for each in (wish, *trip.memory.values())):
                return self.stop("the policy's output is not finite")
            trip.wish = self.governor.limited(pace * wish[:3].astype(float))
            self.beeps = bool(wish[3:].any())
        return None

    def _turn(self, trip: _Trip, yaw: float, now: float) -> Status | None:
        left = math.remainder(yaw - self.where.odometry.yaw, math.tau)
        trip.wish = self.governor.limited(np.array([0, 0, 2 * left]))
        if now - trip.milestone[0] > _PATIENCE:
            return self.stop("it could not turn")
        return self.stop("", "arrived", is_routine=True) if abs(left) < _ALIGNED else None

    def _blocked(self, trip: _Trip, now: float) -> np.ndarray | Status:
        """Stand, and then turn on the spot: the policy's way, or else to where there is room."""
        trip.blocked_since = min(trip.blocked_since, now)
        if now - trip.blocked_since < _BLOCKED_WAIT:
            return Status("holding", "an obstacle is within the stopping distance")
        fastest, points = self.governor.largest[2], self.senses.obstacles
        if not trip.escape:
            left, right = (self.governor.gap(points, way) for way in (1 + 1j, 1 - 1j))
            is_turning = abs(trip.wish[2]) > 0.2 * fastest
            trip.escape = np.sign(trip.wish[2]) if is_turning else 1 if left >= right else -1
        return np.array([0, 0, trip.escape * fastest / 2])
