"""A driver run over a bag. The recorded robot did not obey it, so this shows intent only."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from passerby.core.errors import InputError
from passerby.core.files import require_new_file
from passerby.core.progress import progress_bar
from passerby.formats.bag import RECORDED, Bag, is_bag, open_bag
from passerby.formats.bag_motion import read_odometry
from passerby.formats.bag_topics import ODOMETRY, POSE, Topics, choose_topic, find_camera
from passerby.formats.ros_images import is_rectified
from passerby.formats.ros_scans import LASER_SCAN
from passerby.formats.transforms import TRANSFORM_TYPES
from passerby.robot.driver import TICK, Driver
from passerby.robot.inbox import Inbox
from passerby.robot.ros.topics import INITIAL_POSE, TopicNames

_AHEAD = 3.0  # metres along the recorded way, where the bag has no goals
_TICKS_PER_FRAME, _TICKS_PER_GOAL = 2, 20
_LONGEST_GAP = 5.0  # seconds without any message that are played


def replay(driver: Driver, path: Path, names: TopicNames, out: Path | None) -> dict[str, Any]:
    if not path.exists() or not is_bag(path):
        raise InputError(f"--bag {path} is not a ROS bag; check the path")
    require_new_file("--out", out, (".mp4",))
    with open_bag(path) as bag:
        player = _Player(driver, bag, names)
        if out is None:
            for _ in player.ticks():
                pass
        else:
            from passerby.studies.drive_view import drive_frame
            from passerby.studies.encoding import write_video

            shown = (t for n, t in enumerate(player.ticks()) if n % _TICKS_PER_FRAME == 0)
            write_video(out, (drive_frame(driver, seconds) for seconds in shown))
    return player.summary() | {"out": out and str(out)}


class _Player:
    def __init__(self, driver: Driver, bag: Bag, names: TopicNames) -> None:
        self._driver, self._bag, self._states = driver, bag, Counter[str]()
        self._delays: list[float] = []
        self._commands: list[list[float]] = []
        inbox, feeds, self._way = Inbox(driver), driver.senses.feeds, None
        self._heeded: dict[str, Callable[[Any, float], None]] = dict.fromkeys(
            bag.topics_of(*TRANSFORM_TYPES), inbox.tf
        )
        self._heeded |= dict.fromkeys(
            self._named(INITIAL_POSE[1], "initialpose"), inbox.initial_pose
        )
        self._heeded |= dict.fromkeys(goals := self._named(POSE, "goal"), inbox.goal)
        if "scan" in feeds:
            self._lead = self._only("--scan-topic", names.scan_topic, LASER_SCAN)
            self._heeded[self._lead] = inbox.scan
        if "image" in feeds:
            asked = Topics(image_topic=names.image_topic, camera_info_topic=names.camera_info_topic)
            self._lead, info = find_camera(bag, asked, driver.senses.needs_lens)
            self._heeded[self._lead], inbox.is_rectified = inbox.image, is_rectified(self._lead)
            self._heeded |= {info: inbox.camera_info} if info else {}
        if driver.where.matcher is None:
            topic = self._only("--odometry-topic", names.odometry_topic, ODOMETRY)
            self._heeded[topic] = inbox.odometry
            self._way = None if goals else read_odometry(bag, topic)

    def ticks(self) -> Iterator[float]:
        """Seconds into the bag, every TICK."""
        driver, first, due, count = self._driver, None, 0.0, 0
        with progress_bar("drive") as show:
            for topic, time, message in self._bag.interleaved(list(self._heeded)):
                first = time if first is None else first
                now = (time - first) / 1e9
                due = max(due, now - _LONGEST_GAP)
                while due <= now:
                    if count % _TICKS_PER_GOAL == 0:
                        self._lead_on(first + round(due * 1e9), due)
                    self._commands.append([round(due, 3), *driver.tick(due).tolist()])
                    self._states[str(driver.status)] += 1
                    yield due
                    due, count = due + TICK, count + 1
                began = perf_counter()
                self._heeded[topic](message, now)
                if topic == self._lead:
                    driver.tick(now)
                    self._delays.append(1e3 * (perf_counter() - began))
                    show(now / max(self._bag.duration, TICK), "")

    def summary(self) -> dict[str, Any]:
        median, slowest = np.percentile(self._delays, [50, 99]).tolist()
        return {
            "duration": self._bag.duration,
            "readings": len(self._delays),
            "milliseconds": {"median": median, "99%": slowest},
            "states": {state: n / len(self._commands) for state, n in self._states.most_common()},
            "commands": self._commands,
        }

    def _lead_on(self, time: int, now: float) -> None:
        """Head for where the recorded robot went, or without its odometry straight on."""
        driver, way = self._driver, self._way
        if self._named(POSE, "goal") or driver.status.state == "waiting":
            return
        goal = driver.where.odometry.outward(complex(_AHEAD))
        if way is not None and len(ahead := way.position[way.times[:, RECORDED] >= time]):
            far = abs(ahead - ahead[0]) >= _AHEAD
            goal = complex(ahead[far.argmax() if far.any() else -1])
        driver.head_for(goal, False, now)

    def _named(self, kind: str, word: str) -> list[str]:
        return [name for name in self._bag.topics_of(kind) if word in name.lower()]

    def _only(self, option: str, asked: str | None, kind: str) -> str:
        found = self._bag.topics_of(kind)
        if (topic := choose_topic(self._bag, option, asked, found, found)) is None:
            mend = "for a camera policy give --no-laser"
            mend = mend if kind == LASER_SCAN else "give --odometry laser"
            raise InputError(f"{self._bag.path} has no {kind}; record that, or {mend}")
        return topic
