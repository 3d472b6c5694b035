"""From photos, a video or a bag to people's positions, groups and breaches."""

import csv
import io
import json
import math
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from passerby.core.errors import InputError, require_between
from passerby.core.files import require_new_file, require_new_folder, write_text
from passerby.core.people_settings import ModelChoice
from passerby.core.progress import console
from passerby.core.shot_settings import ShotSettings
from passerby.core.sight import View
from passerby.estimation import groups
from passerby.estimation.locating import DEPTH, INTERVAL, METHODS
from passerby.estimation.watching import Crowd, Watcher
from passerby.formats.shots import read_shots
from passerby.store.versions import header

Record = dict[str, Any]

_COLUMNS = "id", "x", "y", "distance", "spread", "facing", "method", "group"


def find_people(
    inputs: tuple[Path, ...],
    asked: ShotSettings,
    models: ModelChoice,
    limit: float,
    out: Path | None,
    pictures: Path | None,
) -> Record:
    asked.check()
    require_between("--too-close", limit, 0.1, 100)
    require_new_file("--out", out, (".json", ".csv"))
    if pictures is not None:
        require_new_folder(pictures, "--pictures")
    notes: list[str] = []
    shots = read_shots(inputs, asked, notes)
    if (first := next(shots, None)) is None:  # bad input is refused before the models load
        raise InputError("; ".join(["there is no readable picture", *notes, "check the input"]))
    from passerby.perception.finder import Finder
    from passerby.studies.people_view import write_annotated

    finder, frames, had_depth = Finder(models), list[Record](), False
    watcher = Watcher(finder.locator, limit)
    for index, shot in enumerate(chain([first], shots)):
        watcher = Watcher(finder.locator, limit) if shot.seconds is None else watcher
        view = View(shot.lens, shot.picture.size, math.radians(asked.pitch), asked.height)
        crowd = watcher.update(view, seen := finder(shot.picture), shot.depth, shot.pose)
        frames.append({"name": shot.name, "seconds": shot.seconds} | described(crowd, seen.boxes))
        had_depth |= shot.depth is not None and len(crowd.ids) > 0
        console.print(f"{shot.name}: {len(crowd.ids)} found", markup=False)
        if pictures is not None:
            name = shot.name if shot.name.isdecimal() else f"{index:04}-{Path(shot.name).stem}"
            write_annotated(pictures / f"{name}.jpg", shot.picture, view, seen, crowd)
    methods = {person["method"] for frame in frames for person in frame["people"]}
    if had_depth and METHODS[DEPTH] not in methods:
        notes.append("the depth was of no use for anyone; check its alignment and --depth-scale")
    result = {"frames": frames, "notes": notes}
    if out is not None:
        is_json = out.suffix.lower() == ".json"
        write_text(out, json.dumps(header("people") | result) + "\n" if is_json else _table(frames))
    return result


def described(crowd: Crowd, boxes: np.ndarray) -> Record:
    ids, parties = crowd.ids.tolist(), crowd.groups
    party_of = {member: number for number, members in enumerate(parties) for member in members}
    people = [
        {
            "id": ids[index],
            "x": round(position.real, 3),
            "y": round(position.imag, 3),
            "distance": round(abs(position), 3),
            "spread": round(spread, 3),
            "interval": [
                round(max(abs(position) + k * spread, 0), 3) for k in (-INTERVAL, INTERVAL)
            ],
            "facing": None if math.isnan(facing) else round(facing, 2),
            "method": METHODS[crowd.methods[index]],
            "group": party_of.get(index),
            "box": boxes[index].round(1).tolist(),
        }
        for index, (position, spread, facing) in enumerate(
            zip(
                crowd.positions.tolist(),
                crowd.spreads.tolist(),
                crowd.facings.tolist(),
                strict=True,
            )
        )
    ]
    talks = groups.groups_of(groups.conversing(crowd.positions, crowd.facings))
    return {
        "people": people,
        "breaches": [
            [ids[a], ids[b]] for a, b in np.argwhere(np.triu(groups.in_breach(crowd.odds)))
        ],
        "groups": [[ids[member] for member in members] for members in parties],
        "conversations": [[ids[member] for member in members] for members in talks],
        "density": round(groups.density(crowd.positions), 3),
    }


def brief(result: Record) -> Record:
    """For the terminal: totals, and of a single frame each person."""
    frames = result["frames"]
    totals = {
        "frames": len(frames),
        "most_people": max(len(frame["people"]) for frame in frames),
        "frames_with_a_breach": sum(bool(frame["breaches"]) for frame in frames),
        "highest_density": max(frame["density"] for frame in frames),
    }
    for each in frames[0]["people"] if len(frames) == 1 else ():
        totals[f"person {each['id']}"] = (
            f"{each['x']:.2f} m forward, {abs(each['y']):.2f} m "
            f"{'left' if each['y'] >= 0 else 'right'}, "
            f"give or take {each['spread']:.2f}, by {each['method']}"
            + ("" if each["group"] is None else "; too close")
        )
    return totals | {"notes": result["notes"]}


def _table(frames: list[Record]) -> str:
    """A frame with nobody in it has one row, with those cells empty."""
    rows = csv.writer(text := io.StringIO(), lineterminator="\n")
    rows.writerow(["frame", "seconds", "density", *_COLUMNS, "too_close_to"])
    for frame in frames:
        name = "'" * frame["name"].startswith(tuple("=+-@\t\r")) + frame["name"]  # not a formula
        for person in frame["people"] or [{}]:
            near = [sum(pair) - person["id"] for pair in frame["breaches"] if person["id"] in pair]
            own = [*map(person.get, _COLUMNS), " ".join(map(str, near))]
            rows.writerow([name, frame["seconds"], frame["density"], *own])
    return text.getvalue()
