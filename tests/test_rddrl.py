"""RDDRL's deduction, and its runs in both tasks."""

from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
import torch
from PIL import Image
from resuming import assert_resumes_exactly

import passerby
from passerby.apps.learn import learned
from passerby.apps.request import Request
from passerby.apps.route_run import trained_driver
from passerby.core.route import CODE_SIZE, COMMAND_SIZE, LABELLED_SIZE
from passerby.core.settings import Budget
from passerby.methods.practice import RoutePractice
from passerby.methods.rddrl import RDDRL, self_assessment
from passerby.models.tensors import weights
from passerby.rollout.route_driver import RouteDriver
from passerby.store.run import Run
from passerby.tasks import route

SMALL = {
    "off_policy": {"envs": 2, "replay": 128, "batch": 16, "width": 16, "updates": 8},
    "world_model": {"windows": 4, "width": 16, "hidden": 16, "groups": 4},
    "rddrl": {"starts": 4, "horizon": 2},
}


def config_of(**own):
    return Request(method="rddrl", settings=SMALL | {"rddrl": own}).new_run()[0]


@pytest.fixture(autouse=True)
def short_episodes(monkeypatch):
    """An untrained car would stand until its time was up."""
    monkeypatch.setattr(route, "_SLOWEST", 1e9)
    monkeypatch.setattr(route, "_GRACE", 4.0)


def test_the_self_assessment_by_hand():
    """Each step adds the action to a number, earns that number, and ends half the episodes."""
    action = torch.tensor([2.0], requires_grad=True)
    agent = SimpleNamespace(
        state_of=lambda belief, command: belief,
        best_action=lambda percept: action,
        command=lambda action: action,
        world_model=SimpleNamespace(imagine=lambda belief, command, memory: belief + command),
        outcome_of=lambda state, belief: (state[:, 0], torch.zeros(1)),
    )
    assessment = self_assessment(agent, torch.ones(1, 1), action, 3, 0.8)
    assessment.sum().backward()
    assert assessment.item() == pytest.approx(3 + 0.4 * 5 + 0.16 * 7)
    assert action.grad.item() == pytest.approx(1 + 0.4 * 2 + 0.16 * 3)


def test_deduction_teaches_the_actor_alone():
    def gradients(weight):
        torch.manual_seed(0)
        driver = RouteDriver(config := config_of(weight=weight))
        learner = RDDRL(agent := driver.agent, RoutePractice(driver, config), config)
        for _ in range(16):
            learner._act(0.0)
        learner.study(np.random.default_rng(0), 0, 0.5)
        agent.zero_grad()
        learner.actor_loss(learner._state).backward()
        return {name: p.grad for name, p in agent.named_parameters() if p.grad is not None}

    plain, deducing = gradients(0.0), gradients(0.5)
    assert {name.split(".")[0] for name in deducing} == {"actor"}
    assert not torch.equal(plain["actor.4.bias"], deducing["actor.4.bias"])


@pytest.mark.parametrize(("without", "remembers"), [("nothing", True), ("memory", False)])
@torch.no_grad()
def test_memory_lasts_until_an_episode_ends(without, remembers):
    agent, sizes = RouteDriver(config_of(without=without)).agent, (CODE_SIZE, COMMAND_SIZE, 3)
    memory, names = agent.new_memory(3), ("code", "goal", "velocity")
    agent.perceive({n: torch.randn(3, size) for n, size in zip(names, sizes, strict=True)}, memory)
    agent.forget(torch.tensor([True, True, False]), memory)
    same = {name: torch.ones(3, size) for name, size in zip(names, sizes, strict=True)}
    (state,) = agent.perceive(same, memory)
    assert torch.allclose(state[0], state[1], atol=1e-6)
    assert torch.allclose(state[0], state[2], atol=1e-6) != remembers


@pytest.mark.parametrize(
    ("without", "blank"),
    [("labels", slice(LABELLED_SIZE)), ("odometry", slice(-4, -1)), ("places", slice(-1, None))],
)
def test_an_input_that_is_left_out_is_blank(without, blank):
    task = route.RouteTask(1, level=0)
    fusion, seen = RouteDriver(config_of(without=without)).fusion(task), task.reset()
    fusion.reset(np.ones(1, bool))
    for _ in range(2):
        code = fusion.read(seen, np.arange(1))["code"][0]
    assert code.any() and not code[blank].any()


def test_a_route_run_from_its_senses_to_its_report(cli, refused, tmp_path):
    options = "--steps", 64, "--episodes", 1, "--off-policy.envs", 2, "--off-policy.replay", 128
    result = cli("train", "sac", "--task", "route", *options, "--out", first := tmp_path / "sac")
    phases = [row["phase"] for row in Run(first).read_metrics()]
    assert phases == ["place", "segmenter", "seeing", "fusing", "policy"]
    assert "offset" in Run(first).read_metrics()[0]
    assert (result["level"], len(result["success_by_level"])) == (3, 4)
    assert "One turn" in Run(first).report.read_text()

    request = Request(method="rddrl", model=first, budget=Budget(steps=96), settings=SMALL)
    run = assert_resumes_exactly(request, tmp_path, iteration=4)
    np.testing.assert_equal(*(weights(trained_driver(Run(each)).senses) for each in (first, run)))
    assert cli("eval", run, "--episodes", 2, "--level", 0, "--blind")["episodes"] == 2
    env = gymnasium.make("passerby/Route-v0")
    assert env.action_space.contains(passerby.load(run, env=env).act(env.reset(seed=0)[0]))
    assert cli("watch", run, "--episodes", 1, "--out", tmp_path / "a.gif")["episodes"] == 1
    Image.new("RGB", (128, 64)).save(picture := tmp_path / "a.png")
    assert cli("segment", run, picture)["frames"] == 1
    assert "task route" in refused("train", "ditto", "--model", run)
    assert "no images" in refused("dream", run, "--out", tmp_path / "dream.mp4")
    assert "recorded along" in refused("export", run, "--out", tmp_path / "a.onnx")
    assert "0 runs of place" in refused("train", "rddrl", "--model", tmp_path)


def test_it_also_steers_a_robot_by_its_camera(cli, refused, trained_run, tmp_path):
    assert "not an rssm" in refused("train", "rddrl", "--task", "camera", "--model", trained_run)
    request = Request(method="rddrl", task="camera", budget=Budget(steps=200), settings=SMALL)
    with learned(request, run := tmp_path / "run", False):
        assert "reward" in Run(run).read_metrics()[-1]
    file = tmp_path / "a.onnx"
    assert cli("export", run, "--out", file)["steps_differing"] == 0
    env = gymnasium.make("passerby/Camera-v0", continuous=True)
    action = passerby.load(file).act(env.reset(seed=0)[0])
    assert env.action_space.contains(action) and action[0] > 0
