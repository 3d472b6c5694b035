"""Filming a run's dreams, and measuring them."""

from itertools import chain, islice
from pathlib import Path
from typing import Any

from passerby.apps.judging import held_out_recordings
from passerby.apps.policies import find_run, scene_for_run
from passerby.apps.runs import trained_world_model
from passerby.core.errors import InputError, require_whole
from passerby.core.files import require_new_file, write_bytes
from passerby.core.settings import SceneOptions
from passerby.rollout import held_out
from passerby.rollout.evaluate import MAX_EPISODES
from passerby.studies import video
from passerby.studies.curves import plot_dream_errors
from passerby.studies.dream_error import dream_errors, headline
from passerby.studies.encoding import write_video

_MOST_FRAMES = 80  # of context, or of dream: simulated episodes are cut at twice that


def dream(
    name: Path,
    out: Path,
    *,
    scene: str | None,
    robot: str | None,
    options: SceneOptions,
    data: tuple[Path, ...],
    episodes: int,
    filmed: int,
    context: int,
    length: int,
    split: str,
    seed: int,
) -> dict[str, Any]:
    require_new_file("--out", out, tuple(video.MOST_FILMED))
    require_new_file("the plot", plot := out.with_suffix(".png"), (".png",))
    require_whole("--episodes", episodes, 1, MAX_EPISODES)
    require_whole("--filmed", filmed, 1, video.MOST_FILMED[out.suffix.lower()])
    require_whole("--context", context, 1, _MOST_FRAMES)
    require_whole("--length", length, 1, _MOST_FRAMES)
    if data and scene:
        raise InputError("--data takes the place of --scene; leave one out")
    model, config = trained_world_model(run := find_run(name))
    if data or not (scene or config.simulated):
        folders = [str(folder.resolve()) for folder in data] or list(config.data)
        unseen = held_out_recordings(config, folders, episodes, context + length)
    else:
        place = scene_for_run(run, config, scene, robot, options, split)
        unseen = held_out.simulated(place, episodes, context + length, split, seed)

    usable = (episode for episode in unseen if len(episode["image"]) > context)
    shown = list(islice(usable, filmed))
    errors = dream_errors(model, chain(shown, usable), context, length)
    write_video(out, (f for each in shown for f in video.dream_frames(model, each, context)))
    write_bytes(plot, plot_dream_errors({config.world_model.architecture: errors}))
    return {"out": str(out), "plot": str(plot)} | headline(errors) | {"curves": errors}
