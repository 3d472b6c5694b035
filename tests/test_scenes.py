from functools import cache

import numpy as np
import pytest
import shapely
from PIL import Image

from passerby import InputError
from passerby.core.plane import to_xy
from passerby.core.settings import SceneOptions
from passerby.rollout.evaluate import Trial, evaluate
from passerby.rollout.heuristics import Straight
from passerby.rollout.planner import Planner
from passerby.scenes.built_in import interiors
from passerby.scenes.catalog import PAPER_SCENES, load_scene
from passerby.scenes.ground import GROUP, SEAT_RADIUS, edge_rings
from passerby.scenes.model import Label
from passerby.tasks.camera import CameraTask

built = cache(load_scene)


@pytest.mark.parametrize(
    ("name", "size", "robot", "level", "people", "goal_radius"),
    [
        ("office", (26, 20), "classic", [1, 6], [0, 8], 0.8),
        ("modern", (26, 46), "pepper", 25, 25, 1.42),
        ("cathedral", (39, 39), "pepper", 25, 25, 1.42),
        ("gallery", (20, 6.6), "pepper", 10, 10, 1.42),
        ("replica", (12, 8), "pepper", 10, 10, 0.8),
    ],
)
def test_each_building_has_its_size_robot_and_crowd(name, size, robot, level, people, goal_radius):
    scene = built(name)
    np.testing.assert_allclose(
        np.ptp(to_xy(scene.ground().edges["start"]), axis=0), size, atol=0.25
    )
    summary = evaluate(lambda task: Straight(task.robot), Trial(scene), 1).summary
    assert (summary["robot"], summary["level"], summary["people"]) == (robot, level, people)
    assert scene.places[0].rules.goal_radius == goal_radius
    task = CameraTask(scene, 20, level="test", people=50, resolution=1)
    distances = np.linalg.norm(task.reset()["goal"], axis=1)
    episodes, robots = task.simulator.world[:2]
    assert (episodes["person_count"] == 50).all()
    np.testing.assert_allclose(distances, abs(episodes["goal"] - robots["position"]), rtol=1e-5)


def test_the_office_has_one_trip_for_each_level():
    task = CameraTask(built("office"), 12, level="test", curriculum=False, resolution=1)
    distances = np.linalg.norm(task.reset()["goal"], axis=1)
    world = task.simulator.world
    assert world.episodes["person_count"].tolist() == [0, 1, 3, 3, 7, 8] * 2
    assert 6 <= distances.min() < distances.max() <= 25
    np.testing.assert_array_equal(world.robots["position"][:6], world.robots["position"][6:])
    np.testing.assert_array_equal(world.people["position"][5], world.people["position"][11])


def test_the_city_is_simple_with_another_look(simple):
    tasks = [CameraTask(scene, 8, level=10) for scene in (simple, built("city"))]
    yard, street = (task.reset()["image"] for task in tasks)
    np.testing.assert_array_equal(*(task.simulator.world.edges["start"] for task in tasks))
    assert (yard != street).mean() > 0.3


@pytest.mark.parametrize("name", ["office", "gallery", "replica", "interiors:4"])
def test_episodes_can_be_solved_but_not_by_driving_straight(name):
    trial = Trial(built(name), level=5, split="train")
    assert evaluate(Planner, trial, 20).summary["success"] >= 0.85
    assert evaluate(lambda task: Straight(task.robot), trial, 100).summary["success"] <= 0.6


@pytest.mark.parametrize("name", ["office", "modern", "gallery"])
def test_fifty_people_keep_out_of_walls_and_each_other_and_never_jam_for_good(name):
    task = CameraTask(built(name), 1, level=6, people=50, resolution=1)
    task.reset()
    people, history = task.simulator.world.people[0], []
    for _ in range(1200):
        task.step(np.zeros((1, 3)))
        history.append(people.copy())
    history = np.array(history)
    tracks, (first, second) = history["position"], np.triu_indices(50, 1)
    assert abs(tracks[:, first] - tracks[:, second]).min() > 0.4
    walls = shapely.MultiLineString([to_xy(np.append(r, r[0])) for r in task.simulator.outlines(0)])
    assert not walls.buffer(0.25).intersects(shapely.multilinestrings(to_xy(tracks.T)))
    for window in np.split(history, 2):  # two minutes each
        moved = abs(window["position"] - window["position"][0]).max(axis=0) > 1
        assert (moved | (window["resting"] > 0).any(axis=0)).all()


def test_people_walk_idle_and_talk_face_to_face_in_twos_and_threes():
    task = CameraTask(built("cathedral"), 16, level=50, resolution=1)
    task.reset()
    for _ in range(200):
        task.step(np.zeros((16, 3)))
    sizes, facing, people = [], [], task.simulator.world.people
    for crowd in people:
        talkers = crowd[crowd["talking"] & (crowd["resting"] > 0)]
        for group in (
            talkers[talkers["destination"] == each] for each in set(talkers["destination"])
        ):
            sizes.append(len(group))
            inward = group["position"].mean() - group["position"]
            facing += list(abs(np.angle(inward * np.exp(-1j * group["yaw"]))) < 1)
    assert set(sizes) == {2, GROUP}
    assert np.mean(facing) > 0.9
    assert ((people["resting"] > 0) & ~people["talking"]).mean() > 0.1
    assert (abs(people["velocity"]) > 0.4).mean() > 0.3


@pytest.mark.parametrize("name", ["replica", "interiors:1"])
def test_nobody_may_stop_where_they_would_close_a_passage(name):
    ground = load_scene(name, options=SceneOptions(realism="none")).ground()
    outer, *holes = (to_xy(ring) for ring in edge_rings(ground.edges))
    drivable = shapely.Polygon(outer, holes).buffer(-0.3)

    def large_parts(area):
        return (shapely.area(shapely.get_parts(area)) > 1).sum()

    assert set(ground.destinations["seats"]) == {0, 1, GROUP}
    for position, seats in ground.destinations[ground.destinations["seats"] > 0]:
        party = shapely.Point(to_xy(position)).buffer(0.6 + SEAT_RADIUS * (seats == GROUP))
        assert large_parts(drivable - party) == large_parts(drivable)


def test_a_mixture_takes_its_scenes_in_turn_each_with_its_own_rules_and_levels():
    scene = load_scene("simple, Gallery,office")
    mixed = CameraTask(scene, 6, level="test", curriculum=False)
    images, episodes = mixed.reset()["image"], mixed.simulator.world.episodes
    assert episodes["place"].tolist() == [0, 1, 2] * 2
    assert episodes["level"].tolist() == [10, 10, 1, 10, 10, 2]
    assert mixed.scores["time_limit"].tolist() == [900, 300, 900] * 2
    alone = CameraTask(load_scene("gallery", "classic"), 6, level=10)
    np.testing.assert_array_equal(images[1::3], alone.reset()["image"][1::3])
    assert scene.level_ranges(25).tolist() == [[10, 10], [25, 25], [6, 6]]


def test_interiors_differ_and_their_test_layouts_are_held_out(monkeypatch):
    monkeypatch.setattr(interiors, "HELD_OUT", 3)
    small, large = load_scene("interiors:2"), load_scene("interiors:5")

    def layouts(scene, split):
        task = CameraTask(scene, 60, split=split, resolution=1)
        task.reset()
        return {task.simulator.outlines(env)[0].tobytes() for env in range(60)}

    train, validation, test = (layouts(large, split) for split in ("train", "validation", "test"))
    assert len(train | validation | test) == 5 + 3 + 3
    assert layouts(small, "train") < train
    assert layouts(small, "test") == test


@pytest.mark.parametrize(
    ("scene", "options", "message"),
    [
        ("simple,moon", {}, "moon is neither"),
        ("interiors:0", {}, "from 1 to 10,000"),
        ("interiors:many", {}, "from 1 to 10,000"),
        (",", {}, "number of scenes"),
        ("simple", {"realism": "fog"}, "fog"),
        ("simple", {"scale": 2.0}, "--scale is only"),
    ],
)
def test_bad_scenes_are_refused(scene, options, message):
    with pytest.raises(InputError, match=message):
        load_scene(scene, options=SceneOptions(**options))


def test_more_people_than_fit_are_refused(refused):
    message = refused("eval", "straight", "--scene", "replica", "--people", 200)
    assert "people that fit in replica" in message
    assert "50" in message


def test_the_contact_sheet_shows_each_scene(cli, tmp_path):
    cli("scenes", "--scene", ",".join(PAPER_SCENES[:2]), "--side", 64, "--out", tmp_path / "a.png")
    left, right = np.split(np.asarray(Image.open(tmp_path / "a.png")), 2, axis=1)
    assert left.shape == (64, 64, 3)
    assert (left != right).mean() > 0.3


def test_a_restyled_layout_has_its_shape_and_another_look():
    scenes = [load_scene(f"{name}:2") for name in ("interiors", "interiors-restyled")]
    plain, restyled = (CameraTask(s, 8, level=0, labels=True).reset() for s in scenes)
    np.testing.assert_array_equal(*(scene.stage.edges for scene in scenes))
    np.testing.assert_array_equal(*(each["labels"] == Label.FLOOR for each in (plain, restyled)))
    assert abs(plain["image"].astype(int) - restyled["image"]).mean() > 20


def test_mapped_layouts_are_tighter_and_guided_and_ragged_walls_do_no_harm():
    mapped, plain = load_scene("interiors-mapped:30"), load_scene("interiors:1")
    assert mapped.stage.places["guided"].all()
    assert 0.2 < len(mapped.ground().spots) / len(plain.ground().spots) < 0.85
