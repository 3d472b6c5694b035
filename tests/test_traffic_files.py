"""Reading Nocturne's and GPUDrive's scenes, and streaming folders of them."""

import gzip
import json

import numpy as np
import pytest
from PIL import Image
from traffic_files import northward, point, road, save, user

from passerby.formats import traffic
from passerby.formats.traffic import read_traffic
from passerby.formats.traffic_log import DARK, Road
from passerby.rollout.collect import frame
from passerby.rollout.driving import DrivingTrial, drive
from passerby.rollout.expert import Expert
from passerby.tasks.traffic import find_traffic, usable_egos

COUNTS = {
    "nocturne_example_scenario.json": (25, 20, 0),
    "nocturne_intersection_scenario.json.gz": (90, 33, 1),
    "gpudrive_00000_4.json.gz": (68, 12, 1),
}


@pytest.mark.parametrize("name", COUNTS)
def test_real_scenes_have_their_known_road_users(cli, data, name):
    facts = cli("inspect", data / "traffic" / name)
    assert (facts["kind"], facts["steps"]) == ("traffic", 91)
    assert (facts["vehicles"], facts["pedestrians"], facts["cyclists"]) == COUNTS[name]


def test_all_real_scenes_load_and_the_expert_follows_them(cli, data):
    facts = cli("inspect", data / "traffic")
    assert (facts["scenes"], facts["unreadable"]) == (15, [])
    expert, coast = (cli("eval", name, "--scene", data / "traffic") for name in ("expert", "coast"))
    assert expert["episodes"] == coast["episodes"] == facts["egos"]
    assert expert["skipped"] == ["gpudrive_11steps_00000_78.json"]
    assert expert["ade"] < 0.15 < 5 < coast["ade"]
    assert expert["success"] >= 0.95


def test_degrees_and_radians_give_the_same_episode(data):
    names = "gpudrive_74e892dd.json", "gpudrive_degrees_74e892dd.json.gz"
    one, other = (
        next(drive(Expert, DrivingTrial(find_traffic(data / "traffic" / name)).task(1), 1, frame))
        for name in names
    )
    assert one.drive.log.fingerprint() == other.drive.log.fingerprint()
    np.testing.assert_array_equal(one.episode["action"], other.episode["action"])
    np.testing.assert_allclose(one.episode["goal"], other.episode["goal"], atol=1e-3)
    assert abs(one.episode["image"].astype(int) - other.episode["image"]).max() <= 2


@pytest.mark.parametrize("heading", [np.radians(5), 5.0, 365.0])
def test_a_heading_s_unit_shows_in_the_velocity(tmp_path, heading):
    way = np.exp(1j * np.radians(5))
    log = read_traffic(save(tmp_path / "a.json", [user(0j, 8 * way, heading)]))
    np.testing.assert_allclose(log.poses["facing"], way, atol=1e-6)


def test_the_oddities_of_real_files_are_read(tmp_path):
    objects = [
        user(0j, 10 + 0j, kind="Vehicle") | {"id": 3, "mark_as_expert": False},
        user(40 + 0j, valid=[False] * 91),
        user(50 + 0j, size=(0, 0)),
        user(9j, kind="unset", valid=np.arange(91) < 5),
    ]
    roads = [road("road_edge", 5j), road("stop_sign", 7j), road("tramway", 0j, 1j), road("lane")]
    roads.append(road("crosswalk", 0j, 1 + 0j, 1 + 1j, 1j))
    at = point(20 + 0j)
    states = {"state": ["arrow_go", "unknown", "flashing_stop"], "time_index": [1, 2, 3]}
    lights = {"7": states | {axis: [at[axis]] * 3 for axis in "xy"}}
    log = read_traffic(save(tmp_path / "A.JSON.GZ", objects, roads, lights, metadata={}))
    assert abs(log.poses["position"]).max() < 100
    assert usable_egos(log) == [0]
    assert log.segments["kind"].tolist() == [Road.CROSSWALK] * 4 + [Road.STOP_SIGN]
    assert log.lights["colour"][:5, 0].tolist() == [DARK, Road.GREEN, DARK, Road.RED, DARK]
    assert log.lights["position"][1, 0] == pytest.approx(log.poses["position"][20, 0])


def test_only_a_vehicle_that_moves_and_meets_nothing_is_an_ego(tmp_path):
    objects = [
        user(0j, 5 + 0j),
        user(10j, 0.5 + 0j),
        user(20j, 5 + 0j, kind="cyclist"),
        user(30j, 5 + 0j, valid=np.arange(91) != 50),
        user(40j, 5 + 0j),
        user(20 + 41j),
        user(50j, 5 + 0j),
    ]
    file = save(tmp_path / "a.json", objects, [road("road_edge", 20 + 50.9j, 20 + 60j)])
    assert usable_egos(read_traffic(file)) == [0]


def damaged(kind, folder):
    good = northward(folder / "scene.json")
    content, scene = good.read_bytes(), json.loads(good.read_bytes())
    if kind.startswith("gzip"):
        good.unlink()
        good = folder / "scene.json.gz"
    ego = scene["objects"][0]
    changes = {
        "uneven": {"heading": [0.0] * 90},
        "not finite": {"heading": [float("nan")] * 91},
        "no length": {"length": "long"},
        "parked": user(0j),
        "short": user(0j, 9 + 0j, steps=11),
    }
    contents = {
        "cut": content[:5000],
        "gzip cut": gzip.compress(content)[:300],
        "gzip plain": content,
        "gzip bomb": gzip.compress(b" " * (traffic.MOST_BYTES + 1), 1) if "bomb" in kind else b"",
        "other": b"[1, 2]",
    }
    changed = json.dumps(scene | {"objects": [ego | changes.get(kind, {})]}).encode()
    good.write_bytes(contents.get(kind, changed))
    return good


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("cut", "cut short"),
        ("gzip cut", "cut short"),
        ("gzip plain", "not gzipped"),
        ("gzip bomb", "over 50 MB"),
        ("other", "lacks objects"),
        ("uneven", "90 steps of heading"),
        ("not finite", "not finite"),
        ("no length", "a bad value"),
        ("parked", "no usable ego"),
        ("short", "it has 11 steps"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(refused, cli, tmp_path, kind, cause):
    file = damaged(kind, tmp_path)
    message = refused("eval", "expert", "--scene", file)
    assert str(file) in message
    assert cause in message
    assert "no usable scene" in refused("eval", "expert", "--scene", tmp_path)
    northward(tmp_path / "z.json")
    (tmp_path / "valid_files.json").write_text("{}")
    result = cli("eval", "expert", "--scene", tmp_path)
    assert (result["episodes"], result["skipped"]) == (1, [file.name])


def test_a_folder_is_read_only_as_far_as_it_is_played(cli, tmp_path):
    for name in "abc":
        northward(tmp_path / f"{name}.json")
    (tmp_path / "d.json").write_text("{")
    assert cli("eval", "coast", "--scene", tmp_path, "--episodes", 2)["skipped"] == []
    assert cli("eval", "coast", "--scene", tmp_path, "--episodes", 9)["episodes"] == 3


def test_splits_share_no_file(tmp_path):
    for number in range(21):
        (tmp_path / f"{number}.json").touch()
    train, validation, test = map(find_traffic(tmp_path).files_of, ("train", "validation", "test"))
    assert (len(train), len(validation), len(test)) == (15, 3, 3)
    assert len({*train, *validation, *test}) == 21


def test_a_preview_shows_the_scene(cli, tmp_path):
    cli("inspect", northward(tmp_path / "a.json"), "--preview", picture := tmp_path / "a.png")
    assert (np.asarray(Image.open(picture)) == (255, 140, 30)).all(axis=-1).any()
