"""CARMEN's text logs: their FLASER lines, or else their ROBOTLASER1 lines."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from passerby.core.errors import InputError
from passerby.core.pose import Pose
from passerby.core.scans import Beams, Scan
from passerby.formats.scan_log import ScanLog
from passerby.formats.table import read_lines

_NO_RETURN = 80.0  # metres


class _Row(NamedTuple):
    time: float
    scan: Scan
    odometry: Pose
    mapped: Pose


def read_carmen(path: Path) -> ScanLog:
    """Scans keep the file's order, whatever their times."""
    found: dict[str, list[_Row]] = {"FLASER": [], "ROBOTLASER1": []}
    lines, offset, notes = read_lines(path), 0.0, []
    for number, line in lines:
        kind, *words = line.split() or [""]
        try:
            if kind.upper() == "PARAM" and words[:1] == ["robot_frontlaser_offset"]:
                offset = float(words[1])
            elif kind.upper() in found:
                row = _front(words, offset) if kind.upper() == "FLASER" else _robot(words)
                if not np.isfinite([row.time, *row.odometry, *row.mapped, *row.scan.beams]).all():
                    raise ValueError("a pose, an angle or the time is not finite")
                found[kind.upper()].append(row)
        except (ValueError, IndexError) as error:
            if number != lines[-1][0] or not any(found.values()):
                raise InputError(
                    f"{path}, line {number}: not a whole {kind} line ({error}); mend or delete it"
                ) from error
            notes.append("the last line is cut short, and was left out")
    if not (rows := found["FLASER"] or found["ROBOTLASER1"]):
        raise InputError(
            f"{path} is neither a ROS bag nor a CARMEN log, which has lines that start with FLASER "
            "or ROBOTLASER1 and have spaces between their numbers; check the file"
        )
    times, scans, odometry, mapped = map(list, zip(*rows, strict=True))
    scans = _with_own_range(scans)
    is_corrected = any(row.odometry.motion_to(row.mapped).exceeds(0.5, 0.1) for row in rows)
    is_blank = not any(pose != Pose() for pose in odometry)
    if not is_corrected:
        notes.append("its two poses agree: both are raw odometry, or both are corrected")
    return ScanLog(times, scans, None if is_blank else odometry, mapped, notes)


def _with_own_range(scans: list[Scan]) -> list[Scan]:
    """A laser of shorter range reports one greatest value wherever it meets nothing."""
    ranges = np.concatenate([scan.ranges for scan in scans])
    longest = float(ranges[np.isfinite(ranges)].max(initial=0))
    if np.count_nonzero(ranges == longest) < 20 or longest >= scans[0].beams.max_range:
        return scans
    return [Scan(scan.ranges, scan.beams._replace(max_range=longest)) for scan in scans]


def _front(words: list[str], offset: float) -> _Row:
    """A count, the ranges over half a circle, the laser's pose, the odometry, and three stamps."""
    count = int(words[0])
    ranges, rest = _numbers(words[1:], count), words[1 + count :]
    if len(rest) not in (7, 9):
        raise ValueError(f"expected {count} ranges, 6 numbers and the time")
    *poses, time = map(float, rest[:7])
    beams = Beams(
        complex(offset), -math.pi / 2, math.pi / max(count - count % 2, 1), 0.0, _NO_RETURN
    )
    mapped = Pose.of(*poses[:3]).then(Pose(complex(-offset)))
    return _Row(time, Scan(ranges, beams), Pose.of(*poses[3:]), mapped)


def _robot(words: list[str]) -> _Row:
    """Seven of the laser's settings, its ranges and remissions, its pose and the robot's, five of
    the robot's figures, and three stamps."""
    first, _, spacing, farthest = map(float, words[1:5])
    ranges = _numbers(words[8:], int(words[7]))
    rest = words[9 + len(ranges) + int(words[8 + len(ranges)]) :]
    poses = _numbers(rest, 6, float).tolist()
    robot = Pose.of(*poses[3:])
    mount = robot.motion_to(Pose.of(*poses[:3]))
    beams = Beams(mount.position, mount.yaw + first, spacing, 0.0, min(farthest, _NO_RETURN))
    return _Row(float(rest[11]), Scan(ranges, beams), robot, robot)


def _numbers(words: list[str], count: int, kind: type = np.float32) -> np.ndarray:
    if not 0 <= count <= len(words):
        raise ValueError(f"expected {count} numbers")
    return np.array(words[:count], kind)
