"""`drive` and `serve` as processes that talk DDS, on 127.0.0.1 only and without multicast."""

import importlib.metadata
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from passerby import InputError
from passerby.core.pose import Pose
from passerby.formats import ros_messages as fields
from passerby.robot.ros import topics
from passerby.robot.ros.bus import Bus
from passerby.robot.ros.network import cyclone_config, domain_id

ROOT = Path(__file__).parents[1]
# Workers run side by side, and must not hear each other's robots.
DOMAIN = str(87 + int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")))

# Runs `passerby` as if only requirements-robot.txt were installed.
WITHOUT = """
import sys
class Absent:
    names = sys.argv.pop(1).split()
    def find_spec(self, name, *_):
        if name in self.names:
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent())
from passerby.cli.main import main
sys.exit(main())
"""


@pytest.fixture(autouse=True)
def own_domain(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", DOMAIN)


def absent_on_a_robot():
    def name(requirement):
        return re.match(r"[\w-]*", requirement)[0].lower()

    kept = set(map(name, (ROOT / "requirements-robot.txt").read_text().splitlines()))
    own = {name(each) for each in importlib.metadata.requires("passerby") if "extra" not in each}
    assert "torch" in own - kept
    return " ".join(own - kept)


@contextmanager
def running(*arguments, program=("-m", "passerby")):
    command = [sys.executable, *program, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def driving(*arguments):
    return running("drive", *arguments, "--json", program=("-c", WITHOUT, absent_on_a_robot()))


def until(condition, seconds=100):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_drive_reaches_the_goals_of_serve_with_no_torch(laser_file, tmp_path):
    room = "--scene", "room-static", "--robot", "covy", "--within", 0.15, "--odometry", "faulty"
    terms = "--lockstep", "--goals", 6, "--stamped", "--namespace", "left", "--json"
    with running("serve", *room, *terms, "--save-map", file := tmp_path / "room.yaml") as robot:
        until(file.exists)
        with driving(laser_file, "--sim-time", "--map", file, "--namespace", "/left"):
            result = json.loads(robot.communicate(timeout=120)[0])
    assert result["goals"] == 6
    assert result["success"] >= 0.66


def test_a_camera_policy_finds_the_camera_and_moves(camera_file):
    options = "--scene", "simple", "--robot", "classic", "--lockstep", "--level", 1
    with running("serve", *options), driving(camera_file, "--sim-time", "--no-laser"):
        bus = Bus()
        statuses, goals = bus.reader(*topics.STATUS), bus.writer(*topics.GOAL)
        wheels = bus.reader("odom", "nav_msgs/msg/Odometry")

        def has_moved():
            twists = [each.twist.twist for each in wheels.take()]
            return any(twist.linear.x or twist.angular.z for twist in twists)

        until(lambda: goals.is_heard and [each.data for each in statuses.take()] == ["ready"])
        assert not has_moved()
        goals.write({"header": fields.header(0, "base_link"), "pose": {"position": {"x": 5.0}}})
        until(has_moved)


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "exception"])
def test_however_it_ends_its_last_command_is_zero(laser_file, ending):
    bus, commands = Bus(), []
    wheels = bus.reader("cmd_vel", topics.TWIST, "reliable", depth=100)
    scans = bus.writer("scan", "sensor_msgs/msg/LaserScan", "sensor")
    odometry, goals = bus.writer("odom", "nav_msgs/msg/Odometry"), bus.writer(*topics.GOAL)
    level = {"header": fields.header(0, "base_link"), "angle_increment": 0.02, "range_max": 9.0}

    def is_moving():
        scans.write(level | {"ranges": np.full(314, 3, np.float32)})
        odometry.write({"header": fields.header(0, "odom")})
        goals.write({"header": fields.header(0, "odom"), "pose": {"position": {"x": 2.0}}})
        commands.extend(each.linear.x for each in wheels.take())
        return commands and commands[-1] > 0.1

    with driving(laser_file) as driver:
        until(is_moving)
        began = time.monotonic()
        if ending == "exception":
            tilted = fields.transform(0, "base_link", "laser", Pose())
            tilted["transform"]["rotation"] = {"x": 1.0, "w": 1.0}
            (mounts := bus.writer(*topics.TF_STATIC, "latched")).write({"transforms": [tilted]})
            mounts.flush(0.1)
            level["header"] = fields.header(0, "laser")
        else:
            driver.send_signal(getattr(signal, ending))
        until(lambda: not is_moving(), seconds=5)
        assert time.monotonic() - began < 0.5
        until(lambda: is_moving() or driver.poll() is not None)
    assert driver.returncode == (2 if ending == "exception" else 0)
    assert not is_moving()
    assert commands[-1] == 0


def test_a_fast_dds_robot_is_driven(laser_file, tmp_path):
    if not (shutil.which("g++") and Path("/usr/include/fastdds").exists()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs g++ and libfastrtps-dev")
    source, peer = Path(__file__).with_name("fast_dds_peer.cpp"), tmp_path / "peer"
    with driving(laser_file):
        subprocess.run(["g++", source, "-o", peer, "-lfastrtps", "-lfastcdr"], check=True)
        for kind in ("Twist", "TwistStamped"):
            said = subprocess.check_output([peer, DOMAIN, kind], text=True, timeout=130)
            assert 0.1 < float(said.split()[-2]) <= 0.2001


def test_ros_settings_decide_who_is_talked_to(monkeypatch):
    """Only the text of the configuration is looked at; nothing is joined."""

    def config(localhost=False, **variables):
        for name in ("LOCALHOST_ONLY", "AUTOMATIC_DISCOVERY_RANGE", "STATIC_PEERS"):
            monkeypatch.setenv(f"ROS_{name}", variables.get(name.split("_")[-1].lower(), ""))
        return cyclone_config(localhost)

    local = config(True)
    assert "<AllowMulticast>false" in local
    assert set(re.findall(r'address="(.*?)"', local)) == {"127.0.0.1"}
    assert config(only="1", peers="robot") == config(range="localhost") == local
    assert config() is config(only="0") is None
    assert re.findall(r'Peer address="(.*?)"', config(range="LOCALHOST", peers="a; b"))[1:] == [
        "a",
        "b",
    ]
    with pytest.raises(InputError, match="is OFF"):
        config(range="OFF")
    assert domain_id() == int(DOMAIN)
    monkeypatch.setenv("ROS_DOMAIN_ID", "300")
    with pytest.raises(InputError, match="ROS_DOMAIN_ID must be"):
        domain_id()


def test_the_one_colour_camera_is_found():
    raw, packed = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
    offered = {("/cam/image", raw), ("/cam/image/compressed", packed), ("/cam/depth/image", raw)}
    assert topics.choose_image(offered, "/") == ("/cam/image/compressed", packed)
    assert topics.choose_image(offered, "/other/") is None
    with pytest.raises(InputError, match="several cameras"):
        topics.choose_image(offered | {("/rear/image", raw)}, "/")
