"""Floor plans: a ROS map's YAML file with the grey image that it names, or an image alone."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from PIL import Image, ImageOps
from scipy import ndimage

from passerby.core.errors import InputError, require_between
from passerby.core.files import replacing, require_new_file, write_text
from passerby.core.grid import FREE, OCCUPIED, UNKNOWN, OccupancyGrid
from passerby.formats.yaml_file import SUFFIXES, read_yaml, to_number

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".pgm", ".bmp", ".gif", ".tif", ".tiff", ".webp")
MAX_CELLS = 100_000_000

_PAPER = 210  # the darkest grey that is floor in a drawing; ROS's unknown, 205, is not
_SMALLEST_ROOM = 4.0  # square metres
_SAVER_GREYS = {OCCUPIED: 0, UNKNOWN: 205, FREE: 254}
_DEFAULTS = {
    "origin": [0, 0, 0],
    "negate": 0,
    "occupied_thresh": 0.65,
    "free_thresh": 0.196,
    "mode": "trinary",
}


def read_map(path: Path) -> OccupancyGrid:
    fields = _read_fields(path)
    resolution = _number(path, "resolution", fields["resolution"], 0.001, 1.0)
    occupied = _number(path, "occupied_thresh", fields["occupied_thresh"], 0, 1)
    free = _number(path, "free_thresh", fields["free_thresh"], 0, occupied)
    negate = _number(path, "negate", fields["negate"], 0, 1) > 0
    if not isinstance(fields["origin"], list) or len(fields["origin"]) != 3:
        raise InputError(f"{path}: origin must be [x, y, yaw]")
    x, y, yaw = (_number(path, "origin", value, -1e8, 1e8) for value in fields["origin"])
    mode = fields["mode"]
    if not isinstance(mode, str) or (mode := mode.lower()) not in ("trinary", "scale", "raw"):
        raise InputError(f"{path}: mode must be trinary, scale or raw")

    grey, opaque = _read_image(_named_image(path, fields["image"]))
    shades = np.arange(256)
    occupancy = shades / 100 if mode == "raw" else (shades if negate else 255 - shades) / 255
    state = np.full(256, UNKNOWN, np.uint8)
    state[occupancy < free] = FREE
    state[(occupancy > occupied) & (occupancy <= 1)] = OCCUPIED
    if mode == "trinary" and not negate and _has_only_saver_greys(grey):
        # ROS 2's saver writes unknown as 205 beside a threshold that would read it as free.
        state[_SAVER_GREYS[UNKNOWN]] = UNKNOWN
    cells = np.where(opaque, state[grey], np.uint8(UNKNOWN))
    return OccupancyGrid(np.ascontiguousarray(cells[::-1]), resolution, (x, y, yaw))


def read_navigable_map(path: Path) -> OccupancyGrid:
    """A map to localise on: its YAML file, or a folder with just one."""
    found = [each for each in path.glob("*") if each.suffix.lower() in SUFFIXES]
    if (file := found[0] if len(found) == 1 else path).suffix.lower() not in SUFFIXES:
        raise InputError(f"--map {path} is not a ROS map's YAML file; name that")
    if not (grid := read_map(file)).count(FREE):
        raise InputError(f"{file} has no free cell; check its `negate` and `free_thresh`")
    return grid


def read_plan_image(path: Path, scale: float) -> OccupancyGrid:
    """A drawing of `scale` metres per pixel: what is dark is wall, and the rest is floor.

    White paper round a closed building is not floor. Without such a building inside, it is.
    """
    require_between("--scale, the metres per pixel,", scale, 0.001, 1.0)
    grey, opaque = _read_image(path)
    cells = np.where(opaque & (grey < _PAPER), np.uint8(OCCUPIED), np.uint8(FREE))
    regions, _ = ndimage.label(np.pad(cells == FREE, 1, constant_values=True))
    outside = regions[1:-1, 1:-1] == regions[0, 0]
    rooms = np.bincount(regions.ravel())[2:]
    if rooms.max(initial=0) * scale**2 > _SMALLEST_ROOM and rooms.sum() > outside.sum() / 20:
        cells[outside] = UNKNOWN
    return OccupancyGrid(np.ascontiguousarray(cells[::-1]), scale, (0.0, 0.0, 0.0))


def require_new_map(option: str, path: Path) -> None:
    require_new_file(option, path, SUFFIXES)
    require_new_file(f"the image of {option},", path.with_suffix(".png"), (".png",))


def write_map(grid: OccupancyGrid, path: Path) -> None:
    """Write `path` and a PNG of the same name beside it."""
    image = path.with_suffix(".png")
    with replacing(image) as partial:
        Image.fromarray(map_greys(grid)[::-1]).save(partial)
    resolution, *origin = map(float, (grid.resolution, *grid.origin))
    fields = {"image": image.name, "resolution": resolution, "origin": origin}
    write_text(path, yaml.safe_dump(_DEFAULTS | fields))


def map_greys(grid: OccupancyGrid) -> np.ndarray:
    """The grid's cells in the greys of ROS's map saver."""
    return np.array([_SAVER_GREYS[state] for state in range(3)], np.uint8)[grid.cells]


def _has_only_saver_greys(grey: np.ndarray) -> bool:
    # Pure white too: it is what people paint with when they tidy a saved map.
    present = np.flatnonzero(Image.fromarray(grey).histogram())
    return set(present) <= {*_SAVER_GREYS.values(), 255}


def _read_fields(path: Path) -> dict[str, Any]:
    fields = read_yaml(path)
    if not isinstance(fields, dict):
        raise InputError(f"{path} is not a ROS map: it needs `image: ...` and `resolution: ...`")
    for key in ("image", "resolution"):
        if fields.get(key) is None:
            raise InputError(f"{path} has no `{key}`; add the line `{key}: ...`")
    return _DEFAULTS | fields


def _number(path: Path, key: str, value: object, low: float, high: float) -> float:
    number = to_number(value)
    if not low <= number <= high:
        found = f", not {value!r}" if isinstance(value, int | float | str) else ""
        raise InputError(f"{path}: {key} must be a number from {low:g} to {high:g}{found}")
    return number


def _named_image(yaml_path: Path, name: object) -> Path:
    if not isinstance(name, str | int | float):
        raise InputError(f"{yaml_path}: image must be a file name")
    path = yaml_path.parent / str(name)
    if not path.is_file():
        raise InputError(
            f"{yaml_path} names the image {path}, which does not exist; "
            "put it there or correct the `image:` line"
        )
    return path


def _read_image(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's grey (the mean of its colours, as in ROS) and whether it is opaque."""
    too_large = InputError(f"{path} has over {MAX_CELLS:,} cells; crop it or lower its resolution")
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(path)
        with image:
            if image.width * image.height > MAX_CELLS:
                raise too_large
            if image.mode.startswith("I"):
                return (np.asarray(image) >> 8).astype(np.uint8), np.array(True)
            rgba = np.asarray(ImageOps.exif_transpose(image).convert("RGBA"))
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise too_large from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(
            f"{path} is truncated or not an image ({error}); copy or save the map again"
        ) from error
    grey = rgba[..., :3].sum(axis=-1, dtype=np.uint16) // 3
    return grey.astype(np.uint8), rgba[..., 3] == 255
