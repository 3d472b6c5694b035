"""AMCL, scan matching, routes, and `localize`."""

import gzip
import math
from dataclasses import replace

import numpy as np
import pytest
from recordings import FORMATS, Recording, header, point, turned

from passerby.apps.localize import read_log
from passerby.core.grid import OCCUPIED, OccupancyGrid
from passerby.core.pose import Pose
from passerby.core.scans import Scan
from passerby.estimation.amcl import Amcl
from passerby.estimation.field import Field
from passerby.estimation.scan_matching import LaserOdometry
from passerby.formats.carmen import read_carmen
from passerby.formats.ros_map import read_map, write_map
from passerby.robot.routes import Roads, Route
from passerby.rollout.evaluate import Trial, evaluate
from passerby.rollout.heuristics import Straight
from passerby.scenes.catalog import load_scene
from passerby.tasks.lidar import LidarTask
from passerby.tasks.maps import place_map


@pytest.fixture(scope="module")
def drive(rooms):
    """True poses and scans along an arc, in the map's frame."""
    task = LidarTask(rooms, 1, people=0, laser=True)
    task.reset()
    origin, robot, poses, scans = rooms.places[0].origin, task.simulator.robots[0], [], []
    robot["position"], robot["yaw"] = 1.5 + 4j - origin, 0.0
    for _ in range(40):
        task.step([[0.5, 0.15]])
        poses.append(Pose(robot["position"] + origin, robot["yaw"]))
        scans.append(Scan(task.observation["scan"][0].copy(), task.laser.beams))
    return poses, scans


def is_near(pose, other, metres=0.1):
    return not pose.motion_to(other).exceeds(metres, 0.05)


def test_it_finds_itself_with_no_start_on_a_turned_map(rooms_map, drive):
    frame = Pose(100 - 50j, 2.0)
    amcl = Amcl(Field(replace(read_map(rooms_map), origin=tuple(frame.numbers()))))
    assert amcl.is_lost
    for pose, scan in zip(*drive, strict=True):
        amcl.update(scan, Pose(5j, 1.0).then(pose))
    assert is_near(amcl.pose, frame.then(pose))
    assert not amcl.is_lost
    assert 0 < np.linalg.eigvalsh(amcl.covariance).min() < amcl.covariance.max() < 0.02


def test_it_notices_a_kidnapping_at_once_and_recovers(rooms_map, drive):
    amcl = Amcl(Field(read_map(rooms_map)), Pose(10 + 2j, 1.0), (0.01, 0.01))
    lost = [amcl.update(scan, pose) and amcl.is_lost for pose, scan in zip(*drive, strict=True)]
    assert lost[0]
    assert not any(lost[20:])
    assert is_near(amcl.pose, drive[0][-1])


def test_a_square_room_leaves_four_poses_open():
    task = LidarTask(load_scene("room-empty"), 1, laser=True)
    task.reset()
    task.simulator.robots["position"] = 1 + 0.5j
    task.step([[0, 0]])
    amcl = Amcl(Field(place_map(task.scene, 0)))
    pose = amcl.update(Scan(task.observation["scan"][0], task.laser.beams), Pose())
    assert min(abs(pose.position * 1j**turns - 1 - 0.5j) for turns in range(4)) < 0.1
    assert amcl.fit > 0.9
    assert amcl.is_lost


def test_scan_matching_follows_the_drive(drive):
    matcher = LaserOdometry(drive[0][0])
    assert all(is_near(matcher.update(scan), pose, 0.03) for pose, scan in zip(*drive, strict=True))


def test_waypoints_lead_through_the_door_and_never_through_a_wall(rooms_map):
    roads, position, way = Roads(read_map(rooms_map), 0.3), 5 + 1j, []
    route = Route(roads, 7 + 1j)
    while position != 7 + 1j and len(way) < 20:
        way.append(np.linspace(position, position := route.waypoint(position)))
    points = np.concatenate(way)
    assert position == 7 + 1j
    assert points.imag[abs(points.real - 6.05) < 0.2].min() > 6.55 + 0.3
    assert abs(np.diff(points)).sum() < 14.5
    assert Route(roads, 2.9 + 2.7j).waypoint(5 + 1j) is None  # in the pillar
    assert Route(Roads(read_map(rooms_map), 0.8), 8 + 2j).waypoint(5 + 1j) is None


def test_a_blind_driver_gets_round_walls_by_the_hybrid_whatever_the_batch(rooms):
    trial = Trial(rooms, people=0, route=10, odometry="drifting,drift=0.08", stack="hybrid")
    one, many, plain = (
        evaluate(lambda task: Straight(task.robot), each, 12, envs).summary
        for each, envs in ((trial, 1), (trial, 12), (replace(trial, stack="plain"), 12))
    )
    assert one == many
    assert one["success"] > 0.8 > 0.5 > plain["success"]


@pytest.mark.parametrize(("form", "wheels"), [*zip(FORMATS, ["topic", "tf", "none"], strict=True)])
def test_a_bag_with_a_turned_laser_that_hangs_upside_down(
    cli, tmp_path, rooms_map, drive, form, wheels
):
    def transform(time, parent, child, **values):
        each = {"header": header(time, parent), "child_frame_id": child, "transform": values}
        recording.add("/tf", "tf2_msgs/msg/TFMessage", time, transforms=[each])

    recording = Recording()
    transform(0, "base_link", "mast", rotation=turned(math.pi / 2))
    transform(0, "mast", "laser", rotation={"x": 1.0})
    for step, (pose, scan) in enumerate(zip(*drive, strict=True)):
        time, every = 0.2 * step, 1 + step % 2
        wrong = Pose(1.1 * pose.position, pose.yaw + 0.002 * step)
        if wheels == "topic":
            recording.odometry(time, *wrong, (0, 0, 0), child_frame_id="base_link")
        elif wheels == "tf":
            transform(
                time,
                "odom",
                "base_link",
                translation=point(wrong.position),
                rotation=turned(wrong.yaw),
            )
        ranges = scan.ranges[(90 - np.arange(0, 360, every)) % 360]
        ranges[::7], ranges[1::11], ranges[2::13] = np.inf, np.nan, 0
        angles = {"angle_min": -math.pi, "angle_increment": math.radians(every)}
        kind = "sensor_msgs/msg/LaserScan"
        recording.add("/scan", kind, time, frame="laser", ranges=ranges, range_max=10.0, **angles)
    files = ["--out", tmp_path / "poses.csv", "--plot", tmp_path / "way.png"]
    bag = recording.write(tmp_path, form)
    result = cli("localize", bag, "--map", rooms_map, "--start", 1.9, 4.2, 0.2, *files)
    assert is_near(Pose.of(*result["poses"][-1][1:]), drive[0][-1])
    assert bool(result["notes"]) == (wheels == "none")
    assert np.loadtxt(files[1], delimiter=",", skiprows=1)[:, :4] == pytest.approx(
        np.array(result["poses"]), abs=1e-5
    )


def test_the_intel_lab(cli, data, tmp_path):
    file, made = data / "laser/intel_910.clf", tmp_path / "intel.yaml"
    cli("map", file, "--out", made)
    result = cli("localize", file, "--map", made)
    truth = np.loadtxt(file, usecols=(182, 183))
    errors = np.linalg.norm(np.array(result["poses"])[:, 1:3] - truth, axis=1)
    assert np.median(errors) < 0.08
    assert np.mean(errors < 0.5) > 0.98
    assert result["duration"] > 20 * result["seconds"]


def test_a_gzipped_log_reads_alike(data, tmp_path):
    file = data / "laser/intel_910.clf"
    (packed := tmp_path / "intel.clf.gz").write_bytes(gzip.compress(file.read_bytes(), 1))
    assert read_carmen(packed).odometry == read_carmen(file).odometry


def test_the_turtlebot_4_bag(cli, data):
    folder = data / "bags/turtlebot4"
    start = 6.44 - 0.5, -8.89 + 0.5, 1.70 + 0.3
    result = cli("localize", folder / "macfirst_floor_take_2", "--map", folder, "--start", *start)
    assert len(result["poses"]) == 357
    assert result["poses"][-1][1:] == pytest.approx([8.15, -14.71, -1.02], abs=0.15)


def test_carmen_logs(tmp_path):
    (file := tmp_path / "lab.log").write_text(
        "# a title\nPARAM robot_frontlaser_offset 0.5 host 0\nODOM 0 0 0 0 0 0 1 host 1\n\n"
        "FLASER 3 1 81.83 2 1.5 1 0 7 8 0.5 10.5 host 0.1\nFLASER 3 1 1"
    )
    log = read_log(file, None, None)
    assert (log.times, log.odometry, log.mapped) == ([10.5], [(7 + 8j, 0.5)], [(1 + 1j, 0)])
    assert log.scans[0].points() == pytest.approx([0.5 - 1j, 0.5 + 2j])
    assert "cut short" in log.notes[0]
    file.write_text(
        "ROBOTLASER1 0 -1.5708 3.14 1.5708 30 0.1 0 3 1 30 2 0 1 2.5 1.5708 1 2 1.5708 "
        "0 0 0 0 0 9.5 h 0"
    )
    log = read_log(file, None, None)
    assert (log.times, log.odometry) == ([9.5], [(1 + 2j, 1.5708)])
    assert log.scans[0].points() == pytest.approx([0.5 - 1j, 0.5 + 2j], abs=1e-4)


def test_bad_recordings_and_maps_are_refused(refused, data, tmp_path, rooms_map):
    (log := tmp_path / "lab.clf").write_text("FLASER 2 1 1 0 0 0 0 0 0 1 h 1\n")
    assert "not on the map" in refused("localize", log, "--map", rooms_map, "--start", 99, 0, 0)
    assert "in radians" in refused("localize", log, "--map", rooms_map, "--start", 1, 1, 90)
    assert "already exists" in refused("map", log, "--out", rooms_map)
    assert "neither a ROS bag" in refused("localize", rooms_map, "--map", rooms_map)
    assert "no laser scans" in refused(
        "localize", data / "bags/jackal_odom_imu.bag", "--map", rooms_map
    )
    bag = data / "bags/turtlebot4/macfirst_floor_take_2"
    assert "does no SLAM" in refused("map", bag, "--out", tmp_path / "new.yaml")
    write_map(OccupancyGrid(np.full((9, 9), OCCUPIED, np.uint8), 1, (0, 0, 0)), tmp_path / "m.yaml")
    assert "no free cell" in refused("localize", log, "--map", tmp_path / "m.yaml")
    log.write_text("FLASER 2 1 x 0 0 0 0 0 0 1 h 1\n" * 2)
    assert "line 1" in refused("localize", log, "--map", rooms_map)
