"""A camera's calibration: ROS's YAML, a saved CameraInfo, KITTI's text, or fx, fy, cx and cy."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from passerby.core.cropping import Intrinsics
from passerby.core.errors import InputError
from passerby.formats.table import read_lines
from passerby.formats.yaml_file import MAX_BYTES, parse_yaml, to_number

_KITTI = re.compile(r"\s*(P2|P_rect_02)\s*[:=\s]\s*(\S+[\s,;]+[-+.\d].*)", re.IGNORECASE)
_SAME_SHAPE = 0.02


class Calibration(NamedTuple):
    path: Path
    pixels: tuple[float, ...]  # fx, fy, cx, cy
    size: tuple[int, int] | None = None
    distortion: tuple[float, ...] = ()

    def for_picture(self, size: tuple[int, int], name: str) -> Intrinsics:
        """The picture may be the calibrated one at another scale."""
        own = self.size or size
        if not is_same_shape(own, size):
            raise InputError(
                f"{self.path} is for pictures of {own[0]} x {own[1]}, and {name} is "
                f"{size[0]} x {size[1]}; give that camera's own calibration, or --fov"
            )
        lens = Intrinsics.of_pixels(own, *self.pixels)
        if lens is None or (self.size is None and max(abs(np.array(lens[2:4]) - 0.5)) > 0.08):
            raise InputError(
                f"{self.path} is not calibrated, or not for pictures of {size[0]} x {size[1]} "
                f"like {name}; give that camera's own calibration, or --fov"
            )
        return lens._replace(distortion=self.distortion)


def is_same_shape(size: tuple[int, ...], other: tuple[int, ...]) -> bool:
    return abs(size[0] * other[1] / (size[1] * other[0]) - 1) < _SAME_SHAPE


def require_pinhole(model: object, source: object) -> None:
    if str(model).lower() in ("equidistant", "fisheye"):
        raise InputError(f"{source} is of a fisheye lens; give rectified pictures, and their --fov")


def read_calibration(path: Path) -> Calibration:
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise InputError(f"--calib {path} is not a small file of text; check the path")
    lines = [line for _, line in read_lines(path)]
    if kitti := next(filter(None, map(_KITTI.match, lines)), None):
        numbers = re.split(r"[\s,;]+", kitti[2].strip(" \t,;"))
        return Calibration(path, _pinhole(path, numbers, 4))
    # OpenCV writes a directive and tags of its own, and `ros2 topic echo` ends with dashes.
    text = "\n".join(line for line in lines if not line.startswith(("%", "---")))
    fields = parse_yaml(text.replace("!!opencv-matrix", "").expandtabs(2), path)
    fields = fields if isinstance(fields, dict) else {}
    require_pinhole(fields.get("distortion_model"), path)
    sides = [to_number(_first(fields, f"image_{side}", side)) for side in ("width", "height")]
    size = (int(sides[0]), int(sides[1])) if all(1 <= side < 1e6 for side in sides) else None
    distortion = _numbers(
        _first(fields, "distortion_coefficients", "dist_coeff", "dist_coeffs", "d") or []
    )
    if "k1" in fields:
        distortion = _numbers([fields.get(name, 0) for name in ("k1", "k2", "p1", "p2", "k3")])
    if not np.isfinite(distortion).all():
        raise InputError(f"{path}: the distortion must be a list of numbers")
    if (matrix := _first(fields, "camera_matrix", "k")) is not None:
        return Calibration(path, _pinhole(path, matrix, 3), size, distortion)
    if fields.keys() >= {"fx", "fy", "cx", "cy"}:
        pixels = _numbers([fields[key] for key in ("fx", "fy", "cx", "cy")])
        return Calibration(path, pixels, size, distortion)
    raise InputError(
        f"{path} is no calibration: it has no `camera_matrix`, `k`, `P2`, or `fx`, `fy`, `cx` and "
        "`cy`; give one that has, or --fov"
    )


def _first(fields: dict[str, Any], *names: str) -> Any:
    return next((fields[name] for name in names if name in fields), None)


def _numbers(values: Any) -> tuple[float, ...]:
    values = values.get("data") if isinstance(values, dict) else values
    rows = values if isinstance(values, list) else [values]
    return tuple(
        to_number(each) for row in rows for each in (row if isinstance(row, list) else [row])
    )


def _pinhole(path: Path, matrix: Any, columns: int) -> tuple[float, ...]:
    if len(numbers := _numbers(matrix)) != 3 * columns or not np.isfinite(numbers).all():
        raise InputError(f"{path}: the camera's matrix must be {3 * columns} numbers; mend it")
    return numbers[0], numbers[columns + 1], numbers[2], numbers[columns + 2]
