"""Task `driving`: the car, its collisions, its cone and the towns."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from shapely import LineString, Polygon
from traffic_files import northward, point, road, save, user

import passerby
from passerby import InputError
from passerby.core.car import GRID, NO_ACTION, nearest_actions
from passerby.core.imitation_settings import Cone
from passerby.core.plane import to_xy
from passerby.formats.traffic_log import SEGMENT, Road, User
from passerby.rollout.driving import DrivingTrial, evaluate_driver
from passerby.rollout.expert import Expert
from passerby.rollout.heuristics import Coast
from passerby.rollout.nudged import Nudged
from passerby.sim.sensors.cone_image import GROUND, ROAD_COLOURS, USER_COLOURS
from passerby.sim.traffic.bicycle import bicycle, slip_of
from passerby.sim.traffic.contact import Box, candidate_egos, drives_clear, overlap, touches_edge
from passerby.tasks.driving import DrivingTask
from passerby.tasks.geometry import road_geometry
from passerby.tasks.judge import Outcome
from passerby.tasks.traffic import Towns, find_traffic, town_drives, turns


def started(file, **options):
    (task := DrivingTask(find_traffic(file), 1, **options)).reset()
    return task


def until_ended(task, action):
    steps = 1
    while not (feedback := task.step([action])).ended[0]:
        steps += 1
    return Outcome(task.scores["outcome"][0]), steps, feedback.reward[0]


def test_the_bicycle_model_and_the_grid():
    position, yaw, speed = bicycle(0j, 0.0, 10.0, 4.5, 2.0, slip_of(0.1))
    expected = 1.008731, 0.050605, 0.022491, 10.2
    assert (position.real, position.imag, yaw, speed) == pytest.approx(expected, abs=1e-6)
    np.testing.assert_allclose(
        GRID[[0, 1, 21, 136, 272]], [[-6, -1], [-6, -0.9], [-5, -1], [0, 0], [6, 1]]
    )
    assert nearest_actions(GRID).tolist() == list(range(273))


def test_the_task_steps_by_that_model_and_sees_its_goal(tmp_path):
    task = started(northward(tmp_path / "a.json"))
    np.testing.assert_allclose(task.observation["goal"], [[80, 0, 0, 10, 8]], atol=1e-4)
    task.step([21 * 8 + 11])
    goal = (80 - 1.008731 - 0.050605j) * np.exp(-0.022491j)
    expected = [[goal.real, goal.imag, -0.022491, 10, 7.9]]
    np.testing.assert_allclose(task.observation["goal"], expected, atol=1e-3)
    np.testing.assert_allclose(task.observation["velocity"], [[10.2]])
    np.testing.assert_allclose(task.observation["size"], [[4.5, 2]])


boxes = st.builds(
    lambda x, y, yaw, ahead, side: Box(complex(x, y), np.exp(1j * yaw), ahead, side),
    *(
        st.integers(low, high).map(lambda n: n / 7.01)
        for low, high in [(-25, 25)] * 3 + [(1, 20)] * 2
    ),
)


@given(boxes, boxes)
def test_contact_is_as_shapely_finds_it(one, other):
    def corners(box):
        sides = (
            np.array([1, 1, -1, -1]) * box.half_length
            + np.array([1j, -1j, -1j, 1j]) * box.half_width
        )
        return box.middle + box.facing * sides

    other = other._replace(middle=other.middle + 0.0123 + 0.0456j)  # so that none just touch
    shape, ends = Polygon(to_xy(corners(one))), corners(other)[::2]
    assert overlap(one, other) == shape.intersects(Polygon(to_xy(corners(other))))
    edges = np.array([(*ends, Road.ROAD_EDGE)], SEGMENT).view(np.recarray)
    assert touches_edge(one, edges) == shape.intersects(LineString(to_xy(ends)))


FASTER, LEFTWARD = NO_ACTION + 21 * 2, NO_ACTION + 1


def test_each_ending(tmp_path):
    leader, edge = user(-1.4j, 10j), road("road_edge", -3 - 50j, -3 + 200j)
    for kind, ending in ("vehicle", Outcome.HIT_VEHICLE), ("pedestrian", Outcome.HIT_PERSON):
        file = northward(
            tmp_path / f"{kind}.json", leader | {"type": kind, "width": 1.0}, roads=[edge]
        )
        (task := DrivingTask(find_traffic(file), 1)).reset()
        assert until_ended(task, FASTER) == (ending, 21, -1)  # a gap of 4.1 m, closed by t^2
    task.reset()
    assert until_ended(task, LEFTWARD)[0] == Outcome.OFF_ROAD
    task.reset()
    assert until_ended(task, NO_ACTION) in [(Outcome.SUCCESS, steps, 1) for steps in (78, 79)]
    task.reset()
    assert until_ended(task, NO_ACTION - 21) == (Outcome.TIMEOUT, 80, 0)
    with pytest.raises(InputError, match="reset"):
        task.step([NO_ACTION])


def test_an_evaluation_runs_on_and_counts_a_collision_after_the_goal(tmp_path):
    def scores(*others):
        trial = DrivingTrial(find_traffic(northward(tmp_path / f"{len(others)}.json", *others)))
        steady = Coast(2)
        steady.act = lambda observation: np.full(len(observation["goal"]), NO_ACTION + 21)
        return evaluate_driver(lambda _: steady, trial, None)

    alone, errors = scores(), (np.arange(1, 81) / 10) ** 2 / 2
    assert (alone["ade"], alone["fde"]) == pytest.approx((errors.mean(), 32), abs=1e-3)
    assert (alone["episodes"], alone["success"], alone["strict_goal"]) == (1, 1, 0)
    blocked = scores(user(100j, yaw=np.pi / 2))
    assert (blocked["goal"], blocked["success"], blocked["collision"]) == (1, 0, 1)
    assert blocked["ade"] == pytest.approx(alone["ade"])
    assert scores(user(100j, valid=[False] * 91), user(100j, size=(0, 0)))["success"] == 1


@pytest.fixture
def street(tmp_path):
    """A car on the left hides a pedestrian and part of a line. A red light is on the right, and
    another car is behind."""
    others = user(-10 + 20j, yaw=np.pi / 2), user(-20 + 40j, kind="pedestrian", size=(1, 1))
    roads = [road("road_line", -39 + 50j, 39 + 50j), road("road_edge", 5 - 50j, 5 + 200j)]
    at = point(12 + 30j)
    lights = {"1": {"state": ["stop"], "time_index": [10], "x": [at["x"]], "y": [at["y"]]}}
    return northward(tmp_path / "a.json", *others, user(-8 - 9j), roads=roads, lights=lights)


@pytest.mark.parametrize("size", [64, 128, 256])
def test_the_image_has_left_on_the_left_and_black_where_it_cannot_see(street, size):
    task = started(street, cone=Cone(size=size, range=60))
    image = task.observation["image"][0]

    def at(ahead, left):
        scale = size * 15 / 16 / 60
        return image[int(size * 15 / 16 - ahead * scale), int(size / 2 - left * scale)].tolist()

    assert at(20, 10) == USER_COLOURS[User.VEHICLE].tolist()
    assert at(20, -10) == at(55, 0) == list(GROUND)  # roads hide nothing
    assert at(29.9, -11.9) == pytest.approx(ROAD_COLOURS[Road.RED], abs=30)
    assert at(40, 20) == at(50, 25) == at(5, 20) == at(59, -29) == [0, 0, 0]
    assert at(49.9, -20) != list(GROUND)
    assert (image.sum(axis=-1) == 0).mean() < 0.35
    task.step([NO_ACTION])
    assert at(28.9, -11.9) == list(GROUND)  # the light is listed for one step


def test_the_lists_hold_only_what_is_in_sight(street):
    seen = {
        name: each[0] for name, each in started(street, cone=Cone("vector")).observation.items()
    }
    expected = [[20, 10, 0, 0, 1, 0, 4.5, 2, User.VEHICLE]]
    np.testing.assert_allclose(seen["objects"][seen["objects_mask"]], expected, atol=1e-3)
    ahead, left, *_, kind = seen["roads"][seen["roads_mask"]].T
    assert set(kind) == {Road.ROAD_LINE, Road.ROAD_EDGE, Road.RED}
    assert (np.diff(np.hypot(ahead, left)) >= 0).all()
    assert np.hypot(ahead, left).max() <= 80
    assert (left[kind == Road.ROAD_EDGE].round(3) == -5).all()
    assert not ((left > 22) & (left < 28)).any()


def test_true_distances_run_from_right_to_left(street):
    edges, lines, users, stops = road_geometry(started(street, cone=Cone(range=80)))["view"][0]
    assert edges[0] == pytest.approx(5 / np.sin(1.05), abs=1e-3)
    assert (edges[12:] == 80).all()
    assert lines[12] == pytest.approx(50, abs=0.05)
    assert users.argmin() > 12 > stops.argmin()


def test_towns_have_the_traffic_that_they_promise():
    towns = [town_drives("validation", 0, number) for number in range(15)]
    drives = [drive for town in towns for drive in town]
    assert np.mean([turns(log)[ego] for log, ego in drives]) >= 0.4
    assert np.mean([must_brake(log, ego) for log, ego in drives]) >= 0.25
    assert np.mean([moving_near(log, ego) for log, ego in drives]) >= 8
    logs = [town[0].log for town in towns]
    assert np.mean([drives_clear(log, ego) for log in logs for ego in candidate_egos(log)]) > 0.9
    assert max(abs(log.poses["velocity"]).max() for log in logs) <= 14.001
    assert np.mean([runs_a_red_light(log) for log in logs]) < 0.1
    result = evaluate_driver(lambda _: Coast(2), DrivingTrial(Towns(), split="validation"), 120)
    assert result["goal"] < 0.25


def moving_near(log, ego):
    now = log.poses[50]
    return (
        (abs(now["velocity"]) > 0.5) & (abs(now["position"] - now["position"][ego]) < 80)
    ).sum() - 1


def must_brake(log, ego):
    """Whether it would hit someone, if it went along its way without ever slowing."""
    own, size = log.poses[10:, ego], log.users[ego]
    along = np.append(0, abs(np.diff(own["position"])).cumsum())
    speeds = np.maximum.accumulate(abs(own["velocity"]))
    poses, unslowed = log.poses.copy(), np.append(0, speeds[1:].cumsum() / 10)
    onward = np.maximum(unslowed - along[-1], 0).clip(max=size["length"]) * own["facing"][-1]
    for name in ("position", "facing"):
        poses[name][10:, ego] = np.interp(unslowed, along, own[name]) + onward * (
            name == "position"
        )
    return not drives_clear(log._replace(poses=poses, segments=log.segments[:0]), ego)


def runs_a_red_light(log):
    """By a driver who has had three seconds' warning."""
    is_red = log.lights["colour"] == Road.RED
    drivers = log.poses[30:, log.users["kind"] != User.PEDESTRIAN]
    gaps = abs(drivers["position"][..., None] - log.lights["position"][30:, None])
    return bool(((gaps < 0.7) & (is_red[30:] & is_red[:-30])[:, None]).any())


def test_episodes_depend_on_their_number_and_split_alone():
    trial = DrivingTrial(Towns(), split="validation")
    assert evaluate_driver(Expert, trial, 12, envs=1) == evaluate_driver(Expert, trial, 12, envs=64)
    whole, late = trial.task(11), trial.task(1)
    late.next_episode = 10
    np.testing.assert_array_equal(whole.reset()["image"][10], late.reset()["image"][0])
    prints = {
        town_drives(split, 0, 0)[0].log.fingerprint() for split in ("train", "validation", "test")
    }
    assert len(prints) == 3


def test_nudges_are_marked_and_the_expert_gets_back(tmp_path):
    task = DrivingTask(
        find_traffic(save(tmp_path / "a.json", [user(0j, 8 + 0j)])), 16, runs_on=True
    )
    nudged, own, marks, errors = Nudged(Expert(task), task, 1.0), Expert(task), [], []
    task.reset()
    for _ in range(80):
        marks.append(nudged.is_nudged())
        actions = nudged.act(task.observation)
        assert (actions == GRID[own.act(task.observation)])[~marks[-1]].all()
        task.step(actions)
        errors.append(task.episodes["error"].copy())
    assert 0.05 < np.mean(marks) < 0.2
    assert np.max(errors) > 0.5 > 0.15 > np.mean(errors[-1])


@pytest.mark.parametrize("options", [{}, {"form": "vector", "continuous": True}])
@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")
def test_gymnasium(options):
    check_env(gymnasium.make("passerby/Driving-v0", **options).unwrapped)


def test_the_expert_plays_through_the_vector_interface_and_files_repeat(tmp_path):
    envs = gymnasium.make_vec("passerby/Driving-v0", 3, scene=northward(tmp_path / "a.json"))
    policy, (observation, _), successes = passerby.load("expert", envs), envs.reset(seed=0), 0
    first = observation["goal"]
    for _ in range(165):
        observation, _, terminated, _, info = envs.step(policy.act(observation))
        successes += (terminated & info["is_success"]).sum()
    assert successes == 6
    assert first[0, 4] == 8  # earlier observations are not overwritten


def test_options_that_do_not_fit_are_refused(refused):
    assert "takes no --robot" in refused("eval", "expert", "--robot", "pepper")
    assert "expert or coast" in refused("eval", "straight", "--task", "driving")
    assert "task driving" in refused("eval", "planner", "--scene", "town")
    assert "task driving needs" in refused("eval", "expert", "--scene", "simple")
    assert "64, 128 or 256" in refused("eval", "expert", "--cone.size", 100)
    assert "for task driving" in refused("eval", "planner", "--cone.size", 128)
