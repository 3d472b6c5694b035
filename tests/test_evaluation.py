import gymnasium
import imageio.v3 as imageio
import numpy as np
import pytest

import passerby
from passerby.apps.policies import BASELINES, open_policy
from passerby.core.settings import SceneOptions
from passerby.rollout.evaluate import Trial, evaluate, wilson_interval


@pytest.mark.parametrize("name", [name for name in BASELINES if name not in ("expert", "coast")])
def test_the_result_is_the_same_with_1_and_64_environments(scene, name):
    one, many = (evaluate(BASELINES[name], Trial(scene), 70, envs) for envs in (1, 64))
    assert (one.outcomes, one.summary) == (many.outcomes, many.summary)
    assert sum(one.summary[key] for key in ("success", "collision", "timeout")) == pytest.approx(1)


def test_so_is_a_trained_policy_s(trained_run):
    make, trial = open_policy(str(trained_run), None, None, SceneOptions(), "test")
    one, many = (evaluate(make, trial, 4, envs) for envs in (1, 3))
    for first, second in zip(one.examples, many.examples, strict=True):
        np.testing.assert_array_equal(first.episode["action"], second.episode["action"])


def test_episodes_can_be_solved_but_not_by_driving_straight(cli, rooms_map):
    empty = cli("eval", "straight", "--level", 1, "--episodes", 20)
    assert empty["success"] == 1
    assert 13.2 < empty["time"] < 13.4 + 2 * np.pi
    assert cli("eval", "straight", "--episodes", 200)["success"] < 0.15
    assert cli("eval", "planner", "--episodes", 100)["success"] >= 0.85
    assert cli("eval", "planner", "--scene", rooms_map, "--episodes", 100)["success"] >= 0.85


def test_wilson_intervals_match_the_textbook():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


def test_a_loaded_policy_repeats_its_evaluation_in_gymnasium(trained_run):
    make, trial = open_policy(str(trained_run), None, None, SceneOptions(), "test")
    expected = evaluate(make, trial, 2, envs=1).examples
    policy, env = (
        passerby.load(trained_run),
        gymnasium.make("passerby/Camera-v0", level=10, split="test"),
    )
    for played in expected:
        observation, _ = env.reset(seed=0 if played.number == 0 else None)
        policy.reset()
        for command in played.episode["action"]:
            action = policy.act(observation)
            np.testing.assert_array_equal(policy.robot.moves[action], command)
            observation, *_ = env.step(action)


def test_a_loaded_policy_takes_batches_and_names_bad_observations(trained_run):
    envs = gymnasium.make_vec("passerby/Camera-v0", 3)
    observation, _ = envs.reset(seed=0)
    for policy in (passerby.load(trained_run), passerby.load("planner", env=envs)):
        assert policy.act(observation) in envs.action_space
        for change in ({"image": observation["image"] / 255}, {"goal": np.full((3, 2), np.nan)}):
            with pytest.raises(passerby.InputError, match=next(iter(change))):
                policy.act(observation | change)
    with pytest.raises(passerby.InputError, match="env="):
        passerby.load("planner")


def test_watch_films_every_step(cli, refused, tmp_path):
    options = "watch", "straight", "--level", 1, "--episodes", 1, "--out"
    assert cli(*options, tmp_path / "a.mp4")["outcomes"] == ["success"]
    steps = round(cli("eval", *options[1:-1])["time"] / 0.2)
    assert imageio.imread(tmp_path / "a.mp4").shape == (steps + 10, 320, 640, 3)
    cli(*options, tmp_path / "a.gif")
    assert len(imageio.imread(tmp_path / "a.gif")) == steps + 1
    assert "already exists" in refused(*options, tmp_path / "a.gif")
    assert ".mp4 or .gif" in refused(*options, tmp_path / "a.avi")
