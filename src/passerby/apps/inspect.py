"""Saying what passerby reads in a user's file or folder."""

from pathlib import Path
from typing import Any

from passerby.core.errors import InputError
from passerby.core.files import require_new_file
from passerby.core.grid import FREE, OCCUPIED, UNKNOWN
from passerby.core.robot import find_robot
from passerby.formats.ros_map import read_map
from passerby.scenes.catalog import MAP_ROBOT, find_map, scene_from_map
from passerby.scenes.ground import CELL
from passerby.store.episodes import MANIFEST, EpisodeStore
from passerby.store.run import Run


def inspect(path: Path, preview: Path | None, robot: str | None) -> dict[str, Any]:
    if not path.exists():
        raise InputError(f"{path} does not exist; check the path")
    if Run(path).config.exists():
        raise InputError(f"{path} is a run; open its report.html, or give it to `passerby eval`")
    if not (path / MANIFEST).exists():
        return _inspect_map(find_map(path), preview, robot)
    if preview is not None:
        raise InputError(f"--preview is for maps, and {path} holds episodes; leave it out")
    store = EpisodeStore(path)
    sizes = {"episodes": len(store), "steps": int(store.lengths.sum())}
    return {"kind": "episodes", **sizes, "fields": store.fields, "source": store.source}


def _inspect_map(path: Path, preview: Path | None, robot: str | None) -> dict[str, Any]:
    if preview is not None:
        require_new_file("--preview", preview, (".png",))
    body, grid = find_robot(robot or MAP_ROBOT), read_map(path)
    counts = {
        "occupied": grid.count(OCCUPIED),
        "free": grid.count(FREE),
        "unknown": grid.count(UNKNOWN),
    }
    try:
        scene = scene_from_map(str(path), grid, body)
    except InputError as error:
        read = ", ".join(f"{count:,} {name}" for name, count in counts.items())
        raise InputError(f"{error} (cells: {read})") from error
    if preview is not None:
        from passerby.studies.map_preview import write_preview  # matplotlib is slow to import

        write_preview(preview, grid, scene)
    return {
        "kind": "map",
        **counts,
        "resolution": grid.resolution,
        "size": [round(cells * grid.resolution, 3) for cells in grid.cells.shape[::-1]],
        "origin": list(grid.origin),
        "walkable_area": round(len(scene.ground.spots) * CELL**2, 2),
        "max_people": scene.max_people,
    }
