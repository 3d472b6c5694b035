"""Telling a user's maps, floor-plan images, meshes and recorded pedestrians apart."""

from pathlib import Path

from passerby.core.errors import InputError
from passerby.core.grid import OccupancyGrid
from passerby.core.progress import console
from passerby.core.robot import Robot
from passerby.core.settings import SceneOptions
from passerby.formats import pedestrians, ros_map, yaml_file
from passerby.formats.traffic import traffic_files
from passerby.scenes.imported.floor_map import plan_from_map
from passerby.scenes.imported.recording import plan_from_pedestrians
from passerby.scenes.plan import Plan

MESH_SUFFIXES = (".glb", ".gltf", ".obj", ".ply")


def find_file(path: Path) -> Path:
    """The scene file that `path` is, or the only map or mesh in the folder that it is."""
    if path.is_dir():
        suffixes = (*yaml_file.SUFFIXES, *MESH_SUFFIXES)
        found = sorted(file for file in path.iterdir() if file.suffix.lower() in suffixes)
        if not found and traffic_files(path):
            raise InputError(
                f"{path} holds traffic logs; give it to expert, coast or another driver"
            )
        if len(found) != 1:
            raise InputError(f"{path} holds {len(found)} YAML or mesh files; name the scene's own")
        path = found[0]
    known = (*yaml_file.SUFFIXES, *MESH_SUFFIXES, *ros_map.IMAGE_SUFFIXES, *pedestrians.SUFFIXES)
    if path.suffix.lower() not in known or not path.is_file():
        raise InputError(
            f"{path} is not a ROS map's YAML file, a floor-plan image, a mesh "
            f"({', '.join(MESH_SUFFIXES)}) or recorded pedestrians "
            f"({', '.join(pedestrians.SUFFIXES)}); convert it to one of those"
        )
    return path


def is_mesh(path: Path) -> bool:
    return path.suffix.lower() in MESH_SUFFIXES


def is_recording(path: Path) -> bool:
    return path.suffix.lower() in pedestrians.SUFFIXES


def is_ros_map(path: Path) -> bool:
    return path.suffix.lower() in yaml_file.SUFFIXES


def read_grid(path: Path, options: SceneOptions) -> OccupancyGrid:
    if is_ros_map(path):
        return ros_map.read_map(path)
    if options.scale is None:
        raise InputError(
            f"{path} is an image, which does not say how large it is; add --scale with its metres "
            "per pixel, or give the ROS map's YAML file that names it"
        )
    return ros_map.read_plan_image(path, options.scale)


def require_use(options: SceneOptions, files: list[Path]) -> None:
    """Refuse an option that none of the scene's files would heed."""
    if options.up is not None and not any(map(is_mesh, files)):
        raise InputError("--up is only for meshes; leave it out")
    if options.scale is not None and all(map(is_ros_map, files)):
        raise InputError(
            "--scale is only for meshes, images and recorded pedestrians; leave it out"
        )
    if options.fps is not None and not any(map(is_recording, files)):
        raise InputError("--fps is only for recorded pedestrians; leave it out")


def plan_from_file(path: Path, robot: Robot, options: SceneOptions) -> Plan:
    if is_recording(path):
        people = pedestrians.read_pedestrians(path, options.fps, options.scale)
        return plan_from_pedestrians(path.name, people)
    if not is_mesh(path):
        return plan_from_map(path.name, read_grid(path, options), robot.radius)
    from passerby.scenes.imported.scan import (  # slow to import
        dimensions,
        plan_from_scan,
        read_scan,
    )

    scan = read_scan(path, options)
    for note in (f"read as {dimensions(scan.size)}, with {scan.up} up", *scan.mesh.notes):
        console.print(f"{path}: {note}")
    return plan_from_scan(scan, robot)
