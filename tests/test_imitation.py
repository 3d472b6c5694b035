"""`bc`, `d-bc` and `ditto`, their demonstrations, and DITTO's files."""

import shutil

import gymnasium
import imageio.v3 as imageio
import numpy as np
import pytest
import torch
from traffic_files import northward

import passerby
from passerby.apps.runs import read_config, trained_agent
from passerby.core.car import GRID, NO_ACTION
from passerby.methods.demonstrations import Demonstrations
from passerby.methods.ditto import Shadowing, deterministic_state, likeness
from passerby.methods.imitation import demonstrations
from passerby.models.actor_critic import GridActor
from passerby.models.habit import next_habit
from passerby.models.tensors import to_tensors
from passerby.sim.traffic.bicycle import bicycle, slip_of
from passerby.store.checkpoint import load_checkpoint
from passerby.store.dataset import Dataset
from passerby.store.episodes import EpisodeStore
from passerby.store.run import Run

TINY = "--world-model.windows 2 --imitation.starts 8 --steps 200 --episodes 1".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def shown(made_once):
    return made_once("demonstrations", "collect", "expert", "--episodes", 12)


@pytest.fixture(scope="module")
def ditto(made_once, shown):
    return made_once("ditto", "train", "ditto", "--data", shown, *TINY)


def opened(folder, store):
    config, episodes = read_config(run := Run(folder)), EpisodeStore(store)
    agent = trained_agent(run, config)
    return agent, demonstrations(agent, Dataset([(episodes, len(episodes))]), config), episodes


def test_the_reward_s_known_values():
    own = torch.tensor([[3.0, 4], [1.5, 2], [6, 8], [4, -3], [-3, -4]])
    assert likeness(own, torch.tensor([3.0, 4])).tolist() == [1, 0.5, 0.5, 0, -1]
    errors = torch.tensor([0.0, 1, 2, 4, 8])[:, None]

    def state(own):
        return deterministic_state(torch.ones(5, 8), own, 0.9)

    near, far = (likeness(state(at + errors), state(at + 0 * errors)) for at in (0, 500))
    assert (near.diff() < 0).all()
    torch.testing.assert_close(near, far)


def test_the_grid_actor_draws_only_its_levels_and_by_their_odds():
    torch.manual_seed(0)
    choice = GridActor(4, 8, (3, 1, 21))(torch.zeros(20_000, 4))
    drawn = choice.sample()
    assert set(drawn[:, 0].tolist()) <= {-1, 0, 1}
    assert not drawn[:, 1].any()
    assert -choice.log_prob(drawn).mean().item() == pytest.approx(
        choice.entropy()[0].item(), abs=0.03
    )
    assert not choice.mode.any()


@torch.no_grad()
def test_a_dream_moves_the_car_as_the_simulator_does(ditto, shown):
    model = opened(ditto, shown)[0].world_model
    goal, speed = model.motion(
        *map(torch.tensor, ([30.0, 5, 0.4, 7, 6], [10.0], [2.0, 0.3], [0.0]))
    )
    position, yaw, after = bicycle(0j, 0.0, 10.0, 4.65, 2.0, slip_of(0.3))
    place = (30 + 5j - position) * np.exp(-1j * yaw)
    assert [*goal, *speed] == pytest.approx(
        [place.real, place.imag, 0.4 - yaw, 7, 5.9, after], abs=1e-4
    )


@torch.no_grad()
def test_beliefs_are_the_acting_agent_s_and_no_nudge_is_imitated(ditto, shown):
    agent, table, store = opened(ditto, shown)
    episode, memory = store[1], agent.new_memory(1)
    for t in range(6):
        (features,) = agent.perceive(
            to_tensors({k: v[t : t + 1] for k, v in episode.items()}), memory
        )
        agent.remember(table.action[81 + t, None], memory)
    kept = agent.state_of(table.belief(torch.tensor([81 + 5])))
    torch.testing.assert_close(kept, features[:, : agent.state_size], atol=5e-3, rtol=0)

    nudged, rows = (
        store.read("nudged", np.arange(store.rows)),
        table.sample(np.random.default_rng(0), 500),
    )
    dream = Shadowing(agent, table, rows, 15, 1.0)
    for step in range(15):
        dream.step(table.action[dream.rows[step]])
    reward, counts = dream.rewards()
    assert nudged.any()
    assert not nudged[dream.rows[:15][counts]].any()
    assert (dream.rows // 81 == rows // 81).all()
    assert reward[counts].min() > 0.999


def test_the_reward_prefers_the_teacher_s_actions_to_random_ones(ditto):
    rewards = Run(ditto).read_results()["rewards"]["as trained"]
    assert rewards["teacher"] > rewards["another episode's"] + 0.03 > rewards["random"] + 0.1


def test_ditto_learns_to_drive_with_no_reward_of_the_task_s(cli, tmp_path):
    model = "--world-model.width 16 --world-model.hidden 16 --world-model.groups 2"
    options = f"{model} --world-model.windows 2 --cone.form vector --imitation.width 64"
    options += " --imitation.starts 96 --imitation.horizon 6 --steps 9000 --episodes 40"
    cli("train", "ditto", *options.split(), "--out", tmp_path / "run")
    own, coast, _ = Run(tmp_path / "run").read_results()["policies"].values()
    assert own["ade"] < coast["ade"] / 3
    assert own["success"] > coast["success"] + 0.2


def test_the_policy_is_filmed_exported_and_loaded(cli, refused, ditto, tmp_path):
    assert "DITTO's reward" in Run(ditto).report.read_text()
    cli("watch", ditto, "--episodes", 1, "--out", tmp_path / "drive.mp4")
    cli("dream", ditto, "--episodes", 1, "--length", 4, "--out", tmp_path / "dream.gif")
    assert imageio.imread(tmp_path / "drive.mp4", index=80).shape == (320, 640, 3)
    assert len(imageio.imread(tmp_path / "dream.gif")) == 20
    cli("export", ditto, "--out", file := tmp_path / "car.onnx")
    run, exported = (cli("eval", each, "--episodes", 3) for each in (ditto, file))
    assert run["ade"] == pytest.approx(exported["ade"], rel=1e-3)
    env = gymnasium.make("passerby/Driving-v0")
    observation, _ = env.reset(seed=0)
    actions = [passerby.load(each, env).act(observation) for each in (ditto, file)]
    assert actions[0] == actions[1] in env.action_space
    assert "steers the car" in refused("drive", file, "--localhost")
    assert "keeps it" in refused("eval", ditto, "--cone.size", 128)
    assert "task driving" in refused("train", "wm-ppo", "--model", ditto)


def test_a_stopped_run_resumes_exactly(cli, shown, ditto, tmp_path, monkeypatch):
    options = "train", "ditto", "--data", shown, *TINY, "--out", tmp_path / "run"
    with monkeypatch.context() as patch:
        patch.setattr(Demonstrations, "believe", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            cli(*options)
    cli(*options, "--resume")
    whole, resumed = (
        load_checkpoint(Run(each).checkpoint).arrays for each in (ditto, tmp_path / "run")
    )
    assert all(np.array_equal(whole[name], resumed[name]) for name in whole)


def test_a_run_is_never_tested_in_a_scene_that_it_learned_from(cli, refused, tmp_path):
    (folder := tmp_path / "logs").mkdir()
    for speed in range(5, 10):
        northward(folder / f"{speed}.json", speed=speed)
    options = "--cone.form", "vector", "--steps", 2000, "--out", (run := tmp_path / "run")
    result = cli("train", "bc", "--scene", folder, *options)
    assert (result["steps"], result["episodes"]) == (3 * 80, 1)
    assert cli("eval", run, "--scene", folder)["episodes"] == 1
    copied = cli("eval", run, "--scene", shutil.copytree(folder, tmp_path / "copy"))
    assert (copied["episodes"], copied["learned"]) == (2, 3)
    cli("collect", "expert", "--scene", one := folder / "5.json", "--out", tmp_path / "one")
    assert "learned from" in refused("train", "bc", "--data", tmp_path / "one", "--scene", one)
    assert "one scene" in refused("train", "bc", "--scene", folder / "5.json")


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("ditto", "--task camera"),
        ("d-bc", "--task crowd"),
        ("bc", "--task lidar"),
        ("d-bc", "--cone.size 128"),
    ],
)
def test_every_task_and_size_can_be_imitated(cli, tmp_path, method, options):
    result = cli("train", method, *options.split(), *TINY, "--out", run := tmp_path / "run")
    assert result["success"] + result["collision"] + result["timeout"] == 1
    assert Run(run).read_metrics()[-1]["phase"] == "policy"
    if "crowd" in options:
        assert cli("export", run, "--out", tmp_path / "a.onnx")["steps_differing"] <= 3


def test_a_robot_s_habits_and_kind_of_action_follow_its_demonstrations(
    cli, refused, shown, tmp_path
):
    cli("collect", "planner", "--episodes", 2, "--out", moves := tmp_path / "moves")
    cli("train", "bc", "--data", moves, *TINY, "--out", tmp_path / "a")
    _, table, store = opened(tmp_path / "a", moves)
    habit = torch.zeros(4)
    for row in range(store.lengths[0] + 1, store.rows):
        torch.testing.assert_close(table.habit[row], habit)
        habit = next_habit(habit, table.action[row])
    cli(
        "collect",
        "orca",
        "--task",
        "camera",
        "--episodes",
        2,
        "--out",
        smooth := tmp_path / "smooth",
    )
    cli("train", "bc", "--data", moves, smooth, *TINY, "--out", tmp_path / "b")
    assert [read_config(Run(tmp_path / name)).imitation.actions for name in "ab"] == [
        "moves",
        "grid",
    ]
    assert "task camera" in refused("train", "bc", "--data", shown, moves)
    assert "same --cone" in refused("train", "bc", "--data", shown, "--cone.size", 128)


def test_collect_counts_the_expert_s_own_actions(cli, tmp_path):
    scene, out = northward(tmp_path / "a.json"), tmp_path / "out"
    result = cli("collect", "expert", "--scene", scene, "--nudged", 0, "--out", out)
    assert (result["episodes"], result["accelerations"][6], result["steerings"][10]) == (1, 80, 80)
    assert imageio.imread(out / "actions.png").ndim == 3


def test_our_episodes_come_back_whole_from_ditto_s_format(cli, shown, tmp_path):
    cli("export", shown, "--out", file := tmp_path / "a.npz")
    with np.load(file) as rows:
        assert rows["images"].shape == (12 * 81, 64, 64, 3)
        assert np.flatnonzero(rows["resets"]).tolist() == list(range(0, 12 * 81, 81))
        np.testing.assert_array_equal(GRID[rows["actions"][:80]], EpisodeStore(shown)[0]["action"])
    cli("import", file, "--out", tmp_path / "back")
    before, after = EpisodeStore(shown), EpisodeStore(tmp_path / "back")
    assert (set(after.fields), after.source["cone"]) == (set(before.fields), before.source["cone"])
    for name in before.fields:
        np.testing.assert_array_equal(
            *(each.read(name, np.arange(before.rows)) for each in (before, after))
        )


def test_ditto_s_own_files_import_and_train_and_no_pickle_is_read(cli, refused, tmp_path):
    class Trap:
        def __reduce__(self):
            return pytest.fail, ("a pickle was loaded",)

    t = np.arange(30)
    rows = {
        "images": np.tile(t.astype(np.uint8)[:, None, None, None], (1, 64, 64, 1)),
        "actions": t,
    }
    rows |= {
        "rewards": t / 2,
        "terminals": t == 11,
        "resets": t % 12 == 0,
        "vecobs": np.array(Trap()),
    }
    np.savez(file := tmp_path / "a.npz", **rows)
    result = cli("import", file, "--out", store := tmp_path / "store")
    assert (result["episodes"], sum(result["recordings"][0]["dropped"].values())) == (2, 6)
    second = EpisodeStore(store)[1]
    assert second["image"][:, 0, 0].tolist() == [[each] * 3 for each in range(12, 24)]
    np.testing.assert_array_equal(second["action"], GRID[12:23])
    cli("train", "ditto", "--data", store, *TINY, "--out", tmp_path / "run")
    assert read_config(Run(tmp_path / "run")).cone.form == "bare"
    np.savez(file, **rows | {"actions": t + 2 * NO_ACTION})
    assert "0 to 272" in refused("import", file, "--out", tmp_path / "other")
