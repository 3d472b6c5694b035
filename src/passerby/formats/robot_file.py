"""A user's robot, described in a YAML file."""

import difflib
import math
import re
from dataclasses import MISSING, asdict, fields
from pathlib import Path
from typing import Any

from passerby.core.errors import InputError, require_choice
from passerby.core.presets import PRESETS
from passerby.core.robot import CameraSpec, LaserSpec, Robot
from passerby.formats.yaml_file import SUFFIXES, read_yaml, to_number

_SENSORS = {"camera": CameraSpec, "laser": LaserSpec}
_ANGLES = ("field_of_view", "pitch", "yaw", "ray_span", "max_turn_rate", "max_turn_acceleration")
_REMOVABLE = ("laser", "max_acceleration", "max_turn_acceleration")
_DEGREES = re.compile(r"(.+?)\s*(?:deg|degrees|°)(?:/s(?:\^?2)?)?", re.IGNORECASE)


def find_robot(robot: str | Path | Robot) -> Robot:
    """A preset by name, or the robot in a file."""
    if isinstance(robot, Robot):
        return robot
    if isinstance(robot, str) and robot.lower() in PRESETS:
        return PRESETS[robot.lower()]
    if not Path(robot).is_file():
        raise InputError(
            f"robot {robot} is neither a file nor a preset ({', '.join(PRESETS)}); check the path"
        )
    return read_robot(Path(robot))


def is_robot_file(path: Path) -> bool:
    """Whether it is YAML that describes a robot rather than a map."""
    given = read_yaml(path) if path.suffix.lower() in SUFFIXES and path.is_file() else None
    return isinstance(given, dict) and not given.keys().isdisjoint({"base", "radius", "camera"})


def read_robot(path: Path) -> Robot:
    given = read_yaml(path)
    try:
        if not isinstance(given, dict):
            raise InputError("it is not a robot file, which has lines such as `radius: 0.3`")
        base: dict[str, Any] = {}
        if "base" in given:
            require_choice("base", preset := str(given.pop("base")).lower(), PRESETS)
            base = asdict(PRESETS[preset])
        return Robot.from_dict(_section(Robot, given, base | {"name": path.stem}))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _section(kind: type, given: object, base: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """`base` with the keys of one part of the file written over it."""
    known = {each.name: each for each in fields(kind)}
    if not isinstance(given, dict):
        raise InputError(f"`{prefix[:-1]}` needs indented lines below it, such as `z: 0.3`")
    values = dict(base)
    for key, value in given.items():
        if key not in known:
            guesses = difflib.get_close_matches(key, known, n=1)
            mend = f"did you mean `{guesses[0]}`?" if guesses else f"use {', '.join(known)}"
            raise InputError(f"unknown key `{prefix}{key}`; {mend}")
        if key in _REMOVABLE and str(value).lower() in ("none", "false"):
            values[key] = None
        elif key in _SENSORS:
            values[key] = _section(_SENSORS[key], value, base.get(key) or {}, f"{key}.")
        elif known[key].type is not str:
            values[key] = _quantity(prefix + key, value, known[key])
        elif isinstance(value, str | int | float):
            values[key] = str(value) if key == "name" else str(value).lower()
        else:
            raise InputError(f"`{key}` must be a word")
    missing = [
        prefix + k for k, each in known.items() if each.default is MISSING and k not in values
    ]
    if missing:
        raise InputError(f"it lacks {', '.join(missing)}; add that, or a line like `base: pepper`")
    return values


def _quantity(name: str, value: object, field: Any) -> float:
    is_angle = field.name in _ANGLES
    degrees = _DEGREES.fullmatch(value) if is_angle and isinstance(value, str) else None
    number = math.radians(to_number(degrees[1])) if degrees else to_number(value)
    if not math.isfinite(number) or isinstance(value, bool):
        found = f", not {value!r}" if isinstance(value, str | float | bool) else ""
        raise InputError(f"{name} must be a plain number such as 0.3{found}")
    low, high = field.metadata["range"]
    if (
        is_angle
        and not degrees
        and not low <= number <= high
        and low <= math.radians(number) <= high
    ):
        raise InputError(f"{name} is in radians, and {value} is too many; write `{value} deg`")
    if field.type is int and not number.is_integer():
        mend = "; the camera's height above the floor is `z`" if field.name == "height" else ""
        raise InputError(f"{name} must be a whole number, not {value}{mend}")
    return int(number) if field.type is int else number
