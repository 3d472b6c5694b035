"""Recording a policy's episodes into a new store."""

from pathlib import Path
from typing import Any

from passerby.core.errors import InputError, require_whole
from passerby.core.files import require_disk_space
from passerby.core.progress import progress_bar
from passerby.rollout.collect import describe_source, frame
from passerby.rollout.evaluate import MAX_EPISODES
from passerby.rollout.play import play
from passerby.rollout.policy import Policy
from passerby.store.episodes import SHARD_STEPS, Episode, EpisodeWriter
from passerby.tasks.camera import CameraTask
from passerby.tasks.judge import Outcome

_USUAL_STEPS = 50  # per episode, at the low end


def collect(
    task: CameraTask, policy: Policy, name: str, episodes: int, out: Path
) -> dict[str, Any]:
    require_whole("--episodes", episodes, 1, MAX_EPISODES)
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"--out {out} is not an empty folder; choose another")
    frame_bytes = sum(array[0].nbytes for array in task.observation.values())
    require_disk_space(out, episodes * _USUAL_STEPS * frame_bytes, "--episodes")
    writer = EpisodeWriter(out, describe_source(task, name))
    shard: list[Episode] = []
    steps = written = successes = 0
    with progress_bar("collect") as show:
        for done, played in enumerate(play(task, policy, episodes, frame), 1):
            shard.append(played.episode)
            steps += len(played.episode["action"])
            successes += played.outcome == Outcome.SUCCESS
            if steps - written >= SHARD_STEPS or done == episodes:
                writer.add_shard(shard)
                shard, written = [], steps
            show(done / episodes, f"{steps:,} steps")
    return {"out": str(out), "episodes": episodes, "steps": steps, "success": successes / episodes}
