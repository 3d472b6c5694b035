"""Making ROS messages of nested dicts, in which what is left out is zero."""

import math
from typing import Any

import numpy as np

from passerby.core.grid import OccupancyGrid
from passerby.core.pose import Pose

Fields = dict[str, Any]


def build(types: Any, kind: str, values: Fields) -> Any:
    """`types` is a typestore of rosbags. Names are in lower case, as in ROS 2."""
    fields = {}
    for name, (node, details) in types.fielddefs[kind][1]:
        value = values.get(name.lower())
        if node.name == "NAME":
            fields[name] = build(types, details, value or {})
        elif node.name == "BASE":
            fields[name] = value if value is not None else "" if details[0] == "string" else 0
        elif details[0][0].name == "NAME":
            fields[name] = [build(types, details[0][1], each) for each in value or ()]
        else:
            fields[name] = np.zeros(details[1], details[0][1][0]) if value is None else value
    return types.types[kind](**fields)


def time_of(seconds: float) -> Fields:
    return dict(zip(("sec", "nanosec"), divmod(round(seconds * 1e9), 10**9), strict=True))


def header(seconds: float, frame: str) -> Fields:
    return {"stamp": time_of(seconds), "frame_id": frame}


def point(position: complex, z: float = 0.0) -> Fields:
    return {"x": position.real, "y": position.imag, "z": z}


def turned(yaw: float) -> Fields:
    return {"z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}


def pose(own: Pose) -> Fields:
    return {"position": point(own.position), "orientation": turned(own.yaw)}


def twist(velocity: Any) -> Fields:
    forward, sideways, turn = map(float, velocity)
    return {"linear": {"x": forward, "y": sideways}, "angular": {"z": turn}}


def transform(seconds: float, parent: str, child: str, own: Pose, z: float = 0.0) -> Fields:
    motion = {"translation": point(own.position, z), "rotation": turned(own.yaw)}
    return {"header": header(seconds, parent), "child_frame_id": child, "transform": motion}


def occupancy(grid: OccupancyGrid) -> Fields:
    height, width = grid.cells.shape
    info = {"resolution": grid.resolution, "width": width, "height": height}
    cells = np.array([0, 100, -1], np.int8)[grid.cells].ravel()  # FREE, OCCUPIED, UNKNOWN
    return {"header": header(0, "map"), "info": info | {"origin": pose(grid.frame)}, "data": cells}
