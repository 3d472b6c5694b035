"""Finding a scene by a built-in name or a path."""

from dataclasses import replace
from pathlib import Path

from passerby.core.errors import InputError
from passerby.core.grid import OccupancyGrid
from passerby.core.robot import Robot, find_robot
from passerby.formats import ros_map
from passerby.scenes.building import build_building
from passerby.scenes.floor_plan import clean_floor
from passerby.scenes.scene import Scene
from passerby.scenes.simple import build_simple

BUILT_IN = {"simple": (build_simple, "classic")}
"""Each scene's builder and default robot."""
MAP_ROBOT = "pepper"


def load_scene(scene: str | Path, robot: str | Robot | None = None) -> Scene:
    """Build a scene for `robot`, or for the scene's default robot."""
    if isinstance(scene, str) and scene in BUILT_IN:
        build, default_robot = BUILT_IN[scene]
        return build(find_robot(robot or default_robot))
    path = find_map(Path(scene))
    return scene_from_map(path.name, ros_map.read_map(path), robot)


def scene_from_map(name: str, grid: OccupancyGrid, robot: str | Robot | None = None) -> Scene:
    robot = find_robot(robot or MAP_ROBOT)
    floor, origin = clean_floor(name, grid, robot.radius)
    return replace(build_building(name, floor, robot), origin=origin)


def find_map(path: Path) -> Path:
    """The YAML file that `path` is, or the only one in the folder that it is."""
    if path.is_dir():
        maps = sorted(file for file in path.iterdir() if file.suffix.lower() in ros_map.SUFFIXES)
        if len(maps) != 1:
            raise InputError(f"{path} holds {len(maps)} YAML files; name the map's own")
        return maps[0]
    if not path.exists():
        raise InputError(
            f"{path} is neither a file nor a built-in scene ({', '.join(BUILT_IN)}); check the path"
        )
    if path.suffix.lower() not in ros_map.SUFFIXES:
        raise InputError(
            f"{path} is not a ROS map's YAML file; give the .yaml that names the image"
        )
    return path
