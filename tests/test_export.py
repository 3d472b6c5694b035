"""`export`, and the files that it writes."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import onnx
import pytest

import passerby
from passerby.apps import export as exporting
from passerby.robot.policy_file import PolicyFile

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("run", ["version-4/l2b", "version-4/dreamer", "version-4/tssm"])
def test_each_kind_of_agent_matches_torch_across_a_reset(cli, tmp_path, run):
    result = cli("export", STORED / run, "--out", out := tmp_path / "policy.onnx")
    assert (result["steps_checked"], result["steps_differing"]) == (100, 0)
    assert result["largest_difference"] < 1e-4
    assert str(Path(passerby.__file__).parent).encode() not in out.read_bytes()


@pytest.mark.parametrize("kind", ["laser", "camera"])
def test_a_file_scores_as_its_run_does(cli, request, kind):
    run = request.getfixturevalue("laser_run" if kind == "laser" else "trained_run")
    file, options = request.getfixturevalue(f"{kind}_file"), ["--episodes", 4, "--seed", 3]
    exported, own = cli("eval", file, *options), cli("eval", run, *options)
    for key in ("task", "scene", "robot", "success", "collision", "time", "stalled"):
        assert exported[key] == own[key]
    assert cli("inspect", file)["robot"]["name"] == own["robot"]


def test_a_loaded_file_gives_the_actions_of_its_run(trained_run, camera_file):
    env, policies = (
        gymnasium.make("passerby/Camera-v0"),
        map(passerby.load, (trained_run, camera_file)),
    )
    (observation, _), (own, exported) = env.reset(seed=0), policies
    for _ in range(10):
        action = own.act(observation)
        assert exported.act(observation) == action
        observation = env.step(action)[0]


def test_a_file_that_differs_from_torch_is_not_written(
    refused, laser_run, laser_file, tmp_path, monkeypatch
):
    step = PolicyFile.step
    monkeypatch.setattr(exporting, "onnx_model", lambda *_: laser_file.read_bytes())
    monkeypatch.setattr(PolicyFile, "step", lambda *given: step(*given) * [1, 1, -1])
    assert "differs from torch" in refused("export", laser_run, "--out", tmp_path / "policy.onnx")
    assert not list(tmp_path.iterdir())


def test_bad_files_are_refused(refused, laser_run, laser_file, tmp_path):
    def with_metadata(**changes):
        model = onnx.load(laser_file)
        for entry in model.metadata_props:
            entry.value = json.dumps(changes[entry.key]) if entry.key in changes else entry.value
        onnx.save(model, file)
        return refused("eval", file)

    (file := tmp_path / "policy.onnx").write_bytes(laser_file.read_bytes()[:5000])
    assert "cut short" in refused("eval", file)
    assert "already exists" in refused("export", laser_run, "--out", file)
    assert "upgrade passerby" in with_metadata(version=2)
    assert "not made by `passerby export`" in with_metadata(format="other")
    assert "damaged metadata" in with_metadata(robot={})
    assert "give --scene" in with_metadata(scene=None)
    assert "passerby export" in refused("drive", laser_run, "--localhost")


def test_a_stored_run_and_its_file_still_act_as_they_did():
    seen = {"rays": np.linspace(0.5, 3, 10), "goal": np.ones(2), "velocity": np.zeros(3)}
    expected = np.load(STORED / "version-5/sac.npy")
    for name in ("sac", "sac.onnx"):
        assert passerby.load(STORED / "version-5" / name).act(seen) == pytest.approx(
            expected, abs=1e-5
        )
