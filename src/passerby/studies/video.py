"""Videos of episodes."""

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from passerby.core import route
from passerby.core.errors import require_whole
from passerby.core.files import require_new_file
from passerby.core.progress import progress_bar
from passerby.rollout.driving import Driven, DrivingTrial, drive
from passerby.rollout.evaluate import PolicyMaker, Trial, tracks
from passerby.rollout.play import Played, play
from passerby.rollout.policy import Attentive
from passerby.rollout.route import Followed, RouteTrial
from passerby.rollout.trials import AnyTrial
from passerby.studies.encoding import FRAMES_PER_SECOND, SIDE, panel, write_video
from passerby.studies.road_view import RoadView, view_of
from passerby.studies.route_view import RouteView, record_routes
from passerby.studies.top_view import TopView
from passerby.tasks.catalog import TASKS
from passerby.tasks.driving import DrivingTask
from passerby.tasks.judge import Outcome
from passerby.tasks.task import Task

View = Callable[[int], np.ndarray]
"""The picture of a step."""

MOST_FILMED = {".mp4": 1000, ".gif": 20}  # episodes; a GIF is held in memory until it is whole

ENDINGS = {
    Outcome.SUCCESS: "reached the goal",
    Outcome.HIT_PERSON: "hit a person",
    Outcome.HIT_OBSTACLE: "hit an obstacle",
    Outcome.TIMEOUT: "ran out of time",
    Outcome.HIT_VEHICLE: "hit a vehicle",
    Outcome.OFF_ROAD: "left the road",
}


def record(make_policy: PolicyMaker, trial: Trial, episodes: int) -> Iterator[Played]:
    """A trial's first episodes in order, with their tracks, and their images, rays or attention."""
    policy = make_policy(task := trial.task(1))

    def snapshot(task: Task) -> dict[str, np.ndarray]:
        fields = task.host_observation if task.name != "crowd" else {}
        if isinstance(policy, Attentive) and trial.sight == "truth":
            fields["attention"] = policy.attention(task.observation)
        return fields | tracks(task)

    return play(task, trial.stacked(policy, task), episodes, snapshot)


def record_drives(make_policy: PolicyMaker, trial: DrivingTrial, episodes: int) -> Iterator[Driven]:
    """The same of a car."""

    def snapshot(task: DrivingTask) -> dict[str, np.ndarray]:
        pose = {name: task.episodes[name] for name in ("position", "yaw")}
        return task.observation | pose | {"mishap": task.scores["mishap"]}

    return drive(make_policy, trial.task(1), episodes, snapshot)


def film(make_policy: PolicyMaker, trial: AnyTrial, episodes: int, path: Path) -> list[str]:
    """Write a trial's first episodes to a new video file, and return how each ended."""
    require_new_file("--out", path, tuple(MOST_FILMED))
    require_whole("--episodes", episodes, 1, MOST_FILMED[path.suffix.lower()])
    recorded: Iterator[tuple[Outcome, Iterator[np.ndarray]]]
    if isinstance(trial, DrivingTrial):
        drives = record_drives(make_policy, trial, episodes)
        recorded = ((each.outcome, drive_frames(trial, each)) for each in drives)
    elif isinstance(trial, RouteTrial):
        routes = record_routes(make_policy, trial, episodes)
        recorded = ((each.outcome, route_frames(each)) for each in routes)
    else:
        recorded = (
            (p.outcome, episode_frames(trial, p)) for p in record(make_policy, trial, episodes)
        )
    recorded, endings = chain([next(recorded)], recorded), []  # any refusal comes before ffmpeg

    def frames() -> Iterator[np.ndarray]:
        with progress_bar("watch") as show:
            for outcome, own in recorded:
                yield from own
                endings.append(outcome.name.lower())
                show(len(endings) / episodes, ENDINGS[outcome])

    write_video(path, frames())
    return endings


def episode_frames(trial: Trial, played: Played, every: int = 1) -> Iterator[np.ndarray]:
    """What the policy saw, or without a camera what is round the robot, beside a top view."""
    top, episode = TopView(trial, played, SIDE), played.episode

    def near(step: int) -> np.ndarray:
        if "image" in episode:
            return episode["image"][step]
        return TopView(trial, played, SIDE, step).at(step, 1)

    return _frames(played, TASKS[trial.task_name].time_step, near, top.at, every)


def drive_frames(trial: DrivingTrial, driven: Driven) -> Iterator[np.ndarray]:
    """The cone's image, or without one a close-up, beside a top view."""
    episode, reach = driven.episode, trial.cone.range

    def near(step: int) -> np.ndarray:
        if "image" in episode:
            return episode["image"][step]
        close = RoadView(driven.drive.log, episode["position"][step, None], SIDE)
        return close.driving(driven, step, reach)

    top = view_of(driven, SIDE)
    return _frames(driven, DrivingTask.time_step, near, lambda at: top.driving(driven, at, reach))


def route_frames(followed: Followed, every: int = 1) -> Iterator[np.ndarray]:
    """What the car sees, beside a top view."""
    view = RouteView(followed, SIDE)
    return _frames(followed, route.TIME_STEP, view.ahead, view.above, every)


def _frames(
    played: Played | Driven | Followed, time_step: float, near: View, above: View, every: int = 1
) -> Iterator[np.ndarray]:
    """The last is held for a second. A car that drives on after a mishap is captioned from then."""
    last, mishaps = len(played.episode["action"]), played.episode.get("mishap")
    for step in (*range(0, last, every), last):
        has_ended = step == last or (mishaps is not None and bool(mishaps[step]))
        ending = f": {ENDINGS[played.outcome]}" * has_ended
        caption = f"episode {played.number}, {step * time_step:.1f} s{ending}"
        frame = np.hstack([panel(near(step), caption), above(step)])
        yield from [frame] * (FRAMES_PER_SECOND if step == last else 1)
