"""Seeing people in real data: MonoLoco's KITTI joints, four KITTI photos and an RGB-D frame.

python benchmarks/people.py DATA > results/people.json
"""

import json
import sys
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from passerby.apps.people import find_people
from passerby.core.people_settings import ModelChoice
from passerby.core.shot_settings import ShotSettings
from passerby.estimation.locating import INTERVAL
from passerby.estimation.sort import overlaps
from passerby.perception.locator import SHIPPED, load_locator


def keypoint_rows(data: Path, split: str = "val", weights: Path = SHIPPED) -> dict:
    """Every row counts, with all its joints, however unsure their detector was."""
    rows = json.loads((data / "people/monoloco/sample_joints-kitti-mono.json").read_text())[split]
    slopes, true = np.reshape(rows["X"], (-1, 17, 2)) / -10, np.array(rows["Y"])[:, 3]
    stretch = np.linalg.norm(
        np.append(slopes[:, 11:13].mean(1), np.ones((len(true), 1)), 1), axis=1
    )
    forward, spread, _ = load_locator(weights).locate(slopes)
    errors = abs(forward * stretch - true)
    return {
        "rows": len(true),
        "error": float(errors.mean()),
        "within_interval": float(np.mean(errors < INTERVAL * spread * forward * stretch)),
    }


def kitti(data: Path, models: ModelChoice) -> dict:
    """A label is found if a box overlaps it by half. Distances are along the ground."""
    folder, errors, labelled = data / "people/kitti", [], 0
    asked = ShotSettings(calib=folder / "calib")
    for frame in find_people((folder / "image_2",), asked, models, 1.5, None, None)["frames"]:
        lines = (folder / "label_2" / frame["name"]).with_suffix(".txt").read_text().splitlines()
        labels = np.array([line.split()[4:] for line in lines if line[:4] == "Pede"], float)
        overlap = overlaps(labels[:, :4], np.array([each["box"] for each in frame["people"]]))
        labelled += len(labels)
        for label, found in zip(*linear_sum_assignment(overlap, maximize=True), strict=True):
            if overlap[label, found] >= 0.5:
                person, true = frame["people"][found], np.hypot(*labels[label, [7, 9]])
                errors.append((person["distance"] / true - 1, person["method"]))
    median = float(np.median([abs(error) for error, _ in errors]))
    return {"labelled": labelled, "found": len(errors), "median_error": median, "each": errors}


def rgbd(data: Path) -> list[float]:
    folder = data / "people/rgbd/freiburg_kinect2"
    asked = ShotSettings(calib=folder / "intrinsics.json", depth=folder / "depth.png")
    (frame,) = find_people((folder / "color.png",), asked, ModelChoice(), 1.5, None, None)["frames"]
    return [each["x"] for each in frame["people"] if each["method"] == "depth"]


if __name__ == "__main__":
    data = Path(sys.argv[1])
    results = {"keypoints": keypoint_rows(data), "kitti": kitti(data, ModelChoice())}
    results |= {"kitti_by_boxes": kitti(data, ModelChoice(pose="none")), "rgbd": rgbd(data)}
    print(json.dumps(results, indent=1))
