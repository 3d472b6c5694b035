"""The core of `drive`, fed with ROS messages in simulated time."""

import math

import imageio.v3 as imageio
import numpy as np
import pytest
from recordings import Recording
from rosbags.typesys import Stores, get_typestore

from passerby import InputError
from passerby.core.drive_settings import DriveSettings
from passerby.core.pose import Pose
from passerby.formats import ros_messages as fields
from passerby.formats.ros_map import read_map
from passerby.robot.driver import TICK, Driver
from passerby.robot.inbox import Inbox
from passerby.robot.policy_file import PolicyFile
from passerby.robot.ros.topics import GOAL, INITIAL_POSE, TF

TYPES = get_typestore(Stores.ROS2_HUMBLE)
MOUNT = math.pi / 2


class Rig:
    """A robot at the origin of a room of 12 x 8 m, its laser turned left. It never really moves."""

    def __init__(self, file, grid=None, **settings):
        self.driver = Driver(PolicyFile(file), DriveSettings(**settings), grid)
        self.inbox, self.now, self.muted, self.lag = Inbox(self.driver), 100.0, set(), 0.0
        self.pose, self.velocity, self.frozen = Pose(), (0, 0, 0), None
        self.angles = np.radians(np.arange(360) - 180) + MOUNT
        ways = np.exp(1j * (self.angles + 1e-6))
        across = np.where(ways.real > 0, 4.0, -2.0) / ways.real
        self.ranges = np.minimum(across, np.where(ways.imag > 0, 3.0, -5.0) / ways.imag)
        self.scan = {"angle_min": -math.pi, "angle_increment": math.radians(1), "range_max": 12.0}
        self.pixels, self.encoding, self.focal = np.full((96, 128, 3), 120, np.uint8), "rgb8", 50.0
        self.mount("laser", Pose(0j, MOUNT))

    def send(self, name, kind, frame="", **values):
        message = fields.build(
            TYPES,
            kind,
            {"header": fields.header(self.frozen or self.now - self.lag, frame)} | values,
        )
        if name not in self.muted:
            getattr(self.inbox, name)(message, self.now)

    def mount(self, frame, pose, z=0.2):
        self.send("tf", TF[1], transforms=[fields.transform(0, "base_link", frame, pose, z)])

    def beams(self, degrees, half_width):
        return (
            abs(
                np.angle(
                    np.exp(
                        1j * (self.angles - math.radians(degrees)),
                    ),
                    True,
                )
            )
            <= half_width
        )

    def run(self, seconds):
        """The commands of every tick. Sensors report at every other."""
        commands, feeds = [], self.driver.senses.feeds
        for tick in range(round(seconds / TICK)):
            self.now += TICK
            if tick % 2:
                motion = {"pose": {"pose": fields.pose(self.pose)}}
                motion["twist"] = {"twist": fields.twist(self.velocity)}
                self.send("odometry", "nav_msgs/msg/Odometry", "odom", **motion)
                ranges = self.ranges.astype(np.float32)
                self.send(
                    "scan",
                    "sensor_msgs/msg/LaserScan",
                    "laser",
                    ranges=ranges,
                    range_min=0.1,
                    **self.scan,
                )
            if tick % 2 and "image" in feeds:
                size, k = (
                    {"width": 128, "height": 96},
                    [self.focal, 0, 63.5, 0, self.focal, 47.5, 0, 0, 1],
                )
                self.send("camera_info", "sensor_msgs/msg/CameraInfo", k=np.array(k), **size)
                image = {"encoding": self.encoding, "step": 384, "data": self.pixels.ravel()}
                self.send("image", "sensor_msgs/msg/Image", "camera", **size, **image)
            commands.append(self.driver.tick(self.now).copy())
        return np.array(commands)

    def aim(self, goal=2 + 0j, frame="odom"):
        self.send("goal", GOAL[1], frame, pose={"position": fields.point(goal)})

    def under_way(self, wish=(1, 0, 0)):
        """With a policy that always wishes the same."""
        self.wish, step = np.array(wish, float), self.driver.policy.step
        self.driver.policy.step = lambda *given: step(*given) * 0 + self.wish
        self.run(0.2)
        self.aim()
        assert self.run(1.0)[-1].any()
        return self


def on_the_map(file, rooms_map):
    rig = Rig(file, read_map(rooms_map))
    rig.run(0.2)
    assert "needs its place" in rig.driver.status.reason
    rig.send("initial_pose", INITIAL_POSE[1], "map", pose={"pose": fields.pose(Pose(2 + 5j))})
    return rig


FAULTS = {
    "the scan is stale": lambda rig: rig.muted.add("scan"),
    "the odometry is stale": lambda rig: rig.muted.add("odometry"),
    "the image is stale": lambda rig: rig.muted.add("image"),
    "is stale": lambda rig: setattr(rig, "frozen", rig.now),
    "nothing known ahead": lambda rig: rig.ranges.__setitem__(rig.beams(0, 15), np.nan),
    "shows nothing": lambda rig: rig.ranges.fill(0),
    "the scan shows": lambda rig: setattr(rig, "ranges", np.zeros(0)),
    "the image is black": lambda rig: rig.pixels.fill(3),
    "the image is unreadable": lambda rig: setattr(rig, "encoding", "32FC1"),
    "odometry is not finite": lambda rig: setattr(rig, "pose", Pose(complex(math.nan))),
    "velocity is impossible": lambda rig: setattr(rig, "velocity", (0, 0, 90)),
    "its pose jumped": lambda rig: setattr(rig, "pose", Pose(-3 + 0j)),
    "within the stopping distance": lambda rig: rig.ranges.__setitem__(rig.beams(10, 1), 0.45),
    "an obstacle": lambda rig: rig.ranges.__setitem__(rig.beams(0, 1), -np.inf),
    "it was asked to": lambda rig: rig.send("stop", "std_msgs/msg/Empty"),
    "the goal is not finite": lambda rig: rig.aim(complex(math.inf)),
    "the goal's frame": lambda rig: rig.aim(frame="moon"),
}


@pytest.mark.parametrize("reason", FAULTS)
def test_each_fault_gives_a_zero_command_within_half_a_second(camera_file, reason):
    rig = Rig(camera_file).under_way()
    FAULTS[reason](rig)
    assert not rig.run(0.9)[9:].any()
    assert reason in rig.driver.status.reason


def test_an_output_that_is_not_finite_stops_it(laser_file):
    rig = Rig(laser_file).under_way()
    rig.wish[2] = np.nan
    assert not rig.run(1)[9:].any()
    assert "not finite" in rig.driver.status.reason


def test_an_exception_stops_it_and_drops_the_goal(laser_file):
    rig = Rig(laser_file).under_way()
    rig.wish = None
    with pytest.raises(TypeError):
        rig.run(0.5)
    assert not rig.driver.command.any()
    assert not rig.run(1).any()


def test_being_lost_stops_it(laser_file, rooms_map):
    rig = on_the_map(laser_file, rooms_map).under_way()
    rig.ranges = 1.0 + 8 * (np.arange(360) // 20 % 2)
    assert not rig.run(0.9)[9:].any()
    assert "lost" in rig.driver.status.reason


def test_it_waits_for_a_goal_resumes_after_a_brief_fault_and_not_after_a_long_one(laser_file):
    rig = Rig(laser_file)
    assert not rig.run(2).any()
    rig.under_way()
    for seconds, resumes in ((1, True), (4, False)):
        rig.muted = {"scan"}
        rig.run(seconds)
        rig.muted = set()
        assert rig.run(1).any() == resumes
    rig.aim()
    assert rig.run(1).any()


def test_speed_and_acceleration_are_limited(camera_file):
    rig = Rig(camera_file, max_speed=0.25, max_acceleration=0.5).under_way((0, 0, 9))
    assert rig.driver.command.tolist() == [0, 0, 0.125]  # a quarter of its own 0.5
    rig.wish[:] = 9, 9, 0
    commands = rig.run(2)
    assert np.hypot(*commands[:, :2].T).max() == pytest.approx(0.25)
    assert np.hypot(*np.diff(commands, axis=0)[:, :2].T).max() == pytest.approx(0.5 * TICK)


def test_an_obstacle_beside_the_way_is_passed_and_one_in_it_is_turned_from(laser_file):
    rig = Rig(laser_file).under_way()
    rig.ranges[rig.beams(80, 5)] = 0.13
    assert rig.run(0.5)[-1, 0] == pytest.approx(0.2)
    rig.ranges[rig.beams(20, 25)] = 0.13
    commands = rig.run(2)[2:]
    assert not commands[:, 0].any()
    assert commands[-1, 2] < 0


@pytest.mark.parametrize("left", [1, -1])
def test_left_is_left_for_the_trained_policy(laser_file, left):
    rig = Rig(laser_file)
    rig.pose, rig.ranges[rig.beams(50 * left, 8)] = Pose(5j, 1.0), 1.0
    rig.run(0.2)
    rig.aim(rig.pose.outward(2j * left))
    assert rig.run(0.5)[-1, 2] * left > 0.5
    assert rig.driver.senses.observation["rays"].argmin() == 4.5 + 2.5 * left


def test_the_image_is_cropped_to_the_policys_field_of_view(camera_file):
    rig = Rig(camera_file)
    edge = round(64 - rig.focal * math.tan(math.radians(75.7 / 2)))
    rig.pixels[:, : edge - 2], rig.pixels[:, edge + 4 : 64], rig.encoding = 255, (0, 0, 200), "bgr8"
    rig.run(0.2)
    row = rig.driver.senses.observation["image"][32]
    assert row[[0, 16, 48]].tolist() == [[120] * 3, [200, 0, 0], [120] * 3]


MISFITS = {
    "fills only 44 of the 76 degrees": ("camera", lambda rig: setattr(rig, "focal", 120.0)),
    "not calibrated": ("camera", lambda rig: setattr(rig, "focal", 0.0)),
    "0.20 m above the base": ("camera", lambda rig: rig.mount("camera", Pose())),
    "the laser reaches 2 m": ("laser", lambda rig: rig.scan.update(range_max=2.0)),
    "the 180 degrees of": ("laser", lambda rig: setattr(rig, "ranges", rig.ranges[:130])),
    "the 60 degrees ahead": ("laser", lambda rig: setattr(rig, "ranges", rig.ranges[:70])),
}


@pytest.mark.parametrize("words", MISFITS)
def test_a_sensor_that_does_not_fit_is_an_error_before_any_motion(request, words):
    kind, spoil = MISFITS[words]
    spoil(rig := Rig(request.getfixturevalue(f"{kind}_file")))
    rig.aim()
    with pytest.raises(InputError, match=words):
        rig.run(1)
    assert not rig.driver.command.any()


def test_zeros_may_mean_clear_and_a_sensors_clock_may_be_wrong(laser_file):
    rig = Rig(laser_file, zero_is_clear=True)
    rig.ranges[rig.beams(0, 40)], rig.lag = 0, -3600.0
    assert rig.under_way().driver.senses.observation["rays"][4] == 3.5


def test_goals_on_the_map(laser_file, rooms_map):
    rig = on_the_map(laser_file, rooms_map)
    rig.run(0.2)
    rig.aim(7 + 5j, "map")  # behind the wall, whose door is to the left
    rig.run(0.3)
    assert rig.driver.heading_for.imag > 1
    rig.aim(2.9 + 2.7j, "map")  # in the pillar
    assert not rig.run(0.2).any()
    assert "no way" in rig.driver.status.reason
    rig.aim(rig.driver.where.frame.position, "map")
    rig.run(0.2)
    assert rig.driver.status.state == "arrived"


def test_another_localiser_may_place_it_through_tf(laser_file):
    rig = Rig(laser_file)
    rig.send("tf", TF[1], transforms=[fields.transform(0, "map", "odom", Pose(10, math.pi / 2))])
    rig.aim(10 + 2j, "map")
    rig.run(0.3)
    assert rig.driver.heading_for == pytest.approx(2)


def test_the_turtlebot_4_bag_runs_through_it(cli, data, laser_file, tmp_path):
    folder, video = data / "bags/turtlebot4", tmp_path / "drive.mp4"
    options = "--map", folder, "--start", 6.44, -8.89, 1.7, "--out", video
    result = cli("drive", laser_file, "--bag", folder / "macfirst_floor_take_2", *options)
    assert result["readings"] == 357
    assert result["states"]["driving"] > 0.6
    assert abs(np.array(result["commands"])[:, 1:]).max(axis=0) == pytest.approx(
        [0.2, 0, 2], abs=0.1
    )
    assert imageio.imread(video, index=400).shape == (320, 640, 3)


def test_a_bag_of_compressed_images_runs_through_a_camera_policy(
    cli, refused, camera_file, tmp_path
):
    recording = Recording()
    for step in range(30):
        recording.odometry(step / 10, step / 10 + 0j, 0.0, (1, 0, 0))
        recording.compressed(step / 10, np.full((48, 64, 3), 99, np.uint8))
    options = camera_file, "--bag", recording.write(tmp_path)
    assert "--no-laser" in refused("drive", *options)
    assert "driving" not in cli("drive", *options, "--no-laser")["states"]
    assert cli("drive", *options, "--no-laser", "--fov", 100)["states"]["driving"] > 0.2


def test_after_a_hang_it_starts_gently_and_after_a_long_one_not_at_all(laser_file):
    rig = Rig(laser_file).under_way()
    rig.now += 1
    assert rig.run(1)[:4, 0].max() < 0.16
    rig.now += 10
    assert not rig.run(1).any()


def test_pacing_to_and_fro_is_no_headway(laser_file):
    rig = Rig(laser_file).under_way()
    for second in range(62):
        rig.pose = Pose(0.3j * abs((second + 4) % 8 - 4))
        rig.run(1)
    assert "got nowhere" in rig.driver.status.reason


def test_it_does_not_back_into_the_unknown(camera_file):
    rig = Rig(camera_file).under_way((-1, 0, 0))
    rig.ranges[rig.beams(180, 60)] = np.nan
    assert not rig.run(0.9)[2:].any()
