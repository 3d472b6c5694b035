"""Recording a policy's episodes into a new store."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from passerby.core.car import GRID, LEVELS, nearest_actions
from passerby.core.errors import require_whole
from passerby.core.files import require_disk_space, require_new_folder, write_bytes
from passerby.core.progress import progress_bar
from passerby.rollout.collect import describe_source, frame
from passerby.rollout.evaluate import MAX_EPISODES
from passerby.rollout.play import play_out
from passerby.rollout.policy import Policy
from passerby.store.episodes import Episode, EpisodeStore, EpisodeWriter, in_shards
from passerby.tasks.driving import DrivingTask
from passerby.tasks.judge import Outcome
from passerby.tasks.task import Task
from passerby.tasks.traffic import Logs

_USUAL_STEPS = 50  # per episode, at the low end


def collect(
    task: Task | DrivingTask, policy: Policy, name: str, episodes: int, out: Path
) -> dict[str, Any]:
    """Of traffic logs, there may be fewer `episodes`."""
    require_whole("--episodes", episodes, 1, MAX_EPISODES)
    require_new_folder(out)
    frame_bytes = sum(array[0].nbytes for array in task.observation.values())
    surely = min(episodes, len(task.scene.files)) if isinstance(task.scene, Logs) else episodes
    require_disk_space(out, surely * _USUAL_STEPS * frame_bytes, "--episodes")
    writer = EpisodeWriter(out, describe_source(task, name))
    steps = successes = done = 0

    def counted() -> Iterator[Episode]:
        nonlocal steps, successes, done
        with progress_bar("collect") as show:
            for env, episode in play_out(task, policy, episodes, partial(frame, policy=policy)):
                steps, done = steps + len(episode["action"]), done + 1
                successes += int(task.scores["outcome"][env] == Outcome.SUCCESS)
                show(done / episodes, f"{steps:,} steps")
                yield episode

    for shard in in_shards(counted()):
        writer.add_shard(shard)
    result = {"out": str(out), "episodes": done, "steps": steps, "success": successes / done}
    return result | (_driving_facts(task, out) if isinstance(task, DrivingTask) else {})


def _driving_facts(task: DrivingTask, out: Path) -> dict[str, Any]:
    """It also plots the policy's own actions."""
    from passerby.studies.curves import plot_actions  # matplotlib is slow to import

    store = EpisodeStore(out)
    rows = store.step_rows()
    rows = rows[~store.read("nudged", rows)] if "nudged" in store.fields else rows
    actions = nearest_actions(store.read("action", rows))
    counts = np.bincount(actions, minlength=len(GRID)).reshape(LEVELS)
    write_bytes(plot := out / "actions.png", plot_actions(counts))
    facts = {"accelerations": counts.sum(1).tolist(), "steerings": counts.sum(0).tolist()}
    if isinstance(logs := task.scene, Logs):
        held_out = len(logs.files) - len(logs.files_of(task.split))
        facts |= {"files_held_out": held_out, "skipped": list(logs.skipped)}
    return facts | {"histograms": str(plot)}
