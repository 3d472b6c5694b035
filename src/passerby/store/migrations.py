"""Bringing the JSON documents of earlier format versions up to date."""

from typing import Any

Document = dict[str, Any]


def migrated(kind: str, version: int, document: Document) -> Document:
    if version == 1 and kind == "run":
        source = "simple" if document["scene"] == "simple" else "map.yaml"
        robot = _robot_from_version_1(document["robot"])
        document = document | {"robot": robot, "sources": [source], "scene_options": {}}
    if version <= 2 and kind == "run":
        # The defaults of the settings that version 3 added are what these runs had.
        document = document | {"dreamer": {}}
    if version <= 3 and kind == "run":
        document = document | {"sarl": {}}
    if version <= 4 and kind == "run":
        document = document | {"off_policy": {}}
    if version <= 5 and kind == "run":
        document = document | {"imitation": {}, "cone": {}, "perception": {}, "rddrl": {}}
    if version == 1 and kind == "episodes" and "robot" in document["source"]:
        robot = _robot_from_version_1(document["source"]["robot"])
        document = document | {"source": document["source"] | {"robot": robot}}
    return document


def _robot_from_version_1(robot: Document) -> Document:
    """Version 1 knew only `classic` and `pepper`, whose other figures are added here."""
    kept = ("name", "radius", "max_speed", "max_turn_rate", "inertia")
    camera = {"z": "camera_height", "field_of_view": "field_of_view", "shake": "camera_shake"}
    return {name: robot[name] for name in kept} | {
        "kinematics": "holonomic",
        "height": 1.21,
        "camera": {new: robot[old] for new, old in camera.items()},
        "laser": {"z": 0.2},
    }
