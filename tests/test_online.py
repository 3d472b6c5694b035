"""The gru, which learns while its controller drives, and fine-tuning."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from resuming import assert_resumes_exactly
from staging import staged

from passerby.apps.request import Request
from passerby.apps.runs import read_config
from passerby.core import recipes
from passerby.core.presets import PRESETS
from passerby.core.settings import Budget, SceneOptions
from passerby.methods.actor import crowding
from passerby.methods.online import OnlinePPO, Recorder, outlook_of
from passerby.methods.ppo import training_task
from passerby.models.agents import WorldModelAgent
from passerby.models.gru_model import GRUModel
from passerby.models.tensors import to_tensors
from passerby.models.world_model import Seen
from passerby.scenes.catalog import load_scene
from passerby.sim.sensors.ranges import MAX_RANGE
from passerby.store.checkpoint import load_checkpoint, within
from passerby.store.run import Run
from passerby.tasks.camera import CameraTask
from passerby.tasks.geometry import ROOM_ANGLES, surveyor_of, true_geometry

SMALL = {"ppo": {"envs": 8, "horizon": 8, "minibatch": 32}}


def new_agent(**ppo):
    groups = recipes.resolve("wm-ppo", "small", {"ppo": ppo})
    robot = PRESETS["classic"]
    return WorldModelAgent(GRUModel(groups["world_model"], robot), robot, 16), groups["ppo"]


@torch.no_grad()
def test_recorded_frames_give_the_beliefs_that_acted_across_episodes(simple):
    agent, settings = new_agent(horizon=7)
    task = CameraTask(simple, 3, level=10)
    task.scoring[["time_limit", "path_allowance"]] = 5, 0
    recorder = Recorder(agent, task, settings)
    recorder.gather()
    (percepts,), steps, *_ = recorder.gather()
    assert steps.ended.any() and recorder.history.any()

    frames, model = recorder.frames, agent.world_model
    seen = Seen(*(frames[name] for name in Seen._fields))
    features = model.features(model.follow(seen, steps.ended, recorder.history))
    acted = percepts.view(7, 3, -1)[1:, :, : features.shape[-1]]
    np.testing.assert_allclose(features[:-1], acted, atol=1e-5)
    np.testing.assert_allclose(model.encode(frames["image"])[0], seen.code, atol=1e-4)
    truth = outlook_of(to_tensors(surveyor_of(task).measure()._asdict()))
    np.testing.assert_array_equal(frames["outlook"][-1], truth)


def test_the_survey_has_the_ranges_that_episodes_store(scene):
    (task := CameraTask(scene, 16, level=10, resolution=1)).reset()
    found, stored = surveyor_of(task).measure(), true_geometry(task)
    np.testing.assert_array_equal(found.sight, stored["view"])
    np.testing.assert_array_equal(found.room, stored["room"])


def test_the_survey_foresees_a_person_who_walks_up_from_the_left(simple):
    heading = np.exp(1j * ROOM_ANGLES[20])
    task = staged(simple, people=[3 * heading])
    task.simulator.world.people["velocity"] = -heading
    found = surveyor_of(task).measure()
    assert found.room[0, 1, 20] == pytest.approx(3 - 0.63)
    assert found.soon[0, 20] == pytest.approx(2 - 0.63)
    assert (found.soon[0, :12] == MAX_RANGE).all()
    np.testing.assert_allclose(found.way, [[1, 0, 7]])


def test_the_way_leads_to_the_door_and_not_through_the_wall(rooms):
    (task := CameraTask(rooms, 1, level=0, resolution=1)).reset()
    world, goals = task.simulator.world, rooms.ground().destinations["position"]
    world.episodes["destination"] = abs(goals - (9 + 2j)).argmin()
    world.robots["position"], world.robots["yaw"] = 5 + 2j, 0
    assert surveyor_of(task).measure().way[0, 1] > 0.8  # the goal is straight ahead


@pytest.mark.parametrize(("gap", "expected"), [(0.01, 0.98**2), (0.25, 0.25), (0.6, 0)])
def test_crowding_fades_with_the_gap(simple, gap, expected):
    task = staged(simple, people=[(0.63 + gap) * 1j])
    task.step([0])
    assert crowding(task)[0] == pytest.approx(expected)


def test_only_a_share_of_a_pool_gives_waypoints_and_a_repeated_pool_is_built_once():
    scene = load_scene("interiors:2,gallery,interiors:2")
    assert scene.stage.places["ground"][:2].tolist() == scene.stage.places["ground"][3:].tolist()
    agent, settings = new_agent(guided=0.5, envs=1)
    guided = training_task(agent, scene, settings, 0).scene.stage.places["guided"]
    assert guided.tolist() == [True, False, False, True, False]
    assert not scene.stage.places["guided"].any()


def test_a_new_one_learns_to_judge_distances_and_to_reach_goals(simple):
    """Seeds give a success of 0.5 to 0.7, and so will other processors."""
    torch.manual_seed(0)
    agent, settings = new_agent(envs=32, minibatch=256)
    learner = OnlinePPO(agent, simple, settings, seed=0, is_new=True)
    rows = [learner.advance(index, index / 40).metrics for index in range(40)]
    assert rows[-1]["view"] < rows[0]["view"] / 3
    assert rows[-1]["geometry"] < rows[0]["geometry"] / 2
    assert np.mean([row["success"] for row in rows[-15:] if "success" in row]) > 0.3


def test_it_resumes_exactly(tmp_path):
    assert_resumes_exactly(
        Request(method="wm-ppo", budget=Budget(steps=320), settings=SMALL), tmp_path
    )


@pytest.mark.parametrize(
    ("given", "architecture"),
    [
        ({}, "gru"),
        ({"world_model": {"width": 32}}, "gru"),
        ({"world_model": {"targets": "images"}}, "transformer"),
        ({"world_model": {"layers": 3}}, "transformer"),
        ({"ppo": {"input": "z"}}, "transformer"),
    ],
)
def test_options_of_a_model_that_learns_beforehand_choose_one(given, architecture):
    assert recipes.resolve("wm-ppo", "small", given)["world_model"].architecture == architecture


def weights_of(folder):
    return within("model", load_checkpoint(Run(folder).checkpoint).arrays)


@pytest.mark.parametrize("kind", ["camera", "laser"])
def test_fine_tuning_starts_from_the_policy_in_another_scene(
    cli, request, rooms_map, tmp_path, kind
):
    start = request.getfixturevalue("laser_run" if kind == "laser" else "trained_run")
    frozen = {
        "camera": ("--ppo.envs", 4, "--ppo.learning-rate", 0, "--world-model.learning-rate", 0),
        "laser": ("--off-policy.learning-rate", 0, "--off-policy.target-rate", 0),
    }[kind]
    options = "--from", start, "--scene", rooms_map, "--steps", 1, "--episodes", 1, *frozen
    result = cli("train", *options, "--out", tmp_path)
    assert (result["scene"], result["robot"]) == ("floor.yaml", read_config(Run(start)).robot.name)
    np.testing.assert_equal(weights_of(tmp_path), weights_of(start))
    assert cli("train", "--resume", "--episodes", 1, "--out", tmp_path)["steps"] == result["steps"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["ppo"], "trained by wm-ppo"),
        (["--ppo.width", 8], "--ppo.width 256"),
        (["--world-model.width", 8], "--world-model.width 256"),
        (["--size", "paper"], "whole trained policy"),
        (["--robot", "turtlebot4"], "differ in size"),
        (["--from", "pretrained:lidar", "--robot", "jetbot"], "jetbot has no laser"),
        (["--from", "pretrained:world"], "give it as --model"),
    ],
)
def test_what_does_not_fit_the_policy_is_refused_before_the_scene_is_read(
    refused, trained_run, tmp_path, options, message
):
    start = [] if "--from" in options else ["--from", trained_run]
    place = "--scene", "absent.glb", "--out", tmp_path / "run"
    assert message in refused("train", *options, *start, *place)
    assert not (tmp_path / "run").exists()
    assert "name a method" in refused("train")


def test_fine_tuning_in_another_scene_keeps_the_realism_and_not_how_files_were_read(
    trained_run, tmp_path
):
    run = Run(shutil.copytree(trained_run, tmp_path / "run"))
    run.write_config(run.read_config() | {"scene_options": {"realism": "noise", "scale": 2.0}})
    config, scene, _ = Request(method="wm-ppo", start=run.folder, scene="simple").new_run()
    assert config.scene_options == SceneOptions(realism="noise")
    assert "noise" in scene.realism()


def test_a_pretrained_model_goes_by_its_name(refused):
    config, *_ = Request(method="wm-ppo", model=Path("pretrained:world")).new_run()
    assert config.model == "pretrained:world"
    assert "--model pretrained:world`" in refused("eval", "pretrained:world")
