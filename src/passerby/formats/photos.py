"""Photos, depth images and videos."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from passerby.core.cropping import Intrinsics
from passerby.core.errors import InputError

PHOTO_SUFFIXES = ".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm"
VIDEO_SUFFIXES = ".mp4", ".mov", ".avi", ".mkv", ".webm", ".m4v", ".mpg", ".gif"
MAX_PIXELS = 120_000_000

_METRES_BELOW, _MILLIMETRES_ABOVE = 50, 200  # a depth image's median


def read_photo(path: Path) -> tuple[Image.Image, int]:
    """Upright RGB, and the EXIF orientation that it was stored in."""
    stored = opened_picture(path)
    orientation, picture = (
        stored.getexif().get(ExifTags.Base.Orientation, 1),
        ImageOps.exif_transpose(stored),
    )
    if is_deep(picture):  # which Pillow would clip
        values = np.nan_to_num(np.asarray(picture, np.float32))
        picture = Image.fromarray((255 * values / max(values.max(), 1e-9)).clip(0).astype(np.uint8))
    return picture.convert("RGB"), orientation


def is_deep(picture: Image.Image) -> bool:
    """Whether it is one channel of more than 8 bits."""
    return picture.mode.startswith(("I", "F"))


def is_depth_file(path: Path) -> bool:
    return "depth" in path.name.lower() and is_deep(opened_picture(path))


def upright(lens: Intrinsics, orientation: int) -> Intrinsics:
    """Those of a stored picture, once it has been turned as its EXIF orientation says."""
    x, y, (p1, p2) = lens.centre_x, lens.centre_y, (*lens.distortion, 0, 0, 0, 0)[2:4]
    focals = lens.focal_x, lens.focal_y
    if orientation in (5, 6, 7, 8):
        focals, x, y, p1, p2 = focals[::-1], y, x, p2, p1
    if orientation in (2, 3, 6, 7):
        x, p2 = 1 - x, -p2
    if orientation in (3, 4, 7, 8):
        y, p1 = 1 - y, -p1
    distortion = (*lens.distortion[:2], p1, p2, *lens.distortion[4:])[: len(lens.distortion)]
    return Intrinsics(*focals, x, y, distortion)


def read_depth(path: Path, scale: float | None) -> np.ndarray:
    """[H, W] float32 metres. Without a `scale`, its values tell metres from millimetres."""
    if path.suffix.lower() == ".npy":
        try:
            values = np.squeeze(np.load(path, mmap_mode="r")).astype(np.float32)
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"cannot read {path} ({error}); save the depth as an array") from error
    else:
        picture = ImageOps.exif_transpose(opened_picture(path))
        values = np.asarray(picture, np.float32) if is_deep(picture) else np.zeros(0)
    if values.ndim != 2 or not values.size:
        raise InputError(
            f"{path} is not a depth image, which is one channel of 16 bits or of floats; "
            "give the camera's own, not a picture of it"
        )
    known = values[(values > 0) & np.isfinite(values)]
    usual = float(np.median(known)) if known.size else 1.0
    if scale is None and _METRES_BELOW <= usual <= _MILLIMETRES_ABOVE:
        raise InputError(
            f"{path} has depths near {usual:.0f}, in no clear unit; give --depth-scale"
        )
    return values * np.float32(scale or (1 if usual < _METRES_BELOW else 0.001))


def read_video(path: Path, fps: float) -> Iterator[tuple[float, Image.Image]]:
    """Seconds and upright frames, at most `fps` a second."""
    from imageio_ffmpeg import read_frames

    logging.getLogger("imageio_ffmpeg").setLevel(logging.ERROR)  # it warns of upright phone videos
    try:
        source = partial(
            read_frames, str(path.absolute()), input_params=["-protocol_whitelist", "file"]
        )
        with closing(source()) as probe:
            fps = min(fps, next(probe)["fps"] or fps)
        frames = source(output_params=["-vf", f"fps={fps}:round=up"])  # by the frames' own times
        size = next(frames)["size"]
        for index, content in enumerate(frames):
            yield index / fps, Image.frombytes("RGB", size, content)
    except (OSError, RuntimeError) as error:
        raise InputError(f"{path} is cut short or not a video; copy it again") from error


def opened_picture(path: Path) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise ValueError(f"it has over {MAX_PIXELS:,} pixels")
            picture.load()
            return picture
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read the picture {path} ({error}); check the file") from error
