"""SORT and `track`, tracks under a moving camera, and people tracked in a laser's scan."""

from pathlib import Path

import motmetrics
import numpy as np
import pytest

from passerby.core.pose import Pose
from passerby.estimation.sort import overlaps, reported
from passerby.estimation.watching import Watcher
from passerby.perception.locator import load_locator
from passerby.rollout.tracked import Tracked
from passerby.scenes.catalog import load_scene
from passerby.sim.sensors.detections import PeopleCamera
from passerby.tasks.camera import CameraTask
from passerby.tasks.crowd import CrowdTask


@pytest.mark.parametrize(
    ("sequence", "known"),
    [("TUD-Campus", (0.627, 15, 113, 6)), ("TUD-Stadtmitte", (0.717, 22, 295, 10))],
)
def test_sort_gives_its_published_counts(cli, data, tmp_path, sequence, known):
    folder = data / "people/mot15" / sequence
    result = cli("track", folder / "det.txt", "--out", out := tmp_path / "tracks.txt")
    true, found = (np.loadtxt(file, delimiter=",") for file in (folder / "gt.txt", out))
    assert result["tracks"] == len(set(found[:, 1]))
    tally = motmetrics.MOTAccumulator(auto_id=True)
    for frame in np.unique(true[:, 0]):
        rows = [each[each[:, 0] == frame] for each in (true, found)]
        overlap = overlaps(*(np.hstack([r[:, 2:4], r[:, 2:4] + r[:, 4:6]]) for r in rows))
        tally.update(rows[0][:, 1], rows[1][:, 1], np.where(overlap >= 0.5, 1 - overlap, np.nan))
    names = ["mota", "num_false_positives", "num_misses", "num_switches"]
    scores = motmetrics.metrics.create().compute(tally, metrics=names, return_dataframe=False)
    assert [scores[name] for name in names] == pytest.approx(known, abs=0.0005)


def test_a_track_outlives_one_missed_frame_and_not_two():
    box = np.array([[0, 0, 10, 20.0]])
    rows = reported(dict.fromkeys([1, 2, 3, 5, 6, 7, 10, 11, 12, 13, 10**11], box))
    assert [row[:2] for row in rows] == [(1, 1), (2, 1), (3, 1), (7, 1), (13, 2)]


def test_detections_as_people_save_them(cli, refused, tmp_path):
    def tracks(text):
        (file := tmp_path / "det.csv").write_text(text)
        (out := tmp_path / "out.txt").unlink(missing_ok=True)
        cli("track", file, "--out", out)
        return out.read_text()

    clean = tracks("1,-1,5.5,6,10,20,1,-1,-1,-1\n2,-1,6.5,6,10,20,1,-1,-1,-1\n")
    assert clean.startswith("1,1,5.50,6.00,10.00,20.00,1,-1,-1,-1\n2,1,")
    assert tracks("My run\nX;Y;W;H;Frame\n6,5;6;10;20;2\n\n5,5;6;10;20;1\n") == clean
    assert tracks("") == ""
    (file := tmp_path / "bad.txt").write_text("1,-1,5,6,10,20\n2,-1,5,6,-3,20\n")
    assert "line 2" in refused("track", file, "--out", tmp_path / "new.txt")
    assert "already exists" in refused("track", file, "--out", file)


def test_tracks_hold_while_the_robot_turns_and_drives():
    task = CameraTask(load_scene("square", "pepper"), 1, people=3)
    task.reset()
    world, places = task.simulator.world, np.array([7 + 0.6j, 7.3 - 0.4j, 9 - 1.6j])
    world.people["position"], camera = places, PeopleCamera(task.simulator)
    random, watchers = np.random.default_rng(0), [Watcher(load_locator().locate) for _ in range(2)]
    ids = [set(), set()]
    for step in range(20):
        pose = Pose(0.15 * step + 0j, 0.1 * np.sin(1.3 * step))
        world.robots["position"], world.robots["yaw"] = pose
        seen, rows = camera.glimpse(0).detected(random)
        ids[0] |= set(watchers[0].update(camera.view, seen, None).ids)
        crowd = watchers[1].update(camera.view, seen, None, pose)
        ids[1] |= set(crowd.ids)
    assert len(ids[1]) == 3 < len(ids[0])
    assert pose.outward(crowd.positions) == pytest.approx(places[rows], rel=0.07)  # heights vary


class Listener:
    def reset(self, where):
        self.heard = None

    def act(self, observation):
        self.heard = observation
        return np.zeros((len(observation["goal"]), 3))


@pytest.mark.parametrize("sight", ["laser", "camera"])
def test_tracked_people_are_where_the_true_ones_are(rooms, sight):
    task, listener = CrowdTask(rooms, 6, people=5, laser=True, odometry="exact"), Listener()
    policy, misses, slips = Tracked(listener, task, sight), [], []
    task.reset()
    policy.reset(np.ones(6, bool))
    for step in range(20):
        actions, true = policy.act(task.observation), task.observation["people"]
        for env, row in np.argwhere(listener.heard["people_mask"] & (step > 4)):
            errors = true[env] - listener.heard["people"][env, row]
            nearest = errors[np.hypot(*errors[:, :2].T).argmin()]
            misses.append(np.hypot(*nearest[:2]))
            slips.append(np.hypot(*nearest[2:4]))
        task.step(actions)
    assert len(misses) > 25
    assert np.median(misses) < 0.2
    assert np.median(slips) < 0.35
    both = listener.heard["walls_mask"] & task.observation["walls_mask"]
    assert np.median(abs(listener.heard["walls"] - task.observation["walls"])[both]) < 0.03


def test_a_crowd_policy_plays_by_its_laser(cli, refused):
    run = Path(__file__).with_name("stored") / "version-4/l2b"
    assert cli("eval", run, "--sight", "laser", "--episodes", 2)["sight"] == "laser"
    assert "leave out --sight" in refused("eval", "orca", "--sight", "laser")


def test_a_damaged_first_row_is_no_title(refused, tmp_path):
    (file := tmp_path / "det.txt").write_text(
        "1,-1,#REF!,5,9,9,1\n2,-1,4,5,9,9,1\n3,-1,4,5,9,9,1\n"
    )
    assert "line 1" in refused("track", file, "--out", tmp_path / "out.txt")
