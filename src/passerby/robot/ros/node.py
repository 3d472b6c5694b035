"""The ROS 2 node round a driver."""

import json
import math
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from passerby.core.plane import to_xy
from passerby.core.pose import Pose
from passerby.core.progress import console
from passerby.formats import ros_messages as fields
from passerby.formats.bag import nanoseconds
from passerby.formats.bag_topics import CAMERA_INFO, ODOMETRY
from passerby.formats.ros_images import IMAGE_TYPES, is_rectified
from passerby.formats.ros_scans import LASER_SCAN
from passerby.robot.driver import HUNG, TICK, Driver
from passerby.robot.inbox import MAP, Inbox
from passerby.robot.patrol import Patrol
from passerby.robot.ros import topics
from passerby.robot.ros.bus import Bus, Reader, Writer
from passerby.robot.ros.topics import TWIST, TWIST_STAMPED, TopicNames

_ZEROS_FOR = 1.0  # seconds after a stop. Then it is silent, so that others can drive the robot.
_TF_AHEAD = 0.5  # seconds for which a pose on the map is good
_LOOK_AROUND = 0.25  # seconds between looks for a camera and a base
_CAMERA_WAIT = 1.0  # seconds for all of a robot's cameras to be found


class Node:
    def __init__(
        self,
        driver: Driver,
        bus: Bus,
        names: TopicNames,
        sim_time: bool,
        patrol: Patrol | None = None,
    ) -> None:
        self._driver, self._inbox, self._bus, self._names = (
            driver,
            Inbox(driver, patrol),
            bus,
            names,
        )
        self._patrol, self._alerts, self._beeps = (
            patrol,
            bus.writer(*topics.ALERT),
            bus.writer(*topics.BEEP),
        )
        self._clock = bus.reader(*topics.CLOCK, wakes=True) if sim_time else None
        self._readers = self._subscribe()
        self._wheels: dict[str, Writer] = {}
        self._status = bus.writer(*topics.STATUS, "latched")
        self._tf, self._map = bus.writer(*topics.TF), None
        if (chart := driver.where.chart) is not None:
            self._map = bus.writer(*topics.GRID, "latched")
            self._map.write(fields.occupancy(chart.field.grid))
        self._needs_camera = "image" in driver.senses.feeds or patrol is not None
        self._camera_seen = math.inf
        self._now, self._moved, self._looked = 0.0, -math.inf, -math.inf
        self._ticked, self._sending, self._said = time.monotonic(), threading.Lock(), ""
        self.tally = Counter[str]()
        """How many times each state was entered."""

    def run(self, must_end: threading.Event) -> None:
        """However it ends, a zero command is the last."""
        threading.Thread(target=self._watch, args=(must_end,), daemon=True).start()
        try:
            while not must_end.is_set():
                self._bus.wait(self._ticked + TICK - time.monotonic())
                self._spin()
        finally:
            must_end.set()
            self._driver.stop("the node has ended")
            for _ in range(3):
                self._send(np.zeros(3))
            self._status.write({"data": str(self._driver.status)})
            for writer in self._wheels.values():
                writer.flush(0.3)

    def _subscribe(self) -> list[tuple[Reader, Callable[[Any, float], None]]]:
        """In the order in which they are heeded."""
        bus, inbox, names, driver = self._bus, self._inbox, self._names, self._driver
        readers = [
            (bus.reader(*topics.TF_STATIC, "latched", depth=100), inbox.tf),
            (bus.reader(*topics.TF, depth=100), inbox.tf),
        ]
        if driver.where.matcher is None:
            readers += [
                (bus.reader(names.odometry_topic or "odom", ODOMETRY, depth=10), inbox.odometry)
            ]
        readers += [(bus.reader(*topics.INITIAL_POSE, "reliable"), inbox.initial_pose)]
        if "scan" in driver.senses.feeds:
            scans = bus.reader(names.scan_topic or "scan", LASER_SCAN, wakes=self._clock is None)
            readers += [(scans, inbox.scan)]
        if names.depth_topic is not None:
            readers += [(bus.reader(names.depth_topic, IMAGE_TYPES[0]), inbox.depth)]
        readers += [(bus.reader(*topics.GOAL, "reliable"), inbox.goal)]
        # A reliable reader loses no request, but hears only reliable writers.
        requests = bus.reader(*topics.STOP, "reliable"), bus.reader(*topics.STOP)
        return readers + [(reader, inbox.stop) for reader in requests]

    def _spin(self) -> None:
        if time.monotonic() - self._looked > _LOOK_AROUND:
            self._look_around()
        if self._clock is None:
            self._now = time.monotonic()
        elif ticks := self._clock.take():
            self._now = nanoseconds(ticks[-1].clock) / 1e9
        else:
            self._bus.wait(TICK)
            return
        for reader, heed in self._readers:
            for message in reader.take():
                heed(message, self._now)
        if self._patrol is not None:
            self._patrol.update(self._now)
        if self._clock is None:
            self._now = time.monotonic()  # heeding may have taken long
        command, self._ticked = self._driver.tick(self._now), time.monotonic()
        if self._driver.status.state in ("driving", "holding"):
            self._moved = self._now
        if self._now - self._moved < _ZEROS_FOR:
            self._send(command)
        self._report()

    def _look_around(self) -> None:
        bus, self._looked = self._bus, time.monotonic()
        topic, listening = bus.resolved(self._names.command_topic), bus.others("readers")
        for kind in (TWIST, TWIST_STAMPED):
            if (topic, kind) in listening and kind not in self._wheels:
                self._wheels = self._wheels | {kind: bus.writer(topic, kind)}
        is_heard = any(writer.is_heard for writer in self._wheels.values())
        self._driver.outside_fault = None if is_heard else f"nobody listens to {topic}"
        if self._needs_camera:
            self._find_camera(bus.others("writers"))

    def _find_camera(self, offered: set[tuple[str, str]]) -> None:
        bus, names, inbox = self._bus, self._names, self._inbox
        if names.image_topic is not None:
            topic = bus.resolved(names.image_topic)
            found = next(((topic, k) for k in IMAGE_TYPES if (topic, k) in offered), None)
        elif found := topics.choose_image(offered, bus.resolved("_")[:-1]):
            self._camera_seen = min(self._camera_seen, self._looked)
            found = found if self._looked - self._camera_seen >= _CAMERA_WAIT else None
        if found is None:
            return
        console.print(f"Images come from {found[0]}.")
        self._needs_camera, inbox.is_rectified = False, is_rectified(found[0])
        self._readers.insert(2, (bus.reader(*found, wakes=self._clock is None), inbox.image))
        if self._driver.senses.needs_lens:
            beside = found[0].removesuffix("/compressed").rpartition("/")[0] + "/camera_info"
            infos = bus.reader(names.camera_info_topic or beside, CAMERA_INFO)
            self._readers.insert(2, (infos, inbox.camera_info))

    def _report(self) -> None:
        driver, inbox, where, stamp = self._driver, self._inbox, self._driver.where, self._stamp()
        transforms = []
        if where.matcher is not None:
            transforms += [fields.transform(stamp, inbox.fixed, inbox.base, where.odometry)]
        if where.chart is not None:  # before any pose too, so that RViz can show the map
            frame = where.frame or Pose()
            transforms += [fields.transform(stamp + _TF_AHEAD, MAP, inbox.fixed, frame)]
        if transforms:
            self._tf.write({"transforms": transforms})
        if driver.beeps:
            self._beeps.write({})
        status = self._report_patrol(self._patrol) if self._patrol else str(driver.status)
        self._status.write({"data": status})
        if status != self._said:
            console.print(status, markup=False)
            self._said = status
            self.tally[driver.status.state] += 1

    def _report_patrol(self, patrol: Patrol) -> str:
        """Publish its new alerts, and return the status."""
        for alert in patrol.alerts[self.tally["alerts"] :]:
            self._alerts.write(
                {"data": (text := json.dumps({"people": to_xy(alert.members).round(2).tolist()}))}
            )
            console.print(f"alert: {text}", markup=False)
        self.tally["alerts"], status = len(patrol.alerts), self._driver.status
        is_well = patrol.doing and status.state in ("driving", "arrived")
        return f"patrolling: {patrol.doing}" if is_well else str(status)

    def _send(self, command: np.ndarray) -> None:
        twist = fields.twist(command)
        stamped = {"header": fields.header(self._stamp(), self._inbox.base), "twist": twist}
        with self._sending:
            for kind, writer in self._wheels.items():
                writer.write(twist if kind == TWIST else stamped)

    def _stamp(self) -> float:
        """By the robot's clock, since a base judges a command's age by its stamp."""
        if self._clock is not None:
            return self._now
        where, feeds = self._driver.where, self._driver.senses.feeds
        return (feeds["scan"] if where.matcher else where.feed).own_time(
            time.monotonic()
        ) or time.time()

    def _watch(self, must_end: threading.Event) -> None:
        while not must_end.wait(TICK):
            is_under_way = self._now - self._moved < _ZEROS_FOR
            if is_under_way and time.monotonic() - self._ticked > HUNG:
                self._send(np.zeros(3))
