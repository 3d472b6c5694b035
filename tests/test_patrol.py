"""The patrol, in the simulator and over ROS 2; a crowd policy in `drive`; the study `people`."""

import json
import threading
from types import SimpleNamespace

import imageio.v3 as imageio
import numpy as np
from test_driver import on_the_map
from test_export import STORED
from test_ros import own_domain, running, until  # noqa: F401

from passerby.apps.drive import new_driver
from passerby.core.cropping import Intrinsics
from passerby.core.drive_settings import DriveSettings
from passerby.core.people_settings import PatrolSettings
from passerby.core.sight import JOINTS, Detections, View
from passerby.formats import ros_messages as fields
from passerby.perception.eyes import CameraEyes
from passerby.robot.patrol import Patrol, Sighting
from passerby.robot.ros import topics
from passerby.robot.ros.bus import Bus
from passerby.robot.ros.node import Node


def test_it_reaches_the_largest_group(cli, laser_file, tmp_path):
    assert cli("patrol", laser_file, "--episodes", 4)["success"] >= 0.5
    cli("patrol", laser_file, "--episodes", 1, "--out", video := tmp_path / "patrol.mp4")
    assert imageio.imread(video, index=20).shape == (320, 640, 3)


def test_it_waits_for_a_post_and_a_stop_ends_it(laser_file, rooms_map):
    rig = on_the_map(laser_file, rooms_map)
    nobody = Detections(np.zeros((0, 4)), np.zeros((0, JOINTS, 2)))
    sighting = Sighting(View(Intrinsics(0.8, 1.0), (640, 480)), nobody, None)
    eyes = SimpleNamespace(locator=None, look=lambda after: sighting)
    patrol = Patrol(rig.driver, eyes, PatrolSettings())

    def moves():
        return sum(patrol.update(rig.now) or rig.run(0.1).any() for _ in range(10)) > 0

    assert not moves()
    patrol.add_post(rig.driver.where.pose.position)
    assert moves()
    assert patrol.doing == "looking round"
    rig.driver.stop("it was asked to")
    assert not moves()
    patrol.add_post(rig.driver.where.pose.position)
    rig.muted.add("scan")
    rig.run(0.5)  # until the last scan is stale
    assert not any(moves() for _ in range(4))
    rig.muted.clear()
    assert not moves()


def test_a_crowd_policy_is_told_of_legs_that_are_not_on_the_map(made_once, rooms_map):
    rig = on_the_map(made_once("l2b.onnx", "export", STORED / "version-4/l2b"), rooms_map)
    rig.ranges[rig.beams(26, 1.5) | rig.beams(34, 1.5)] = 2.0
    rig.run(0.5)
    rig.aim()
    assert rig.run(0.5).any()
    (person,) = [each for each in rig.driver.senses.observation["people"] if each[0] < 3.5]
    assert np.allclose(person, [1.76, 1.02, 0, 0, 0.3], atol=0.03)


class TwoAhead:
    """A stand-in for the networks, which sees a pair 3 m ahead in any picture."""

    locator = None

    def __call__(self, picture):
        return Detections(
            np.array([[24, 6, 30, 30], [34, 6, 40, 30.0]]), np.full((2, JOINTS, 2), np.nan)
        )


def test_the_node_patrols_and_publishes_an_alert(laser_file, tmp_path):
    options = "--scene", "gallery", "--people", 0, "--robot", "covy", "--lockstep"
    with running("serve", *options, "--save-map", file := tmp_path / "hall.yaml"):
        until(file.exists)
        driver, bus, must_end = (
            new_driver(laser_file, DriveSettings(search=True), file, None),
            Bus(),
            threading.Event(),
        )
        eyes = CameraEyes(TwoAhead(), driver.senses, driver.policy.card.robot.camera)
        node = Node(
            driver, Bus(), topics.TopicNames(), True, Patrol(driver, eyes, PatrolSettings(looks=1))
        )
        alerts, goals, heard = bus.reader(*topics.ALERT, "reliable"), bus.writer(*topics.GOAL), []
        (thread := threading.Thread(target=node.run, args=(must_end,))).start()
        try:
            until(lambda: driver.status.state == "ready" and driver.senses.snapshot, 60)
            post = {"position": fields.point(driver.where.pose.position)}
            goals.write({"header": fields.header(0, "map"), "pose": post})
            until(lambda: heard.extend(alerts.take()) or heard, 60)
        finally:
            must_end.set()
            thread.join()
    assert len(json.loads(heard[0].data)["people"]) == 2


def test_the_study(cli, refused, tmp_path, monkeypatch):
    monkeypatch.setattr("passerby.studies.experiments.seeing.stages", lambda _: {})
    result = cli("study", "people", "--episodes", 8, "--out", tmp_path / "study")
    assert result["near_error"]["RGB-D"] < 0.15 < result["error_by_distance"]["RGB"]["16"]
    assert result["breaches"]["within 6 m"]["RGB-D"]["accuracy"] > 0.7
    assert "no detector ran" in (tmp_path / "study/report.html").read_text()
    assert "trains nothing" in refused("study", "people", "--minutes", 3)
