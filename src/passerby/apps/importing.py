"""Turning bags, and the files of NavDreams and DITTO, into a store of episodes."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from passerby.core.car import Car
from passerby.core.errors import InputError
from passerby.core.progress import progress_bar
from passerby.core.robot import Robot
from passerby.formats.bag import is_bag, open_bag
from passerby.formats.bag_episodes import bag_episodes
from passerby.formats.bag_topics import Topics
from passerby.formats.ditto import cone_of, ditto_episodes, is_ditto_file
from passerby.formats.navdreams import navdreams_episodes
from passerby.formats.recording import Account
from passerby.rollout.collect import source_of
from passerby.sim.state import TIME_STEP
from passerby.store.appending import appending
from passerby.store.episodes import Episode, EpisodeWriter, in_shards


def import_recordings(
    paths: Sequence[Path], out: Path, robot: Robot, topics: Topics, actions: str | None
) -> dict[str, Any]:
    files = [file for path in paths for file in _recordings(path)]
    reports, body = [], _body_of(files[0], robot)
    with appending(out, source_of(body, "recorded")) as writer:
        for file in files:
            if file != files[0] and _body_of(file, robot) != body:
                raise InputError(
                    f"{file} holds another kind of episode than {files[0]}; import them apart"
                )
            account = Account()
            reports.append(
                _add(writer, file, _episodes(file, robot, topics, actions, account), account)
            )
        if not any(report["episodes"] for report in reports):
            raise _nothing_usable(reports)
    totals = {name: sum(report[name] for report in reports) for name in ("episodes", "steps")}
    return {"out": str(out), "robot": body.name, **totals, "recordings": reports}


def _body_of(file: Path, robot: Robot) -> Robot | Car:
    return Car(cone_of(file)) if is_ditto_file(file) else robot


def _recordings(path: Path) -> list[Path]:
    """The recording that `path` is, or those in the folder that it is."""
    if not path.exists():
        raise InputError(f"{path} does not exist; check the path")
    inside = sorted(path.iterdir()) if path.is_dir() and not is_bag(path) else [path]
    found = [each for each in inside if is_bag(each) or each.suffix.lower() == ".npz"]
    if not found:
        raise InputError(
            f"{path} is not a ROS bag (.bag, .db3, .mcap or a ROS 2 folder), an .npz file of "
            "NavDreams or DITTO, or a folder of those; check the path"
        )
    return found


def _episodes(
    file: Path, robot: Robot, topics: Topics, actions: str | None, account: Account
) -> Iterator[Episode]:
    if is_bag(file):
        with open_bag(file) as bag:
            for episode in bag_episodes(bag, topics, robot.camera, TIME_STEP, account):
                too_fast = (abs(episode["action"]) > 1.25 * robot.limits).any(axis=1).mean() > 0.25
                note = f"it moves faster than robot {robot.name} can, and is kept so; check --robot"
                account.notes += [note] * bool(too_fast and note not in account.notes)
                yield episode
    elif is_ditto_file(file):
        yield from ditto_episodes(file, account)
    elif robot.resolution == (64, 64):
        yield from navdreams_episodes(file, actions, account)
    else:
        raise InputError(
            f"{file} has images of 64 x 64, unlike robot {robot.name}; use --robot pepper"
        )


def _add(
    writer: EpisodeWriter, file: Path, episodes: Iterator[Episode], account: Account
) -> dict[str, Any]:
    digest, lengths = hashlib.sha256(), []

    def counted() -> Iterator[Episode]:
        with progress_bar("import") as show:
            for episode in episodes:
                digest.update(episode["image"].tobytes() + episode["action"].tobytes())
                lengths.append(len(episode["action"]))
                handled = sum(lengths) + len(lengths) + account.dropped.total()
                show(handled / account.images, f"{file.name}: {sum(lengths):,} steps")
                yield episode

    for shard in in_shards(counted()):
        writer.write_shard(shard)
    if lengths:
        _list_as_new(writer, file, len(lengths), digest.hexdigest()[:16])
    sizes = {"episodes": len(lengths), "steps": sum(lengths), "images": account.images}
    losses = {"dropped": dict(+account.dropped), "topics": account.topics, "notes": account.notes}
    return {"file": str(file)} | sizes | losses


def _list_as_new(writer: EpisodeWriter, file: Path, episodes: int, digest: str) -> None:
    listed = writer.source["recordings"]
    for earlier in listed:
        if earlier["digest"] == digest:
            raise InputError(
                f"{file} gives the same episodes as {earlier['name']}, which comes before it, "
                "so nothing was imported; leave it out"
            )
    listed.append({"name": file.resolve().name, "episodes": episodes, "digest": digest})


def _nothing_usable(reports: list[dict[str, Any]]) -> InputError:
    first = reports[0]
    reasons = [f"{count:,} {reason}" for reason, count in first["dropped"].items()]
    others = f", nor do the other {len(reports) - 1}" if reports[1:] else ""
    return InputError(
        f"{first['file']} gives no episode{others}, so nothing was imported. "
        f"Of its {first['images']:,} images: {'; '.join(reasons + first['notes'])}"
    )
