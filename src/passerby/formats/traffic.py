"""Nocturne's and GPUDrive's scene files."""

import gzip
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from passerby.core.errors import InputError
from passerby.formats.traffic_log import (
    DARK,
    LIGHT,
    POSE,
    USER,
    Road,
    TrafficLog,
    User,
    segments_of,
)

MOST_BYTES = 50 * 10**6  # unpacked; Waymo's scenes have 1 to 5 MB
MOST_USERS, MOST_LIGHTS, MOST_STEPS, MOST_SEGMENTS = 2000, 1000, 1000, 100_000

_SUFFIXES = ".json", ".json.gz"
_INDEX = "valid_files.json"  # which Nocturne keeps among its scenes
_PER_STEP = "position", "heading", "velocity", "valid"
_OUTLINES = Road.CROSSWALK, Road.SPEED_BUMP, Road.DRIVEWAY
_COLOURS = {"stop": Road.RED, "caution": Road.YELLOW, "go": Road.GREEN}
_FARTHEST = 1e4  # metres from the scene's middle, where float32 still holds a millimetre


def is_traffic_file(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES) and not path.is_dir()


def traffic_files(path: Path) -> list[Path]:
    """The file that `path` is, or those in the folder that it is."""
    inside = sorted(path.iterdir()) if path.is_dir() else [path]
    listed = (file for file in inside if not file.name.startswith(".") and file.name != _INDEX)
    return [file for file in listed if is_traffic_file(file)]


def read_traffic(path: Path) -> TrafficLog:
    scene = _parsed(path)
    if not isinstance(scene, dict) or not {"objects", "roads"} <= scene.keys():
        raise InputError(f"{path} lacks objects or roads; give a Nocturne or GPUDrive scene")
    try:
        with np.errstate(all="ignore"):  # what is not finite is refused below
            return _log_of(path, scene)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = (
            f"a missing key, {error}" if isinstance(error, KeyError) else f"a bad value: {error}"
        )
        raise InputError(f"{path} has {cause}; convert the scene again") from error


def _parsed(path: Path) -> Any:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) <= MOST_BYTES:
            return json.loads(content)
    except gzip.BadGzipFile as error:
        raise InputError(
            f"{path} is damaged or not gzipped ({error}); copy it again, or drop the .gz"
        ) from error
    except (EOFError, zlib.error, ValueError, RecursionError) as error:
        raise InputError(f"{path} is cut short or not JSON ({error}); copy it again") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from error
    raise InputError(f"{path} unpacks to over {MOST_BYTES // 10**6} MB; give one scene per file")


def _log_of(path: Path, scene: dict[str, Any]) -> TrafficLog:
    objects, lights = scene["objects"], scene.get("tl_states") or {}
    steps = len(objects[0]["valid"]) if objects else 0
    _require_at_most(path, objects=(len(objects), MOST_USERS), steps=(steps, MOST_STEPS))
    _require_at_most(path, lights=(len(lights), MOST_LIGHTS))
    for number, each in enumerate(objects):
        if uneven := [name for name in _PER_STEP if len(each[name]) != steps]:
            raise InputError(
                f"{path}: object {number} has {len(each[uneven[0]])} steps of {uneven[0]}, and the "
                f"scene has {steps}; convert the scene again"
            )
    shape = len(objects), steps
    valid = np.array([each["valid"] for each in objects], bool).reshape(shape).T
    position, velocity = (
        _points([point for each in objects for point in each[name]]).reshape(shape).T[valid]
        for name in ("position", "velocity")
    )
    heading = np.array([each["heading"] for each in objects], float).reshape(shape).T[valid]
    middle = position.mean().round() if position.size else 0
    poses = np.zeros(valid.shape, POSE)
    poses["valid"], poses["position"][valid] = valid, position - middle
    poses["facing"][valid], poses["velocity"][valid] = _facing(heading, velocity), velocity

    kinds = (User.__members__.get(each["type"].strip().upper(), User.OTHER) for each in objects)
    users = np.array(
        [(each["length"], each["width"], kind) for each, kind in zip(objects, kinds, strict=True)],
        USER,
    )
    roads, lights = _roads(scene["roads"], middle), _lights(lights, steps, middle)
    numbers = [poses["position"], poses["facing"], poses["velocity"], lights["position"]]
    numbers += [users["length"], users["width"], *(line for _, line in roads)]
    if not all((abs(values) < _FARTHEST).all() for values in numbers):
        raise InputError(
            f"{path} has numbers that are not finite, or places over {_FARTHEST / 1000:.0f} km "
            "from its middle; mark such steps as not valid"
        )
    segments = segments_of(roads)
    _require_at_most(path, **{"pieces of road": (len(segments), MOST_SEGMENTS)})
    return TrafficLog(path.name, users, poses, segments, lights)


def _require_at_most(path: Path, **counts: tuple[int, int]) -> None:
    for name, (count, most) in counts.items():
        if count > most:
            raise InputError(f"{path} has {count:,} {name}, and the limit is {most:,}; split it")


def _points(points: list[dict[str, float]]) -> np.ndarray:
    x, y = (np.array([point[axis] for point in points], float) for axis in "xy")
    return x + 1j * y


def _facing(heading: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """No key says whether headings are in radians or degrees, but things move as they face."""
    radians, degrees, moves = np.exp(1j * heading), np.exp(1j * np.radians(heading)), velocity != 0
    if not moves.any():
        return degrees if (abs(heading) > 2 * np.pi + 1e-3).any() else radians
    return max(radians, degrees, key=lambda facing: (velocity * facing.conj()).real.sum())


def _roads(roads: list[dict[str, Any]], middle: complex) -> list[tuple[Road, np.ndarray]]:
    known = []
    for road in roads:
        kind = Road.__members__.get(road["type"].strip().upper())
        if kind is not None and kind <= Road.STOP_SIGN:
            line = _points(road["geometry"]) - middle
            known.append((kind, np.append(line, line[:1]) if kind in _OUTLINES else line))
    return known


def _lights(lanes: dict[str, Any], steps: int, middle: complex) -> np.ndarray:
    lights = np.zeros((steps, len(lanes)), LIGHT)
    lights["colour"] = DARK
    for column, lane in enumerate(lanes.values()):
        rows = (lane[name] for name in ("time_index", "state", "x", "y"))
        for step, state, x, y in zip(*rows, strict=False):
            if 0 <= step < steps and (colour := _COLOURS.get(state.lower().rpartition("_")[2])):
                lights[int(step), column] = complex(x, y) - middle, colour
    return lights
