"""The three networks that see people, loaded together."""

from pathlib import Path

import numpy as np
from PIL import Image

from passerby.core.errors import InputError, require_between
from passerby.core.people_settings import ModelChoice
from passerby.core.sight import JOINTS, Detections
from passerby.perception.detector import Detector
from passerby.perception.joints import JointFinder, usual_model
from passerby.perception.locator import SHIPPED, load_locator
from passerby.store.run import Run


class Finder:
    def __init__(self, choice: ModelChoice) -> None:
        require_between("--threshold", choice.threshold, 0.05, 1)
        run = None if choice.locator is None else Run(choice.locator)
        if run is not None and run.read_config()["method"] != "locator":
            raise InputError(f"--locator {run.folder} is not a run of `passerby train locator`")
        self.locator = load_locator(SHIPPED if run is None else run.checkpoint).locate
        self.detector, self.joints = Detector(choice.detector, choice.threshold), None
        if choice.pose != "none":
            self.joints = JointFinder(
                usual_model() if choice.pose == "blazepose" else Path(choice.pose)
            )

    def __call__(self, picture: Image.Image) -> Detections:
        boxes = self.detector(picture)
        nothing = np.full((len(boxes), JOINTS, 2), np.nan)
        return Detections(boxes, nothing if self.joints is None else self.joints(picture, boxes))
