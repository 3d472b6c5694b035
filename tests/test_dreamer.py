import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import passerby
from passerby.cli.main import main
from passerby.core.settings import DreamerSettings
from passerby.methods.dreamer import real_steps
from passerby.methods.experience import Experience
from passerby.methods.imagination import ImaginationLearner, Trajectories, lambda_returns
from passerby.models.actor_critic import ActorCritic, ContinuousActor, DiscreteActor
from passerby.models.distributions import TwoHotHead, drawn_one_hot, mixed_odds
from passerby.store.replay import Replay
from passerby.tasks.camera import CameraTask


@given(st.floats(-2000, 2000))
def test_a_two_hot_target_averages_to_its_number(number):
    head, log_odds = TwoHotHead(1, 1), torch.zeros(255, requires_grad=True)
    head.loss(log_odds, torch.tensor(number)).backward()
    weights = -log_odds.grad
    assert (weights > 0).sum() <= 2
    assert (weights @ head.bins).item() == pytest.approx(number, rel=1e-4, abs=1e-5)


def test_a_new_head_predicts_zero():
    head = TwoHotHead(4, 8)
    assert head.mean(head(torch.randn(3, 4))).abs().max() < 1e-3


def test_choices_follow_their_odds_and_none_is_impossible():
    torch.manual_seed(0)
    odds = mixed_odds(torch.tensor([0.0, np.log(3), -99]).float())
    shares = drawn_one_hot(odds.expand(100_000, 3)).mean(0)
    np.testing.assert_allclose(shares, 0.99 * np.array([0.25, 0.75, 0]) + 0.01 / 3, rtol=0.15)


def test_lambda_returns_by_hand():
    reward, continues = torch.tensor([[1.0], [2.0]]), torch.tensor([[1.0], [0.5]])
    steps = Trajectories(torch.empty(0), reward, continues, torch.empty(0))
    returns = lambda_returns(steps, torch.tensor([[999.0], [20.0], [40.0]]), 0.5, 0.25)
    assert returns[:, 0].tolist() == [1 + 0.5 * (0.75 * 20 + 0.25 * 12), 2 + 0.25 * 40]


@pytest.mark.parametrize(("terminated", "bootstrap"), [(True, 0), (False, 0.5 * 30)])
def test_replayed_returns_stop_at_an_ending_and_bootstrap_a_timeout(terminated, bootstrap):
    batch = {
        "reward": torch.tensor([[0.0, 1, 2, 0, 500]]),
        "first": torch.tensor([[False, False, False, True, False]]),
        "terminated": torch.tensor([[False, False, terminated, False, False]]),
    }
    steps = real_steps(batch, torch.zeros(1, 5, 1))
    returns = lambda_returns(steps, torch.tensor([[10.0], [20], [30], [1000], [2000]]), 0.5, 1.0)
    assert steps.weight[:, 0].tolist() == [1, 1, 0, 1]
    assert returns[:2, 0].tolist() == [1 + 0.5 * (2 + bootstrap), 2 + bootstrap]


class Corridor:
    """Each step earns the distance from the start, to the left or the right as the sign says."""

    def __init__(self):
        self.sign, self.place = torch.randint(2, (64,)) * 2.0 - 1, torch.zeros(64)

    def features(self):
        return torch.stack([self.sign, self.place / 3], -1)

    def step(self, action):
        self.place = self.place + (
            action[:, 0].clamp(-1, 1) if action.is_floating_point() else action - 1
        )

    def outcomes(self, features):
        return 3 * features[..., 0] * features[..., 1], torch.ones(features.shape[:-1])


@pytest.mark.parametrize("is_discrete", [True, False])
def test_an_actor_learns_a_toy_dream(is_discrete):
    torch.manual_seed(0)
    actor = DiscreteActor(2, 16, 3) if is_discrete else ContinuousActor(2, 16, 1)
    learner = ImaginationLearner(ActorCritic(actor, 2, 16), 3, 0.5, 0.95, 3e-4)
    for _ in range(120):
        learner.update(Corridor(), torch.ones(64), 2e-2)
    best = actor(torch.tensor([[-1.0, 0], [1, 0]])).mode.flatten()
    assert best.tolist() == ([0, 2] if is_discrete else pytest.approx([-1, 1], abs=0.2))


@given(rows=st.integers(8, 100), seed=st.integers(0, 99))
def test_a_replay_is_bounded_and_its_windows_are_in_order(rows, seed):
    replay = Replay(capacity=3 * 26, envs=3, segment=8)
    for t in range(rows):
        replay.add({"t": np.full(3, t), "env": np.arange(3)})
    assert min(rows, 17) <= len(replay.rows("t")) <= 24
    windows = replay.sample(np.random.default_rng(seed), 20, 5)
    assert (np.diff(windows["t"]) == 1).all()
    assert (np.diff(windows["env"]) == 0).all()
    assert windows["t"].min() >= max(rows - 24, 0)


def test_experience_lines_up_and_is_rebuilt_whole_from_its_commands(simple):
    def start():
        task = CameraTask(simple, 4, level=10, resolution=8)
        return Experience(
            task, DreamerSettings(envs=4, replay=512), {"command": np.zeros((4, 3), np.float32)}
        )

    experience, random = start(), np.random.default_rng(0)
    for _ in range(250):
        actions = random.choice(3, 4, p=[0.1, 0.8, 0.1])
        experience.step({"command": experience.task.commands(actions) * ~experience.ended[:, None]})
    rows = experience.replay.rows
    np.testing.assert_allclose(rows("velocity"), rows("command"), atol=1e-6)
    np.testing.assert_array_equal(rows("first")[1:], rows("terminated")[:-1])
    np.testing.assert_array_equal(abs(rows("reward")) > 20, rows("terminated"))
    assert rows("terminated").sum() > 4

    (again := start()).restore(state := experience.state())
    assert not any("image" in name for name in state)
    for name in ("image", "goal", "room", "reward", "first"):
        np.testing.assert_array_equal(again.replay.rows(name), rows(name))


def test_a_continuous_dreamer_states_its_needs_and_gives_commands(capsys, tmp_path):
    small = "--dreamer.envs 4 --dreamer.starts 8 --world-model.windows 2 --steps 170 --episodes 1"
    options = [
        *small.split(),
        "--dreamer.actions",
        "continuous",
        "--robot",
        "turtlebot4",
        "--scene",
        "replica",
    ]
    assert main(["train", "dreamer", *options, "--out", str(tmp_path / "run")]) == 0
    assert (
        "It needs about 2.0 GB of memory and 0.0"
        in capsys.readouterr().err.split("dreamer 100%")[0]
    )
    policy = passerby.load(tmp_path / "run")
    command = policy.act(
        {"image": np.zeros((48, 64, 3), np.uint8), "goal": [1, 0], "velocity": [0, 0, 0]}
    )
    assert command.shape == (3,)
    assert (abs(command) <= [0.31, 0, 1.9]).all()


def test_a_replay_that_cannot_fit_is_refused(refused, tmp_path):
    message = refused("train", "dreamer", "--dreamer.replay", 2 * 10**7, "--out", tmp_path / "run")
    assert "GB of memory" in message
    assert not (tmp_path / "run").exists()
