"""The shipped weights still work in today's simulator. A failure here means retraining them, or
undoing a change to what they see. The floors leave room for another processor's rounding."""

import pytest

from passerby.store.run import SHIPPED

FLOORS = {  # options, and the least success in 24 validation episodes
    "camera": (("--scene", "interiors"), 0.7),
    "camera-simple": ((), 0.85),
    "lidar": ((), 0.85),
    "crowd": (("--people", 20), 0.85),
    "driving": ((), 0.7),
}


@pytest.mark.parametrize("name", FLOORS)
def test_a_policy_reaches_its_goals(cli, name):
    options, floor = FLOORS[name]
    result = cli("eval", f"pretrained:{name}", "--split", "validation", "--episodes", 24, *options)
    assert result["success"] >= floor


def test_the_generalist_steers_by_its_camera_on_a_map_that_it_never_saw(cli, rooms_map):
    trial = "--scene", rooms_map, "--level", 3, "--split", "validation", "--episodes", 24
    assert cli("eval", "pretrained:camera", *trial)["success"] >= 0.8
    assert cli("eval", "pretrained:camera", *trial, "--blind")["success"] <= 0.5


def test_the_world_model_dreams_better_than_the_last_frame(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dream-1.png").touch()
    result = cli("dream", "pretrained:world", "--episodes", 8, "--filmed", 1, "--length", 16)
    assert result["out"] == "dream-2.mp4"
    errors = result["error_at"]["16"]
    assert errors["dream"] < 0.8 * min(errors["last_frame"], errors["wrong_actions"])


def test_each_says_how_it_was_made_and_all_are_small(cli):
    names = {folder.name for folder in SHIPPED.iterdir() if folder.is_dir()}
    assert names == {*FLOORS, "route", "world"}  # test_route.py plays the route driver
    for name in names:
        facts = cli("inspect", f"pretrained:{name}")
        assert "passerby train" in facts["command"] and facts["hardware"] and facts["scores"]
    assert sum(file.stat().st_size for file in SHIPPED.rglob("*") if file.is_file()) <= 25e6
