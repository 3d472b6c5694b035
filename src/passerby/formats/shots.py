"""Photos, a video or a bag as one stream of calibrated pictures."""

import glob
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from passerby.core.cropping import Intrinsics
from passerby.core.errors import InputError
from passerby.core.pose import Pose
from passerby.core.shot_settings import USUAL_FPS, ShotSettings
from passerby.formats import photos
from passerby.formats.bag import is_bag, open_bag
from passerby.formats.bag_pictures import bag_pictures
from passerby.formats.calibration import is_same_shape, read_calibration
from passerby.formats.picture_sets import pictures_in


class Shot(NamedTuple):
    name: str
    seconds: float | None  # None for a photo that follows from no other
    picture: Image.Image
    lens: Intrinsics
    depth: np.ndarray | None = None  # metres
    pose: Pose | None = None  # of the robot


def read_shots(inputs: tuple[Path, ...], asked: ShotSettings, notes: list[str]) -> Iterator[Shot]:
    for path in (*inputs, asked.calib, asked.depth):
        if path is not None and not path.exists():
            raise InputError(f"{path} does not exist; check the path")
    if not any(is_bag(path) or path.suffix.lower() in photos.VIDEO_SUFFIXES for path in inputs):
        yield from _of_photos(inputs, asked)
    elif len(inputs) > 1 or asked.depth is not None:
        raise InputError("give a video or a bag alone, and without --depth, which is for photos")
    elif is_bag(inputs[0]):
        with open_bag(inputs[0]) as bag:
            for index, (seconds, picture, lens, depth, pose) in enumerate(
                bag_pictures(bag, asked, notes)
            ):
                lens = lens or _lens(asked, bag.path, picture.size)
                yield Shot(
                    f"{index:06}",
                    seconds,
                    picture,
                    lens,
                    _aligned(depth, picture, bag.path.name),
                    pose,
                )
    else:
        for index, (seconds, picture) in enumerate(
            photos.read_video(inputs[0], asked.fps or USUAL_FPS)
        ):
            yield Shot(f"{index:06}", seconds, picture, _lens(asked, inputs[0], picture.size))


def _of_photos(inputs: tuple[Path, ...], asked: ShotSettings) -> Iterator[Shot]:
    files = [file for path in inputs for file in (_photos_in(path) if path.is_dir() else [path])]
    if len(files) > 1 and asked.depth is not None and not asked.depth.is_dir():
        raise InputError(
            "several photos need a folder as --depth, with a file of the same name for each"
        )
    for index, file in enumerate(files):
        picture, orientation = photos.read_photo(file)
        depth = asked.depth and photos.read_depth(_partner(asked.depth, file), asked.depth_scale)
        seconds = None if asked.fps is None else index / asked.fps
        lens = _lens(asked, file, picture.size, orientation)
        yield Shot(file.name, seconds, picture, lens, _aligned(depth, picture, file.name))


def _photos_in(folder: Path) -> list[Path]:
    if not (files := [file for file in pictures_in(folder) if not photos.is_depth_file(file)]):
        raise InputError(f"{folder} holds only depth images; give the photos' folder")
    return files


def _partner(given: Path, photo: Path) -> Path:
    """The file itself, or a folder's one that is named like the photo."""
    if not given.is_dir():
        return given
    found = [f for f in given.glob(f"{glob.escape(photo.stem)}.*") if not f.samefile(photo)]
    if len(found) != 1:
        raise InputError(f"{given} must hold one file named like {photo.name}, not {len(found)}")
    return found[0]


def _lens(
    asked: ShotSettings, file: Path, size: tuple[int, int], orientation: int = 1
) -> Intrinsics:
    if asked.fov is not None:
        return Intrinsics.of_angle(size, math.radians(asked.fov))
    if asked.calib is None:
        raise InputError(
            f"distances need the calibration of the camera that took {file.name}; "
            "give --calib FILE, or --fov with the degrees across the picture"
        )
    calibration = read_calibration(_partner(asked.calib, file))
    stored = size[::-1] if orientation > 4 else size
    width, height = calibration.size or calibration.pixels[2:]
    if (width > height) != (stored[0] > stored[1]) and orientation > 4:  # it was calibrated upright
        stored, orientation = size, 1
    return photos.upright(calibration.for_picture(stored, file.name), orientation)


def _aligned(depth: Any, picture: Image.Image, name: str) -> np.ndarray | None:
    if depth is not None and not is_same_shape(depth.shape[::-1], picture.size):
        raise InputError(
            f"the depth of {name} is {depth.shape[1]} x {depth.shape[0]}, not the shape of "
            f"its {picture.width} x {picture.height}; give depth that is aligned with the colour"
        )
    return depth
