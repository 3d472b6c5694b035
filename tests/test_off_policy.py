"""`sac` and `ddpg`."""

import gymnasium
import pytest
import torch
from resuming import assert_resumes_exactly

import passerby
from passerby.apps.request import Request
from passerby.core.off_policy_settings import OffPolicySettings
from passerby.core.presets import PRESETS
from passerby.core.recipes import resolve
from passerby.core.settings import Budget
from passerby.methods.off_policy import batch_of
from passerby.methods.sac import squashed_draw
from passerby.models.laser import LaserAgent


def test_targets_stop_at_an_episodes_end_and_only_termination_ends_its_value():
    def flags(*rows):
        return torch.tensor(rows, dtype=torch.bool)

    rows = {
        "state": torch.arange(4.0).expand(4, 4)[..., None],
        "action": torch.arange(10.0, 14).expand(4, 4)[..., None],
        "reward": torch.tensor([1000.0, 1, 10, 100]).expand(4, 4),
        "ended": flags([0, 0, 0, 0], [0, 0, 1, 0], [0, 0, 1, 0], [1, 0, 0, 0]),
        "terminated": flags([0, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0], [1, 0, 0, 0]),
    }
    batch = batch_of(rows, 0.5)
    assert batch.is_step.tolist() == [True, True, True, False]
    assert batch.action[0].item() == 11
    assert batch.reward[:3].tolist() == [1 + 5 + 25, 1 + 5, 1 + 5]
    assert batch.later[:3, 0].tolist() == [3, 2, 2]
    assert batch.discount[:3].tolist() == [0.125, 0, 0.25]


def test_the_density_of_squashed_actions_integrates_to_one():
    torch.manual_seed(0)
    actions, density = squashed_draw(torch.tensor([0.3, 0.4]).expand(200_000, 2))
    inside = (actions[:, 0] > -0.2) & (actions[:, 0] < 0.7)
    assert (inside / density.exp()).mean().item() == pytest.approx(0.9, rel=0.02)


def test_mirroring_a_state_is_seeing_a_mirrored_world():
    agent, rays = LaserAgent(PRESETS["covy"], OffPolicySettings(), True), 3 * torch.rand(1, 10)

    def state(rays, left):
        vectors = {"goal": torch.tensor([[1.0, left]]), "velocity": torch.tensor([[0.1, 0, left]])}
        return agent.perceive({"rays": rays} | vectors, {})[0]

    assert torch.equal(agent.mirrored(state(rays, 1)), state(rays.flip(1), -1))


def test_the_papers_networks():
    ddpg, sac = (
        LaserAgent(PRESETS["covy"], resolve(method, "paper", {})["off_policy"], method == "sac")
        for method in ("ddpg", "sac")
    )
    assert [layer.out_features for layer in ddpg.actor[::2]] == [512, 512, 512, 2]
    assert [layer.out_features for layer in sac.actor[::2]] == [510, 510, 4]
    assert [tuple(weight.shape[::2]) for weight in sac.critics.weights] == [(2, 510)] * 3 + [(2, 1)]
    assert ddpg.critics.sees[[0, -1]].sum(1).tolist() == [256, 256]
    assert not (ddpg.critics.sees[0] & ddpg.critics.sees[-1]).any()


@pytest.mark.parametrize("method", ["sac", "ddpg"])
def test_an_interrupted_run_ends_as_an_unbroken_one(method, tmp_path):
    settings = {"off_policy": {"envs": 4, "replay": 300, "batch": 16, "width": 16}}
    request = Request(method=method, budget=Budget(steps=1024), settings=settings)
    assert_resumes_exactly(request, tmp_path)


def test_it_learns_to_use_its_rays_and_the_hybrid_survives_faulty_odometry(cli, laser_run):
    def success(*options):
        return cli("eval", laser_run, "--episodes", 100, *options)["success"]

    assert success() > success("--blind") + 0.12
    assert success("--odometry", "faulty") < 0.75
    assert success("--odometry", "faulty", "--stack", "hybrid") > 0.8
    assert success("--odometry", "slips=4", "--stack", "covy") > 0.8
    assert "its rays" in (laser_run / "report.html").read_text()


def test_a_loaded_policy_acts_in_the_envs_action_space(laser_run):
    env, policy = gymnasium.make("passerby/Lidar-v0", scene="room-empty"), passerby.load(laser_run)
    (observation, info), ended = env.reset(seed=0), False
    while not ended:
        action = policy.act(observation)
        assert env.action_space.contains(action)
        observation, _, terminated, truncated, info = env.step(action)
        ended = terminated or truncated
    assert info["is_success"]
