"""Sending goals as a person in RViz would, and judging each on the true pose."""

from collections import Counter
from typing import Any

from passerby.core.progress import console
from passerby.formats import ros_messages as fields
from passerby.robot.ros import topics
from passerby.robot.ros.bus import Bus
from passerby.robot.ros.world import Errand, World

_SETTLING = 0.7  # seconds between the robot being put down, told its pose, and told its goal
_AT_REST = "ready", "arrived", "stopped"


class Examiner:
    def __init__(self, world: World, bus: Bus, goals: int, within: float) -> None:
        self._world, self._goals, self._within = world, goals, within
        self._poses, self._targets = bus.writer(*topics.INITIAL_POSE), bus.writer(*topics.GOAL)
        self._stops = bus.writer(*topics.STOP)
        self._stage, self._since, self._errand = "absent", 0.0, Errand(0j, 0.0)
        self._outcomes: list[str] = []
        self._times: list[float] = []

    @property
    def is_done(self) -> bool:
        return len(self._outcomes) == self._goals

    def update(self, now: float, hit: str | None, status: str) -> None:
        """`status` is the driver's last, or empty if it gives none."""
        world, stage, waited = self._world, self._stage, now - self._since
        if stage == "absent":
            is_starting = self._stops.is_heard and _is_starting(status)  # only `drive` hears stops
            if is_starting or not self._targets.is_heard:
                self._enter("absent", now)
            elif waited > _SETTLING:
                self._enter("stopping", now)
        elif stage == "stopping" and waited > _SETTLING:
            self._errand = world.reset()
            self._enter("put down", now)
        elif stage == "put down" and waited > _SETTLING / 3:
            pose = {"pose": fields.pose(world.pose())}
            self._poses.write({"header": fields.header(now, "map"), "pose": pose})
            self._enter("placed", now)
        elif stage == "placed" and waited > _SETTLING:
            goal = {"position": fields.point(self._errand.goal), "orientation": {"w": 1.0}}
            self._targets.write({"header": fields.header(now, "map"), "pose": goal})
            self._enter("under way", now)
        elif stage == "under way" and (outcome := self._outcome(waited, hit, status)):
            self._outcomes.append(outcome)
            self._times += [waited] * (outcome == "success")
            note = f" ({status})" if outcome == "gave_up" else ""
            console.print(f"Goal {len(self._outcomes)}: {outcome}{note}", markup=False)
            self._stops.write({})
            self._enter("stopping", now)

    def summary(self) -> dict[str, Any]:
        tally, count = Counter(self._outcomes), len(self._outcomes)
        names = "success", "hit_person", "hit_obstacle", "timeout", "gave_up"
        time = sum(self._times) / len(self._times) if self._times else None
        shares = {name: tally[name] / count if count else None for name in names}
        return {"goals": count, **shares, "time": time}

    def _outcome(self, waited: float, hit: str | None, status: str) -> str | None:
        if hit is not None:
            return f"hit_{hit}"
        if abs(self._world.pose().position - self._errand.goal) < self._within:
            return "success"
        if waited > 5 * _SETTLING and status.startswith((*_AT_REST, "waiting")):
            return "gave_up"
        return "timeout" if waited > self._errand.seconds else None

    def _enter(self, stage: str, now: float) -> None:
        self._stage, self._since = stage, now


def _is_starting(status: str) -> bool:
    """Whether the driver has yet to find some topic."""
    return (status or "waiting").startswith("waiting") and "pose estimate" not in status
