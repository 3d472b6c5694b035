"""Place recognition, segmentation and odometry: their measures, their data and their commands."""

import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.spatial.transform import Rotation

from passerby import InputError
from passerby.core.footage import UNLABELLED
from passerby.core.perception_settings import PerceptionSettings
from passerby.estimation import scores
from passerby.estimation.trajectories import aligned, composed, path_errors, steps_of
from passerby.formats import kitti, picture_sets
from passerby.perception.place import PlaceNetwork
from passerby.perception.segmenter import Segmenter, as_blocks
from passerby.scenes.town.models import Seen
from passerby.sim.sensors.weather import CONDITIONS
from passerby.store.run import Run
from passerby.tasks.town_footage import town_clips, town_labelled


def arc(steps, metres=1.0, turn=0.01):
    quaternion = Rotation.from_euler("z", turn).as_quat()
    return composed(np.tile([metres, 0, 0], (steps, 1)), np.tile(quaternion, (steps, 1)))


@pytest.mark.parametrize(
    ("estimate", "truth", "how", "ape"),
    [("00_ORB", "00_gt", "se3", 1.303450), ("10_example0", "10_gt", "sim3", 6.630157)],
)
def test_kitti_s_known_errors(cli, data, estimate, truth, how, ape):
    files = (data / f"odometry/kitti_poses/KITTI_{name}.txt" for name in (estimate, truth))
    assert cli("trajectory", *files, "--align", how)["ape"] == pytest.approx(ape, abs=1e-5)


def test_path_errors_by_hand():
    truth, long = arc(150, turn=0), arc(150, 1.02, turn=0)
    errors = path_errors(long, truth)
    assert (errors["rpe"], errors["drift"], errors["length"]) == pytest.approx((0.02, 0.02, 150))
    assert errors["ape"] == pytest.approx(0.02 * np.sqrt(np.mean(np.arange(151) ** 2)))
    np.testing.assert_allclose(steps_of(arc(3)), [[1, 0, 0, 0, 0, 0.01]] * 3, atol=1e-12)
    moved = arc(40, turn=0.05)[-1] @ arc(150, 3.0)
    np.testing.assert_allclose(aligned(moved, arc(150), "sim3"), arc(150), atol=1e-9)


def test_a_file_s_left_turn_is_a_left_turn(cli, refused, tmp_path):
    kitti.write_poses(file := tmp_path / "a.txt", arc(100))
    x, y, z = np.loadtxt(file)[-1, 3::4]
    assert (x < -40, y, z > 80) == (True, 0, True)
    np.testing.assert_allclose(kitti.read_poses(file).matrices, arc(100), atol=1e-6)
    kitti.write_poses(short := tmp_path / "b.txt", arc(50))
    assert "frame's number" in refused("trajectory", short, file)
    short.write_text(
        "".join(f"{n} {line}" for n, line in enumerate(file.read_text().splitlines(True), 1))
    )
    assert "from 0" in refused("trajectory", short, file)
    assert cli("trajectory", file, file, "--plot", tmp_path / "a.png")["ape"] < 1e-9


def test_recall_and_precision_by_hand():
    references, matches = np.eye(4), np.eye(4, dtype=bool)
    queries = np.array([[1, 0, 0, 0], [0, 1, 0.5, 0], [0, 0, 0.6, 0.7], [0, 0.9, 0.9, 1]])
    found = scores.look_up(queries, references, matches)
    assert found.best[:, 0].tolist() == [0, 1, 3, 3]
    alone = scores.look_up(queries[2:3], references, None)
    assert alone.likeness[0] == pytest.approx(found.likeness[2])
    result = scores.place_scores(found)
    assert (result["recall_at_1"], result["recall_at_5"]) == (0.75, 1)
    assert result["average_precision"] == pytest.approx((1 + 1 + 3 / 4) / 4)


def test_a_region_may_match_its_neighbour_and_no_other():
    references = np.eye(8).reshape(2, 1, 4, 8)
    shifted = np.stack([np.roll(references[0], steps, axis=1) for steps in (0, 1, 2)])
    np.testing.assert_allclose(scores.likeness(shifted, references), [[1, 0], [0.75, 0], [0, 0]])


def test_iou_by_hand():
    labels, predicted = np.array([0, 0, 0, 1, UNLABELLED]), np.array([0, 0, 1, 1, 2])
    result = scores.segment_scores(scores.confusion(predicted, labels, 3))
    assert result["iou"] == [pytest.approx(2 / 3), 0.5, None]
    assert (result["mean_iou"], result["accuracy"]) == pytest.approx((7 / 12, 0.75))


def test_a_town_s_pictures_and_motion():
    data = town_labelled("validation", 0, 60)
    assert set(np.unique(data.labels)) == set(Seen)
    assert np.isin(data.labels[:, -1, 64], (Seen.ROAD, Seen.MARKING)).mean() > 0.9
    assert not np.isin(data.labels[:, :31], (Seen.ROAD, Seen.PAVEMENT)).any()
    clip = next(town_clips("validation", 0))
    steps = steps_of(clip.poses)
    assert steps[:, 0].sum() > 5 * abs(steps[:, 1]).sum()
    np.testing.assert_allclose(clip.imu[..., 5].mean(1) * 0.2, steps[:, 5], atol=0.004)
    assert not set(CONDITIONS["train"]) & set(CONDITIONS["test"])


def test_the_networks_forms():
    paper = PlaceNetwork(PerceptionSettings(network="paper"))
    assert sum(isinstance(layer, torch.nn.Conv2d) for layer in paper.layers) == 13
    images = np.random.default_rng(0).integers(256, size=(2, 36, 60, 3), dtype=np.uint8)
    np.testing.assert_allclose(np.linalg.norm(paper.describe(images), axis=1), 1, atol=1e-5)
    network = Segmenter(PerceptionSettings(network="paper"))
    labels = torch.from_numpy(network.label(images))
    assert (as_blocks(labels) == network(torch.from_numpy(images)).argmax(-1)).all()


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


@pytest.fixture
def squares(tmp_path):
    """Class 1 is a patch of stripes, and 7 is unlabelled."""
    random = np.random.default_rng(0)
    for number in range(10):
        mask, (row, column) = np.zeros((32, 48), np.uint8), random.integers(2, 16, 2)
        mask[row : row + 14, column : column + 20] = 1
        picture = (
            random.integers(30, size=(32, 48, 3)) + 200 * (mask * (np.arange(48) % 2))[..., None]
        )
        mask[0] = 7
        save(tmp_path / f"data/Images/{number}.PNG", picture.astype(np.uint8))
        save(tmp_path / f"data/masks/{number}_mask.png", np.dstack([mask] * 3))
    return tmp_path / "data"


def test_a_segmenter_learns_a_user_s_masks_and_labels_files(cli, refused, squares, tmp_path):
    options = "--data", squares, "--perception.classes", 2, "--out", (run := tmp_path / "run")
    result = cli("train", "segmenter", *options, "--steps", 1200)
    assert (result["frames"], result["mean_iou"] > 0.8) == (2, True)
    assert cli("segment", run, squares, "--plot", tmp_path / "a.png")["mean_iou"] > 0.8
    save(large := tmp_path / "large.jpg", np.zeros((90, 70, 3), np.uint8))
    assert "mean_iou" not in cli("segment", run, large, "--out", tmp_path / "out")
    assert Image.open(tmp_path / "out/large.png").size == (70, 90)
    assert "no policy" in refused("eval", run)
    assert "train odometry" in refused("odometry", run, squares)


def test_bad_masks_are_named_before_training(refused, squares, tmp_path):
    options = "train", "segmenter", "--data", squares, "--out", tmp_path / "run"
    save(mask := squares / "masks/9_mask.png", np.tile(np.uint8([9, 0, 0]), (32, 48, 1)))
    assert "in colour" in refused(*options)
    save(mask, np.zeros((48, 32), np.uint8))
    assert "same shape" in refused(*options)
    mask.unlink()
    assert "no mask" in refused(*options)
    save(mask, np.zeros((32, 48), np.uint8))
    assert "fewer than two" in refused(*options, "--perception.classes", 1)
    assert not (tmp_path / "run").exists()


def test_a_place_network_learns_two_traversals(cli, tmp_path):
    random = np.random.default_rng(0)
    for number in range(60):
        place = random.integers(100, size=(4, 8, 1)).repeat(8, 0).repeat(8, 1)
        for name, shown in ("day", 150 + place), ("night", 100 - place):
            save(tmp_path / f"data/{name}/{number}.png", shown.repeat(3, 2).astype(np.uint8))
    sizes = "--perception.width", 64, "--perception.height", 32, "--perception.batch", 32
    cli(
        "train",
        "place",
        "--data",
        tmp_path / "data",
        *sizes,
        "--steps",
        4000,
        "--out",
        run := tmp_path / "run",
    )
    folders = tmp_path / "data/day", tmp_path / "data/night"
    result = cli("places", *folders, "--model", run, "--tolerance", 0, "--plot", tmp_path / "a.png")
    assert result["recall_at_1"] > 0.5  # though each night is its day's negative
    assert [each["query"] for each in result["matches"]][8:11] == ["8.png", "9.png", "10.png"]
    assert Run(run).read_results()["perception"]["queries"] == 12


def test_a_pretrained_backbone_knows_the_corridor(cli, data, tmp_path):
    for name in ("ref", "query"):
        (tmp_path / name).mkdir()
        for file in picture_sets.pictures_in(data / "places/corridor" / name)[::10]:
            shutil.copyfile(file, tmp_path / name / file.name)
    assert (
        cli("places", tmp_path / "ref", tmp_path / "query", "--tolerance", 0)["recall_at_1"] > 0.8
    )


def test_odometry_trains_in_town_and_follows_real_clips(cli, data, tmp_path):
    cli("train", "odometry", "--steps", 300, "--episodes", 1, "--out", run := tmp_path / "run")
    assert [row["phase"] for row in Run(run).read_metrics()] == ["seeing", "fusing"]
    for name in ("clip_01", "clip_06"):
        clip, out = data / "odometry/kitti_vio" / name, tmp_path / f"{name}.txt"
        result = cli("odometry", run, clip, "--fps", 1 / 0.1037, "--out", out)
        assert (result["frames"], result["rpe_rotation"] < 0.01) == (51, True)
        again = cli("trajectory", out, clip / "poses.txt", "--align", "none")
        assert again["ape"] == pytest.approx(result["ape"], abs=1e-4)


def test_an_imu_file_in_any_order_and_at_any_rate(tmp_path):
    for number in range(3):
        save(tmp_path / f"images/{number}.png", np.zeros((8, 8), np.uint8))

    def read(text):
        (tmp_path / "imu.csv").write_text(text)
        return kitti.read_clip(tmp_path, (32, 32), None, True).imu

    plain = read("1,2,9.8,0.1,0.2,0.3\n" * 10 + "3,2,9.8,0.1,0.2,0.3\n" * 11)
    assert plain[:, :, 0].tolist() == [[1] * 10, [3] * 10]
    header = "time;Gyro X;Gyro Y;Gyro Z;Acc X (m/s2);Acc Y (m/s2);Acc Z (m/s2)\n"
    rows = "0;0,1;0,2;0,3;1;2;9,8\n" * 25 + "0;0,1;0,2;0,3;3;2;9,8\n" * 25
    np.testing.assert_allclose(read(header + rows), plain, atol=1e-5)
    degrees = "ax,ay,az,gx (deg/s),gy (deg/s),gz (deg/s)\n" + "1,2,9.8,0,0,90\n" * 7
    assert read(degrees)[..., 5] == pytest.approx(np.pi / 2)
    with pytest.raises(InputError, match="rad/s"):
        read("0,0,9.8,0,0,90\n" * 20)
    (tmp_path / "times.txt").write_text("5.0\n5.2\n5.5\n")
    assert kitti.read_clip(tmp_path, (32, 32), None, False).intervals == pytest.approx([0.2, 0.3])
    with pytest.raises(InputError, match="gravity"):
        read("0,0,1,0,0,0\n" * 20)


def test_odometry_learns_from_a_user_s_clip_by_one_sensor(cli, data, tmp_path):
    clip, run = data / "odometry/kitti_vio/clip_01", tmp_path / "run"
    options = "--data", clip, "--perception.sensors", "imu", "--steps", 2048, "--out", run
    assert cli("train", "odometry", *options)["frames"] == 11  # the last fifth
    losses = [row["step"] for row in Run(run).read_metrics()]
    assert losses[-1] < losses[0] / 2
