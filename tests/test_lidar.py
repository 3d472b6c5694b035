"""Task `lidar`, its rooms and rays, and wheel odometry."""

import math
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from passerby import InputError
from passerby.core.presets import PRESETS
from passerby.core.robot import LaserSpec
from passerby.core.scans import Beams, Scan, fill_gaps
from passerby.scenes.catalog import load_scene
from passerby.tasks.camera import CameraTask
from passerby.tasks.crowd import CrowdTask
from passerby.tasks.judge import Outcome
from passerby.tasks.lidar import LidarTask

TEN = LaserSpec(z=0.2)
ANGLES = np.radians(np.arange(-90, 91, 20))


def placed(room, position, yaw, goal=1.5 + 1.5j, robot=None):
    task = LidarTask(load_scene(room, robot), 1)
    task.reset()
    world = task.simulator.world
    world.robots["position"], world.robots["yaw"], world.episodes["goal"] = position, yaw, goal
    world.episodes["remaining"] = abs(goal - position)
    task.restore(task.state())
    return task


def to_walls(position, angles):
    """In the empty room."""
    ways = np.exp(1j * angles)
    with np.errstate(all="ignore"):
        across = (2 - np.sign(ways.real) * position.real) / abs(ways.real)
        return np.minimum(across, (2 - np.sign(ways.imag) * position.imag) / abs(ways.imag))


def scan_at(position, beams, first, spacing, offset=0j):
    ranges = to_walls(position + offset, first + spacing * np.arange(beams))
    return Scan(ranges.astype(np.float32), Beams(offset, first, spacing, 0.1, 12.0))


def test_ten_rays_run_from_right_to_left_and_are_capped():
    rays = placed("room-empty", -1.7 + 1j, 0.0).observation["rays"][0]
    assert rays == pytest.approx(to_walls(-1.7 + 1j, ANGLES).clip(max=3.5), abs=1e-4)
    assert (rays[0], rays[4], rays[9]) == pytest.approx((3, 3.5, 1))


@given(st.integers(300, 1500), st.floats(-7, 7), st.sampled_from([1, -1]), st.floats(-0.1, 0.1))
def test_rays_do_not_depend_on_the_beams_count_order_or_mount(beams, first, sense, offset):
    scan = scan_at(0.5 - 0.3j, beams, first, sense * math.tau / beams, complex(offset, offset))
    assert scan.rays(TEN) == pytest.approx(to_walls(0.5 - 0.3j, ANGLES), rel=0.02)


@pytest.mark.parametrize(
    ("value", "ray"),
    [(np.inf, 3.5), (50, 3.5), (-np.inf, 0.1), (0.01, 0.1), (np.nan, None), (0, None), (-1, None)],
)
def test_special_ranges(value, ray):
    scan = scan_at(0j, 360, -math.pi, math.radians(1))
    scan.ranges[259:282] = value  # all that is near the ray at +90 degrees
    rays = scan.rays(TEN)
    assert rays[9] == pytest.approx(ray or np.nan, nan_ok=True)
    assert rays[:9] == pytest.approx(to_walls(0j, ANGLES[:9]))
    assert len(scan.points()) == 360 - 23


def test_one_unknown_beam_gives_way_to_its_neighbour_and_a_sector_takes_its_shortest():
    scan = scan_at(0j, 360, -math.pi, math.radians(1))
    scan.ranges[190], scan.ranges[197] = np.nan, 0.5
    assert scan.rays(TEN)[5] == pytest.approx(2 / math.cos(math.radians(10)), abs=0.01)
    assert scan.rays(replace(TEN, ray_kind="sector"))[5] == 0.5
    fill_gaps(rays := np.array([np.nan, 2, np.nan, np.nan, 1, np.nan]))
    assert rays.tolist() == [2, 2, 1, 1, 1, 1]


def test_rewards_and_endings():
    task = placed("room-empty", 1.0 + 0j, 0.0, goal=1.22 + 0j)
    assert task.step([[0.2, 0]]).reward == pytest.approx(200 * 0.04)
    assert task.step([[0, 0]]).reward == -8
    assert task.step([[0.2, 0]])[:2] == (500, True)

    task = placed("room-empty", 1.75 + 0j, 0.0, goal=0j)
    assert task.step([[0.2, 0]])[:2] == (-8, False)  # 0.21 m from the wall
    assert task.step([[0.2, 0]])[:2] == (-300, True)
    assert placed("room-empty", 1.75 + 0j, 0.0, robot="turtlebot3").step([[0.26, 0]]).terminated

    task = placed("room-static", 0.64 + 1j, 0.0)
    assert not task.step([[0, 0]]).ended
    assert task.step([[0.1, 0]]).terminated
    task = placed("room-static", 0j, 0.0)
    assert [task.step([[0, 1]]).truncated[0] for _ in range(500)].index(True) == 499


def test_cylinders_glide_within_the_walls_and_hit_a_robot_that_stands():
    task = LidarTask(load_scene("room-dynamic"), 300)
    task.reset()
    world, hit = task.simulator.world, np.zeros(300, bool)
    assert abs(world.episodes["goal"] - world.robots["position"]).min() >= 1
    for _ in range(200):
        before = world.props["position"].copy()
        task.step(np.zeros((300, 2)))
        gaps = abs(world.props["position"] - world.robots["position"][:, None]).min(1) - 0.35
        is_sure = abs(gaps) > 0.004  # they have sixteen sides
        assert (world.robots["touches_obstacle"] == (gaps < 0))[is_sure].all()
        hit |= task.scores["outcome"] == Outcome.HIT_OBSTACLE
    speeds = abs(world.props["position"] - before) / 0.2
    assert speeds.shape == (300, 4)
    assert (speeds.max(), speeds.mean()) == pytest.approx((0.1, 0.05), abs=0.003)
    assert abs(world.props["position"].real).max() <= 1.85
    assert 0.1 < hit.mean() < 0.6


def test_a_small_robot_gets_no_path_through_a_gap_that_the_task_calls_a_collision(save_map):
    greys = np.full((80, 200), 254, np.uint8)
    greys[:37, 120:122] = greys[44:, 120:122] = 0  # a gap of 0.35 m
    scene = load_scene(save_map(greys), "covy")
    wide = LidarTask(scene, 1)
    assert len(wide.scene.ground().spots) < 0.62 * len(scene.ground().spots)
    assert wide.robot == PRESETS["covy"]


def test_gymnasium():
    env = gymnasium.make("passerby/Lidar-v0")
    check_env(env.unwrapped)
    assert (env.action_space.low.tolist(), env.action_space.high[1]) == ([0, -2], 2)
    assert sum(space.shape[0] for space in env.observation_space.values()) == 15
    check_env(gymnasium.make("passerby/Lidar-v0", odometry="faulty", laser=True).unwrapped)
    env.reset()
    with pytest.raises(InputError, match="at least 0"):
        env.step(np.array([-0.1, 0]))


@pytest.mark.parametrize("kind", [CameraTask, LidarTask, CrowdTask])
def test_faulty_odometry_misleads_the_goal_and_changes_nothing_else(kind, simple):
    true, exact, faulty = (kind(simple, 32, level=5, odometry=o) for o in (None, "exact", "faulty"))
    for task in (true, exact, faulty):
        task.reset()
        for step in range(30):
            task.step(np.full(32, step % 3 > 0, int))
    assert "odometry" not in true.observation
    assert exact.observation["goal"] == pytest.approx(true.observation["goal"], abs=1e-4)
    assert (faulty.simulator.world.people == true.simulator.world.people).all()
    seen = faulty.observation
    x, y, yaw = seen["odometry"].T
    expected = (seen["destination"] @ [1, 1j] - x - 1j * y) * np.exp(-1j * yaw)
    assert seen["goal"] @ [1, 1j] == pytest.approx(expected, abs=1e-4)
    assert abs(seen["goal"] - true.observation["goal"]).max() > 1


def test_each_fault_has_its_stated_size():
    def errors(odometry):
        task = CrowdTask(load_scene("circle"), 2000, people=0, odometry=odometry)
        task.reset()
        for _ in range(16):  # 4 m in 4 s
            task.step(np.tile([1.0, 0, 0], (2000, 1)))
        robots = task.simulator.robots
        return (robots["reckoned_position"] - robots["position"]), robots["reckoned_yaw"] - robots[
            "yaw"
        ]

    assert errors("noise=0.01")[1].std() == pytest.approx(0.01 * 4**0.5, rel=0.05)
    shift, turn = errors("drift=0.01")
    assert (abs(turn).max(), shift.imag.max()) == pytest.approx((0.04, 0.04), rel=0.05)
    assert np.mean(abs(errors("slips=0.1")[0]) > 1e-9) == pytest.approx(1 - 0.975**16, abs=0.03)


def test_routes_have_the_length_asked_for(rooms):
    task = LidarTask(rooms, 100, route=9)
    task.reset()
    lengths = task.simulator.episodes["remaining"]
    assert 9 <= lengths.min() < lengths.max() <= 9.9


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--robot", "jetbot"], "has no laser"),
        (["--odometry", "wobbly"], "choose from exact, drifting, faulty"),
        (["--odometry", "slips=9"], "slips must be from 0 to 4"),
        (["--route", "20"], "--route is for buildings"),
        (["--route", "200", "--scene", "gallery"], "too few routes of 200 m"),
        (["--stack", "hybrid", "--scene", "simple"], "needs a map"),
        (["--people", "3"], "people that fit in room-dynamic"),
    ],
)
def test_what_cannot_be_played_is_refused(refused, options, words):
    assert words in refused("eval", "straight", "--task", "lidar", *options)


def test_a_robot_file_sets_the_rays(tmp_path):
    (file := tmp_path / "mine.yaml").write_text("base: covy\nlaser: {rays: 4, ray_span: 360 deg}")
    rays = placed("room-empty", 1 + 0j, 0.0, robot=file).observation["rays"][0]
    assert rays == pytest.approx(np.array([2, 1, 1, 2]) * 2**0.5, abs=1e-4)
    file.write_text("base: covy\nlaser: {field_of_view: 90 deg}")
    with pytest.raises(InputError, match="no beam near some of its 10 rays"):
        LidarTask(load_scene("room-empty", file), 1)
