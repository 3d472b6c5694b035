"""KITTI-style odometry: files of poses, and clips of frames with an IMU.

In a file the camera has x right, y down and z ahead. Here it has x ahead, y left and z up.
"""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from passerby.core.errors import InputError
from passerby.core.files import write_text
from passerby.core.footage import IMU_SAMPLES, Clip
from passerby.formats.picture_sets import Size, pictures_in, read_pictures, subfolder
from passerby.formats.table import IsHeader, Table, read_table

USUAL_FPS = 10.0

_FROM_FILE = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]], float)
_FRAMES = "images", "image_0", "image_2", "frames"
_IMU_KINDS = r"a|acc\w*|linear_?acc\w*", r"w|g|gyr\w*|omega|angular_?vel\w*"
_QUICKEST_TURN = 8.0  # rad/s; above any vehicle's, and below most drives' in degrees
_GRAVITY = 7.0, 13.0  # m/s^2


class Poses(NamedTuple):
    frames: np.ndarray | None  # each one's number, if the file gives those
    matrices: np.ndarray  # [T, 4, 4]


def read_poses(path: Path) -> Poses:
    """Rows of a 3 x 4 matrix, each perhaps after its frame's number."""
    values = _numbers(table := _table(path, lambda cells: False))
    if values.shape[1] not in (12, 13) or len(values) < 2:
        raise InputError(
            f"{path} has {len(values)} rows of {values.shape[1]} numbers; give at least two "
            "3 x 4 matrices, one to a line"
        )
    matrices = np.tile(np.eye(4), (len(values), 1, 1))
    matrices[:, :3] = values[:, -12:].reshape(-1, 3, 4)
    turns = matrices[:, :3, :3]
    is_bent = abs(turns @ turns.transpose(0, 2, 1) - np.eye(3)).max(axis=(1, 2)) > 0.05
    if (is_bad := is_bent | (np.linalg.det(turns) < 0)).any():
        raise table.error(int(is_bad.argmax()), "its first three columns are no rotation")
    frames = values[:, 0] if values.shape[1] == 13 else None
    if (
        frames is not None
        and (is_bad := (np.diff(frames, prepend=-1) <= 0) | (frames % 1 != 0)).any()
    ):
        raise table.error(int(is_bad.argmax()), "frame numbers must be whole, and rise")
    return Poses(
        None if frames is None else frames.astype(int), _FROM_FILE @ matrices @ _FROM_FILE.T
    )


def write_poses(path: Path, matrices: np.ndarray) -> None:
    rows = (_FROM_FILE.T @ matrices @ _FROM_FILE)[:, :3].reshape(-1, 12)
    write_text(path, "".join(" ".join(f"{each:.9e}" for each in row) + "\n" for row in rows))


def clip_folders(folder: Path) -> list[Path]:
    """The clip that the folder is, or those in it."""
    if subfolder(folder, *_FRAMES):
        return [folder]
    inside = sorted(
        each for each in folder.iterdir() if each.is_dir() and subfolder(each, *_FRAMES)
    )
    if not inside:
        raise InputError(f"{folder} has no folder `images`, nor folders that do; check the path")
    return inside


def read_clip(folder: Path, size: Size, fps: float | None, needs_imu: bool) -> Clip:
    if (frames := subfolder(folder, *_FRAMES)) is None:
        raise InputError(f"{folder} has no folder `images`; name one clip")
    files, named = pictures_in(frames), {each.name.lower(): each for each in folder.iterdir()}
    if (steps := len(files) - 1) < 1:
        raise InputError(f"{frames} has one picture; motion needs at least two")
    poses = read_poses(named["poses.txt"]).matrices if "poses.txt" in named else None
    if poses is not None and len(poses) != len(files):
        raise InputError(
            f"{folder} has {len(files)} pictures and {len(poses)} poses; give one for each"
        )
    intervals = np.full(steps, 1 / (fps or USUAL_FPS))
    if fps is None and "times.txt" in named:
        times = _table(named["times.txt"], lambda cells: False)
        intervals = np.diff(times.numbers(len(times.rows[0]) - 1))
        if len(intervals) != steps or not ((intervals > 0) & (intervals < 10)).all():
            raise InputError(
                f"{named['times.txt']} needs each picture's time in seconds, rising; or give --fps"
            )
    imu = np.zeros((steps, IMU_SAMPLES, 6), np.float32)
    if needs_imu and "imu.csv" not in named:
        raise InputError(
            f"{folder} has no imu.csv; add it, or train with --perception.sensors camera"
        )
    if needs_imu:
        imu = _between_frames(named["imu.csv"], steps)
    return Clip(folder.resolve().name, read_pictures(files, size, "L"), imu, intervals, poses)


def _between_frames(path: Path, steps: int) -> np.ndarray:
    """Its rows are evenly spread from the first picture to the last."""
    table = _table(path, lambda cells: _imu_columns(cells) is not None)
    columns = _imu_columns(table.header or [])
    if columns is None and len(table.rows[0]) != 6:
        raise InputError(
            f"{path} needs six columns, or a header that names ax, ay, az, wx, wy and wz"
        )
    rows = _numbers(table, columns)
    if len(rows) < steps:
        raise InputError(
            f"{path} has {len(rows):,} rows for {steps:,} steps between pictures; give at least "
            "one for each step"
        )
    if columns and table.header and re.search("deg|°|dps", table.header[columns[5]].lower()):
        rows[:, 3:] = np.radians(rows[:, 3:])
    if (quickest := abs(rows[:, 3:]).max()) > _QUICKEST_TURN:
        raise InputError(
            f"{path} has a turn rate of {quickest:.0f}; give rad/s, or say deg/s in its header"
        )
    if not _GRAVITY[0] < (up := rows[:, 2].mean()) < _GRAVITY[1]:
        raise InputError(
            f"{path} has {up:.2f} as its mean upward acceleration, not gravity's 9.8; give m/s^2 "
            "and then rad/s, each forward, left and up"
        )
    # The means over equal parts of each step keep its integral, at any rate.
    rows = rows[:-1] if len(rows) % steps == 1 else rows  # that one is at the last picture
    sums = np.cumsum(np.insert(rows, 0, 0, axis=0), axis=0)
    edges = np.linspace(0, len(sums) - 1, steps * IMU_SAMPLES + 1)
    parts = np.diff([np.interp(edges, np.arange(len(sums)), each) for each in sums.T]) / edges[1]
    return parts.T.reshape(steps, IMU_SAMPLES, 6).astype(np.float32)


def _imu_columns(header: list[str]) -> list[int] | None:
    names = [re.sub(r"\s*[(\[].*", "", cell.lower()) for cell in header]
    found = [
        [
            place
            for place, name in enumerate(names)
            if re.fullmatch(rf"(.*\.)?({kind})[ ._]?{axis}", name)
        ]
        for kind in _IMU_KINDS
        for axis in "xyz"
    ]
    return [places[0] for places in found] if all(len(places) == 1 for places in found) else None


def _table(path: Path, is_header: IsHeader) -> Table:
    if not path.is_file():
        raise InputError(f"{path} is not a file; check the path")
    if not (table := read_table(path, is_header, lambda cells: False)).rows:
        raise InputError(f"{path} has no rows of numbers; check the file")
    return table


def _numbers(table: Table, columns: list[int] | None = None) -> np.ndarray:
    values = np.stack([table.numbers(each) for each in columns or range(len(table.rows[0]))], 1)
    if (is_bad := ~(abs(values) < 1e12).all(axis=1)).any():
        raise table.error(int(is_bad.argmax()), "a number is missing or not finite")
    return values
