"""Each person's joints, by Google's BlazePose landmark model (Apache-2.0) on a crop round them."""

import hashlib
import io
import urllib.request
import zipfile
from http.client import HTTPException
from pathlib import Path

import numpy as np
import platformdirs
from PIL import Image

from passerby.core.errors import InputError
from passerby.core.files import write_bytes
from passerby.core.progress import console
from passerby.core.sight import JOINTS

# Google's own package holds the model. Installing it would pin NumPy 1, so two files are taken.
WHEEL = (
    "https://files.pythonhosted.org/packages/ad/83/"
    "56f760fecdc60de84c529d6c05c9dfc7d972617c6632bd254d5e021e5b16/"
    "mediapipe-0.10.21-cp311-cp311-manylinux_2_28_x86_64.whl"
)
_SHA256 = "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3"
_MEMBERS = {
    "LICENSE": "mediapipe-0.10.21.dist-info/LICENSE",
    "model.tflite": "mediapipe/modules/pose_landmark/pose_landmark_full.tflite",
}
_COCO = [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28]  # among its landmarks
_SIDE, _ROOM = 256, 1.3  # pixels of a crop; its side over the box's
_SLACK = 0.1  # of a box's height, by which a joint may lie outside it


def usual_model() -> Path:
    """Downloaded once, into the user's cache."""
    folder = platformdirs.user_cache_path("passerby") / "blazepose-full"
    if not (folder / "model.tflite").exists():
        console.print(f"Downloading the pose model, 36 MB, into {folder}.")
        mend = "try again, give pose_landmark_full.tflite as --pose, or use --pose none"
        try:
            with urllib.request.urlopen(WHEEL, timeout=30) as response:
                content = response.read()
        except (OSError, HTTPException) as error:
            raise InputError(f"cannot download the pose model ({error}); {mend}") from error
        if hashlib.sha256(content).hexdigest() != _SHA256:
            raise InputError(f"the pose model's download is not the expected file; {mend}")
        for name, member in _MEMBERS.items():
            write_bytes(folder / name, zipfile.ZipFile(io.BytesIO(content)).read(member))
    return folder / "model.tflite"


class JointFinder:
    def __init__(self, model: Path) -> None:
        try:
            from ai_edge_litert.interpreter import Interpreter
        except ImportError as error:
            raise InputError(
                "joints need the extra `people`; install it, or use --pose none"
            ) from error
        try:
            self._network = Interpreter(str(model), num_threads=1)
            self._network.allocate_tensors()
            self._input = self._network.get_input_details()[0]["index"]
            sizes = {tuple(e["shape"]): e["index"] for e in self._network.get_output_details()}
            self._landmarks, self._presence = sizes[1, 195], sizes[1, 1]
        except (ValueError, KeyError, RuntimeError) as error:
            raise InputError(
                f"--pose {model} is not a BlazePose landmark model; check the file"
            ) from error

    def __call__(self, picture: Image.Image, boxes: np.ndarray) -> np.ndarray:
        """[N, JOINTS, 2] pixels; NaN where not found."""
        return np.array([self._one(picture, box) for box in boxes]).reshape(-1, JOINTS, 2)

    def _one(self, picture: Image.Image, box: np.ndarray) -> np.ndarray:
        side, height = round(_ROOM * max(box[2:] - box[:2])), box[3] - box[1]
        left, top = ((box[:2] + box[2:] - side) / 2).round().astype(int).tolist()
        crop = picture.crop((left, top, left + side, top + side)).resize((_SIDE, _SIDE))
        self._network.set_tensor(self._input, np.asarray(crop, np.float32)[None] / 255)
        self._network.invoke()
        marks = self._network.get_tensor(self._landmarks).reshape(-1, 5)[_COCO].astype(float)
        joints = (left, top) + marks[:, :2] * side / _SIDE
        in_box = (joints > box[:2] - _SLACK * height) & (joints < box[2:] + _SLACK * height)
        in_picture = (joints > 0) & (joints < picture.size)
        # The crop may hold someone else too, whose joints then lie elsewhere or fill too little.
        is_own = in_box[[5, 6, 11, 12]].all() and np.ptp(joints[:, 1]) > 0.6 * height
        is_found = is_own and self._network.get_tensor(self._presence).item() > 0.5
        return np.where((in_box & in_picture).all(1, keepdims=True) & is_found, joints, np.nan)
