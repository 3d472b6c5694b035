"""`passerby drive`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tyro.conf import Positional

from passerby.cli.localize import Start
from passerby.cli.options import Command
from passerby.core.drive_settings import DriveSettings
from passerby.core.errors import InputError
from passerby.core.people_settings import ModelChoice, PatrolSettings
from passerby.robot.ros.topics import TopicNames


@dataclass(frozen=True, kw_only=True)
class Drive(ModelChoice, PatrolSettings, TopicNames, DriveSettings, Command):
    """Drive a ROS 2 robot to each goal that it is sent, and stop it when anything is wrong."""

    policy: Positional[Path]
    """An .onnx file from `passerby export`."""
    map: Path | None = None
    """A ROS map's YAML file, to localise on and to follow routes over."""
    start: Start = None
    """About where the robot stands on the map. Default: wait for a 2D pose estimate."""
    localhost: bool = False
    """Talk only within this machine, as `serve` does."""
    sim_time: bool = False
    """Take the time from /clock. Only for simulators: while that stands, nothing goes stale."""
    patrol: bool = False
    """With --map: go from goal to goal and round again, and alert groups that stand too close."""
    bag: Path | None = None
    """Run over this recording instead, and publish nothing."""
    out: Path | None = None
    """With --bag: a new .mp4 file that shows what it would have done."""

    def run(self) -> dict[str, Any]:
        if self.out is not None and self.bag is None:
            raise InputError("--out is for --bag; leave it out")
        if self.patrol and (self.map is None or self.bag is not None):
            raise InputError("--patrol needs --map, and a robot rather than a --bag")
        from passerby.apps.drive import drive, new_driver, new_patrol

        driver = new_driver(self.policy, self, self.map, self.start)
        if self.bag is None:
            patrol = new_patrol(driver, self, self) if self.patrol else None
            return drive(driver, self, self.localhost, self.sim_time, patrol)
        from passerby.apps.replay import replay

        result = replay(driver, self.bag, self, self.out)
        return {name: value for name, value in result.items() if self.json or name != "commands"}
