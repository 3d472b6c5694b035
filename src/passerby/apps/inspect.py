"""Saying what passerby reads in a user's file or folder."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from passerby.apps.policies import find_run
from passerby.core.errors import InputError
from passerby.core.files import replacing, require_new_file
from passerby.core.grid import FREE, OCCUPIED, UNKNOWN, OccupancyGrid
from passerby.core.plane import to_xy
from passerby.core.robot import Robot
from passerby.core.settings import SceneOptions
from passerby.formats.bag import is_bag, open_bag
from passerby.formats.pedestrians import read_pedestrians
from passerby.formats.robot_file import find_robot, is_robot_file, read_robot
from passerby.formats.traffic import read_traffic, traffic_files
from passerby.formats.traffic_log import TrafficLog, User
from passerby.robot.policy_file import PolicyFile, is_policy_file
from passerby.scenes.assemble import assemble
from passerby.scenes.ground import CELL
from passerby.scenes.imported.files import (
    find_file,
    is_mesh,
    is_recording,
    is_ros_map,
    read_grid,
    require_use,
)
from passerby.scenes.imported.floor_map import plan_from_map
from passerby.scenes.plan import Plan
from passerby.store.episodes import MANIFEST, EpisodeStore
from passerby.store.run import PRETRAINED, Run
from passerby.studies import road_view
from passerby.tasks.traffic import usable_egos

Facts = dict[str, Any]

_BRISK = 1.9  # m/s


def inspect(path: Path, preview: Path | None, robot: str | None, options: SceneOptions) -> Facts:
    if str(path).startswith(PRETRAINED):
        return _inspect_pretrained(find_run(path))
    if not path.exists():
        raise InputError(f"{path} does not exist; check the path")
    if Run(path).config.exists():
        raise InputError(f"{path} is a run; open its report.html, or give it to `passerby eval`")
    if path.suffix.lower() == ".npz":
        raise InputError(
            f"{path} may hold episodes; `passerby import` reads it, and says what it has"
        )
    if is_policy_file(path) and preview is None:
        file = PolicyFile(path)
        inputs = {name: list(blank.shape) for name, blank in file.blanks.items()}
        return {"kind": "policy", **asdict(file.card), "inputs": inputs}
    is_known = (path / MANIFEST).exists() or is_bag(path) or is_policy_file(path)
    if not is_known and _is_traffic(path):
        return _inspect_traffic(path, preview)
    if not (is_known or is_robot_file(path)):
        return _inspect_scene(find_file(path), preview, find_robot(robot or Plan.robot), options)
    if preview is not None:
        raise InputError(f"--preview is for scenes, and {path} is none; leave it out")
    if is_bag(path):
        with open_bag(path) as bag:
            counts = {name: topic.messages for name, topic in bag.topics.items()}
            types = {name: topic.kind for name, topic in bag.topics.items()}
            return {"kind": "bag", "duration": bag.duration, "topics": counts, "types": types}
    if path.is_file():
        return {"kind": "robot"} | asdict(read_robot(path))
    store = EpisodeStore(path)
    sizes = {"episodes": len(store), "steps": int(store.lengths.sum())}
    return {"kind": "episodes", **sizes, "fields": store.fields, "source": store.source}


def _is_traffic(path: Path) -> bool:
    """A folder that also holds a map or a mesh is that."""
    others = [file for file in path.glob("*") if is_mesh(file) or is_ros_map(file)]
    return bool(traffic_files(path)) and not others


def _inspect_traffic(path: Path, preview: Path | None) -> Facts:
    require_new_file("--preview", preview, (".png",))
    if not path.is_dir():
        log = read_traffic(path)
        if preview is not None:
            with replacing(preview) as partial:
                Image.fromarray(road_view.preview(log)).save(partial, "png")
        return {"kind": "traffic", "steps": len(log.poses)} | _traffic_counts(log)
    if preview is not None:
        raise InputError(f"--preview is for one scene, and {path} is a folder; name a file")
    totals, steps, unreadable = Counter[str](), 0, []
    for file in (files := traffic_files(path)):
        try:
            totals.update(_traffic_counts(log := read_traffic(file)))
            steps = max(steps, len(log.poses))
        except InputError as error:
            unreadable.append(str(error))
    if len(unreadable) == len(files):
        raise InputError(f"{path} has no readable scene. The first: {unreadable[0]}")
    scenes = len(files) - len(unreadable)
    return {"kind": "traffic", "scenes": scenes, "steps": steps, **totals, "unreadable": unreadable}


def _traffic_counts(log: TrafficLog) -> dict[str, int]:
    users = {f"{kind.name.lower()}s": int((log.users["kind"] == kind).sum()) for kind in User}
    return users | {"lights": log.lights.shape[1], "egos": len(usable_egos(log))}


def _inspect_scene(path: Path, preview: Path | None, robot: Robot, options: SceneOptions) -> Facts:
    options.check()
    require_use(options, [path])
    require_new_file("--preview", preview, (".png",))
    if is_recording(path):
        return _inspect_pedestrians(path, preview, options)
    facts, grid, plan = (_read_mesh if is_mesh(path) else _read_map)(path, robot, options)
    scene = assemble(plan.name, [[plan]], robot, options.realism)
    if preview is not None:
        from passerby.studies.map_preview import write_preview  # matplotlib is slow to import

        write_preview(preview, grid, scene)
    area = round(len(scene.ground().spots) * CELL**2, 2)
    return facts | {"walkable_area": area, "max_people": scene.max_people}


def _inspect_pedestrians(path: Path, preview: Path | None, options: SceneOptions) -> Facts:
    people = read_pedestrians(path, options.fps, options.scale)
    if preview is not None:
        from passerby.studies.map_preview import write_walks  # matplotlib is slow to import

        write_walks(preview, people)
    speed = float(people.speeds().mean())
    return {
        "kind": "pedestrians",
        "people": int(people.person.max()) + 1,
        "duration": round(float(people.time.max()), 6),
        "mean_speed": round(speed, 6),
        "fps": people.fps,
        "notes": ["that is faster than people walk; check --fps"] * bool(speed > _BRISK),
        "size": np.ptp(to_xy(people.position), axis=0).round(3).tolist(),
    }


def _read_map(path: Path, robot: Robot, options: SceneOptions) -> tuple[Facts, OccupancyGrid, Plan]:
    grid = read_grid(path, options)
    states = {"occupied": OCCUPIED, "free": FREE, "unknown": UNKNOWN}
    counts = {name: grid.count(state) for name, state in states.items()}
    try:
        plan = plan_from_map(str(path), grid, robot.radius)
    except InputError as error:
        read = ", ".join(f"{count:,} {name}" for name, count in counts.items())
        raise InputError(f"{error} (cells: {read})") from error
    size = [round(cells * grid.resolution, 3) for cells in grid.cells.shape[::-1]]
    frame = {"resolution": grid.resolution, "size": size, "origin": list(grid.origin)}
    return {"kind": "map"} | counts | frame, grid, plan


def _read_mesh(
    path: Path, robot: Robot, options: SceneOptions
) -> tuple[Facts, OccupancyGrid, Plan]:
    from passerby.scenes.imported.scan import plan_from_scan, read_scan  # trimesh is slow to import

    scan = read_scan(path, options)
    facts = {
        "kind": "mesh",
        "triangles": len(scan.mesh.corners),
        "textures": len(scan.mesh.textures),
        "size": scan.size.round(3).tolist(),
        "up": scan.up,
        "notes": scan.mesh.notes,
    }
    return facts, scan.headroom.for_height(robot.height), plan_from_scan(scan, robot)


def _inspect_pretrained(run: Run) -> Facts:
    config = run.read_config()
    facts = {"kind": "pretrained", "method": config["method"], "task": config["task"]}
    return facts | {"bytes": run.checkpoint.stat().st_size} | run.read_results()
