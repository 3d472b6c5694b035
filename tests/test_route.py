"""Task `route`, and how a car finds its place on one."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import passerby
from passerby.core.route import LENGTH, POINTS, SPACING, Column
from passerby.estimation.route_following import NEAR_VIEWS, PoseFilter, advanced, way_ahead
from passerby.perception.label_summary import WAY_METRES, in_the_way, summarise_labels
from passerby.rollout.route import RouteTrial, evaluate_routes
from passerby.scenes.town.models import Seen
from passerby.sim.sensors.imu import BIAS
from passerby.tasks.judge import Outcome
from passerby.tasks.route import COLLISION_COST, RouteTask
from passerby.tasks.route_planner import RoutePlanner
from passerby.tasks.route_truth import route_truth
from passerby.tasks.sb3 import RouteVecEnv

ONE = np.zeros(1, int)


def started(level, count=1):
    task = RouteTask(count, level=level, split="validation")
    task.reset()
    return task


def bend(radius):
    """One route, round a circle to the left."""
    turned, route = np.arange(POINTS) * SPACING / radius, np.zeros((1, POINTS, len(Column)))
    route[0, :, :3] = np.transpose([radius * np.sin(turned), radius * (1 - np.cos(turned)), turned])
    return route


@pytest.mark.parametrize(
    ("level", "metres", "turns"), [(0, 80, (0, 0)), (1, 80, (1, 1)), (2, 200, (2, 99))]
)
def test_each_level_s_routes(level, metres, turns):
    task = started(level, 16)
    for env, route in enumerate(task.observation["route"]):
        np.testing.assert_allclose(route[0, :3], 0, atol=1e-6)
        within = (route[:, Column.TO_JUNCTION] <= 0) & (route[:, Column.TO_GOAL] > 0)
        entered = np.flatnonzero(np.diff(within.astype(int)) == 1) + 1
        assert turns[0] <= np.count_nonzero(route[entered, Column.TURN]) <= turns[1]
        length = route[0, Column.TO_GOAL]
        assert length >= metres
        assert task.scores["time_limit"][env] == pytest.approx((length * 0.36 + 10) * 5, abs=1)
        assert len(task.trips[env].flow.drivers) == 1


def test_only_the_planner_follows_a_route_with_a_turn(cli):
    options = "--task", "route", "--level", 1, "--episodes", 8, "--split", "validation"
    planner, straight = (cli("eval", name, *options) for name in ("planner", "straight"))
    assert (planner["success"], planner["out_of_lane"]) == (1, 0)
    assert (straight["success"], straight["steering_rate"]) == (0, 0)


def test_results_do_not_depend_on_the_batch():
    trial = RouteTrial(split="validation")
    one, many = (evaluate_routes(RoutePlanner, trial, 3, envs, None) for envs in (1, 3))
    assert one == many


def test_rewards_and_the_imu_while_it_speeds_up_and_turns_off_the_road():
    task = started(0)
    rewards, felt = [], []
    for _ in range(5):
        rewards.append(task.step([[2, 0]]).reward[0])
        felt.append(task.observation["imu"][0].copy())
    assert sum(rewards) == pytest.approx(1, abs=0.01)  # metres in a second
    assert (abs(np.mean(felt, (0, 1)) - (1.9, 0, 9.81, 0, 0, 0)) < 4 * BIAS).all()
    assert task.step([[0, -0.3]]).reward[0] == pytest.approx(0.4 - 0.3, abs=0.02)
    while not (last := task.step([[0, -0.3]])).terminated[0]:
        felt = task.observation["imu"][0].mean(0)
    turn_rate = -2 * 2 * np.sin(np.arctan(np.tan(0.3) / 2)) / LENGTH
    assert felt[5] == pytest.approx(turn_rate, abs=0.02)
    assert felt[1] == pytest.approx(2 * turn_rate, abs=0.35)
    assert task.scores["offset"][0] < 0
    assert last.reward[0] < 1 - COLLISION_COST


def test_traffic_queues_behind_a_car_that_stands_and_people_cross():
    task, crossed = started(3, 6), False
    for _ in range(200):
        task.step(np.zeros((6, 2)))
        crossed |= any((trip.flow.walkers["target"] == 3).any() for trip in task.trips.values())
    assert crossed
    assert not task.scores["outcome"].any()
    waiting = 0
    for car, trip in zip(task.episodes, task.trips.values(), strict=True):
        others = trip.flow.drivers[1:]
        offsets = (others["position"] - car["position"]) * np.exp(-1j * car["yaw"])
        waiting += ((abs(offsets + 7) < 3) & (others["speed"] < 0.1)).any()
    assert waiting >= 2


@pytest.mark.parametrize(
    ("kind", "outcome"), [("drivers", Outcome.HIT_VEHICLE), ("walkers", Outcome.HIT_PERSON)]
)
def test_what_stands_in_the_way_is_seen_slowed_for_and_hit(kind, outcome):
    task = started(3)
    car, flow = task.episodes[0], task.trips[0].flow
    other = getattr(flow, kind)[1]
    if kind == "drivers":  # who are always somewhere on a way
        other["plan"], other["top_speed"] = flow.drivers[0]["plan"], 0
        other["along"] = 6 - task.trips[0].route.starts[0]
    else:
        other["position"], other["pause"] = car["position"] + 4 * np.exp(1j * car["yaw"]), 100
    before = task.observation["image"].astype(int)
    task.step([[0, 0]])
    assert abs(task.observation["image"] - before)[0, 32:50, 60:68].mean() > 5
    assert route_truth(task).safe_speed[0] <= 2
    while not task.step([[2, 0]]).ended[0]:
        pass
    assert task.scores["outcome"][0] == outcome


def test_gymnasium_and_its_curriculum():
    check_env(gymnasium.make("passerby/Route-v0").unwrapped, skip_render_check=True)
    env = gymnasium.make("passerby/Route-v0", split="validation")
    (observation, info), policy = env.reset(seed=0), passerby.load("planner", env=env)
    assert (info["level"], env.unwrapped.task.views(0, 2, 3).shape) == (0, (3, 64, 128, 3))
    ended = False
    while not ended:
        observation, _, ended, _, info = env.step(policy.act(observation))
    assert info["is_success"]
    assert env.reset()[1]["level"] == 1
    with pytest.raises(passerby.InputError, match="steering"):
        env.step([0, 1])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("eval", "orca", "--task", "route"), "straight or planner"),
        (("eval", "planner", "--task", "route", "--level", 4), "--level"),
        (("eval", "planner", "--task", "route", "--scene", "simple"), "only the scene town"),
        (("eval", "planner", "--task", "route", "--people", 4), "--people"),
        (("train", "rddrl", "--scene", "simple"), "--task camera"),
        (("train", "rddrl", "--task", "camera", "--rddrl.without", "places"), "task route"),
        (("train", "sac", "--model", "runs"), "--task route"),
        (("train", "rddrl", "--off-policy.envs", 2000), "--off-policy.envs"),
        (("train", "bc", "--task", "route"), "leave out --task"),
    ],
)
def test_what_cannot_be_played_is_refused(refused, options, words):
    assert words in refused(*options)


def test_the_way_ahead_by_hand():
    pose, along = np.array([[4.0, -0.8, 0]]), np.zeros(1)
    along = advanced(bend(1e6), along, pose)
    way = way_ahead(bend(1e6), along, pose)[0]
    assert (along[0], way[0], way[6]) == pytest.approx((4, 1, 0), abs=1e-3)
    way = way_ahead(bend(30), np.zeros(1), np.zeros((1, 3)))[0]
    assert way[2] == pytest.approx(30 * (1 - np.cos(0.2)) / 1.8)
    assert way[8] == pytest.approx(0.2 / 0.44)


@pytest.mark.parametrize(("recognises", "least", "most"), [(False, 10, 99), (True, 0, 0.6)])
def test_places_undo_the_odometry_s_drift(recognises, least, most):
    route, estimate = bend(100), PoseFilter(1)
    estimate.reset(np.ones(1, bool))
    for metres in range(1, 301):
        estimate.move(ONE, np.array([[1.03, 0.005, 0.0104]]))
        views = estimate.near_views(ONE)
        assert views.shape == (1, len(NEAR_VIEWS))
        if recognises:
            beyond = metres - views * SPACING
            offsets = beyond[..., None] * (1, 0, 0.01)
            estimate.recognise(ONE, route, np.exp(-abs(beyond) / 5), offsets)
        estimate.follow(ONE, route)
    assert least < np.linalg.norm(estimate.poses[0, :2] - route[0, 100, :2]) < most


def test_labels_become_nearness_by_sector():
    labels = np.full((1, 64, 128), Seen.ROAD, np.uint8)
    labels[0, 30:41, :8] = Seen.VEHICLE
    expected = np.zeros((4, 3, 16))
    expected[0, :2, 0] = 2 * np.sqrt([8 / 32, 11 / 17])
    np.testing.assert_allclose(summarise_labels(labels)[0], expected.ravel(), atol=1e-6)


def test_a_person_on_the_left_is_in_the_way_only_if_that_bends_left():
    labels = np.full((2, 64, 128), Seen.ROAD, np.uint8)
    labels[:, 30:44, 44] = Seen.PERSON  # 8.6 m ahead and 2.4 m to the left
    ways = np.stack([WAY_METRES + 0j, WAY_METRES * np.exp(0.27j)])
    expected = np.zeros((2, 2, 7))
    expected[0, 1, 5] = expected[1, 1, 3] = 12 / (4 + 9 - LENGTH / 2) - 0.4
    np.testing.assert_allclose(in_the_way(labels, ways), expected.reshape(2, -1), atol=1e-6)


def test_the_shipped_driver_follows_routes_by_its_camera(cli, refused):
    options = "eval", "pretrained:route", "--level", 1, "--episodes", 8, "--split", "validation"
    assert cli(*options)["success"] >= 7 / 8
    assert cli(*options, "--blind")["success"] <= 2 / 8
    assert "route" in refused("eval", "pretrained:nothing")


def test_stable_baselines_gets_an_episode_s_last_picture_and_the_next_s_first():
    env, ended = RouteVecEnv(1, level=0, seed=0), [False]
    first = env.reset()["route"].copy()
    while not ended[0]:
        observation, _, ended, (info,) = env.step(np.float32([[4, -0.3]]))
    assert info["collision"]
    np.testing.assert_array_equal(info["terminal_observation"]["route"], first[0])
    assert (observation["route"] != first).any()


def test_a_loaded_policy_takes_a_batch_of_routes():
    envs = gymnasium.make_vec("passerby/Route-v0", 2, level=0)
    assert passerby.load("planner", env=envs).act(envs.reset(seed=0)[0]).shape == (2, 2)
