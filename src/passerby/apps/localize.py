"""Finding a recording's way on a map, and making a map of one whose way is known."""

import math
import time
from pathlib import Path
from typing import Any

import numpy as np

from passerby.core.errors import InputError, require_between
from passerby.core.files import write_text
from passerby.core.grid import FREE, OCCUPIED, UNKNOWN, OccupancyGrid
from passerby.core.pose import Pose
from passerby.core.progress import progress_bar
from passerby.estimation.amcl import Amcl
from passerby.estimation.field import Field
from passerby.estimation.mapping import map_of
from passerby.estimation.scan_matching import LaserOdometry
from passerby.formats.bag import is_bag, open_bag
from passerby.formats.bag_scans import read_scans
from passerby.formats.carmen import read_carmen
from passerby.formats.ros_map import read_navigable_map, write_map
from passerby.formats.scan_log import ScanLog

Numbers = tuple[float, float, float]


def read_log(path: Path, scan_topic: str | None, odometry_topic: str | None) -> ScanLog:
    if not path.exists():
        raise InputError(f"{path} does not exist; check the path")
    if path.name == "metadata.yaml":
        path = path.parent
    if is_bag(path):
        with open_bag(path) as bag:
            return read_scans(bag, scan_topic, odometry_topic)
    if path.is_dir():
        raise InputError(f"{path} is a folder but no ROS 2 bag; name a bag or a CARMEN log")
    if scan_topic or odometry_topic:
        raise InputError(f"{path} is no bag, and has no topics; leave out the options for them")
    return read_carmen(path)


def start_on(grid: OccupancyGrid, start: Numbers | None) -> Pose | None:
    if start is None:
        return None
    require_between("the yaw of --start, in radians,", start[2], -math.tau, math.tau)
    cell = grid.frame.inward(complex(*start[:2])) / grid.resolution
    if not (0 <= cell.imag < grid.cells.shape[0] and 0 <= cell.real < grid.cells.shape[1]):
        raise InputError(
            f"--start {start[0]:g} {start[1]:g} is not on the map; give metres in the map's frame"
        )
    return Pose.of(*start)


def localize(
    log: ScanLog,
    map_path: Path,
    start: Numbers | None,
    wheels: bool,
    seed: int,
    out: Path | None,
    plot: Path | None,
) -> dict[str, Any]:
    began, grid = time.perf_counter(), read_navigable_map(map_path)
    amcl = Amcl(Field(grid), start_on(grid, start), seed=seed)
    notes, odometry = list(log.notes), log.odometry if wheels else None
    if wheels and odometry is None:
        notes.append("there is no odometry, so it came from matching the scans")
    odometry = odometry or list(map(LaserOdometry(Pose()).update, log.scans))
    rows, lost = [], []
    with progress_bar("localize") as show:
        for when, scan, reckoned in zip(log.times, log.scans, odometry, strict=True):
            pose = amcl.update(scan, reckoned)
            rows.append([when, *pose.numbers(), *np.sqrt(amcl.covariance.diagonal()), amcl.fit])
            lost.append(amcl.is_lost)
            show(len(rows) / len(log.scans), "")
    table, seconds = np.array(rows), time.perf_counter() - began
    if np.mean(lost) > 0.5:
        notes.append("it was lost for most scans; check the map and --start")
    if out is not None:
        lines = (",".join(f"{value:.6f}" for value in row) for row in rows)
        write_text(out, "\n".join(["t,x,y,yaw,x_std,y_std,yaw_std,fit", *lines, ""]))
    if plot is not None:
        from passerby.studies.map_preview import write_path  # matplotlib is slow to import

        write_path(plot, grid, [Pose.of(*row[1:4]) for row in rows], odometry, np.array(lost))
    return {
        "scans": len(rows),
        "duration": float(np.ptp(table[:, 0])),
        "seconds": seconds,
        "last": table[-1, 1:4].tolist(),
        "fit": float(table[:, -1].mean()),
        "lost": float(np.mean(lost)),
        "notes": notes,
        "covariance": amcl.covariance.tolist(),
        "poses": table[:, :4].tolist(),
    }


def make_map(log: ScanLog, resolution: float, out: Path) -> dict[str, Any]:
    require_between("--resolution", resolution, 0.005, 1)
    if log.mapped is None:
        raise InputError(
            "the recording has no poses on a map (a transform from `map` to its odometry's frame), "
            "and passerby does no SLAM; record it while SLAM runs, or use that program's own map"
        )
    write_map(grid := map_of(log.scans, log.mapped, resolution), out)
    states = {"occupied": OCCUPIED, "free": FREE, "unknown": UNKNOWN}
    counts = {name: grid.count(state) for name, state in states.items()}
    return {"out": str(out), "scans": len(log.scans), **counts, "notes": log.notes}
