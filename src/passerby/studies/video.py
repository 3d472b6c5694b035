"""Videos of episodes and of dreams."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from passerby.core.errors import require_whole
from passerby.core.files import require_new_file
from passerby.core.progress import progress_bar
from passerby.models.world_model import WorldModel
from passerby.rollout.evaluate import PolicyMaker, Trial, tracks
from passerby.rollout.play import Played, play
from passerby.rollout.policy import Attentive
from passerby.store.episodes import Episode
from passerby.studies.dream_error import CONTEXT
from passerby.studies.encoding import FRAMES_PER_SECOND, SIDE, panel, write_video
from passerby.studies.top_view import TopView
from passerby.tasks.catalog import TASKS
from passerby.tasks.judge import Outcome
from passerby.tasks.task import Task

MOST_FILMED = {".mp4": 1000, ".gif": 20}  # episodes; a GIF is held in memory until it is whole
_MOST_DREAMED = 80  # frames

ENDINGS = {
    Outcome.SUCCESS: "reached the goal",
    Outcome.HIT_PERSON: "hit a person",
    Outcome.HIT_OBSTACLE: "hit an obstacle",
    Outcome.TIMEOUT: "ran out of time",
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


def film(make_policy: PolicyMaker, trial: Trial, episodes: int, path: Path) -> list[str]:
    """Write a trial's first episodes to a new video file, and return how each ended."""
    require_new_file("--out", path, tuple(MOST_FILMED))
    require_whole("--episodes", episodes, 1, MOST_FILMED[path.suffix.lower()])
    recorded, endings = record(make_policy, trial, episodes), []

    def frames() -> Iterator[np.ndarray]:
        with progress_bar("watch") as show:
            for played in recorded:
                yield from episode_frames(trial, played)
                endings.append(played.outcome.name.lower())
                show(len(endings) / episodes, ENDINGS[played.outcome])

    write_video(path, frames())
    return endings


def episode_frames(trial: Trial, played: Played, every: int = 1) -> Iterator[np.ndarray]:
    """What the policy saw, or without a camera what is round the robot, beside a top view. The
    last frame is held for a second."""
    top, episode = TopView(trial, played, SIDE), played.episode
    for step in range(len(episode["robot"])):
        is_last = step == len(episode["action"])
        if step % every and not is_last:
            continue
        ending = f": {ENDINGS[played.outcome]}" if is_last else ""
        seconds = step * TASKS[trial.task_name].time_step
        view = (
            episode["image"][step]
            if "image" in episode
            else TopView(trial, played, SIDE, step).at(step, 1)
        )
        frame = np.hstack(
            [panel(view, f"episode {played.number}, {seconds:.1f} s{ending}"), top.at(step)]
        )
        yield from [frame] * (FRAMES_PER_SECOND if is_last else 1)


@torch.no_grad()
def dream_frames(model: WorldModel, episode: Episode, context: int = CONTEXT) -> list[np.ndarray]:
    """The truth beside what the model imagines from the first frames and the true actions."""
    actions = torch.from_numpy(episode["action"][None, : context + _MOST_DREAMED - 1])
    images, goal, velocity = (
        torch.from_numpy(episode[name][None, :context]) for name in ("image", "goal", "velocity")
    )
    imagined = model.decode(model.code_of(model.dream(images, goal, velocity, actions))[0])
    frames = []
    for step, picture in enumerate((imagined.clamp(0, 1) * 255).byte().numpy()):
        caption = "watching" if step < context else f"dreaming, {step - context + 1} steps on"
        frames.append(np.hstack([panel(episode["image"][step], "truth"), panel(picture, caption)]))
    return frames
