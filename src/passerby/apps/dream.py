"""Filming a run's dreams, and measuring them."""

from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from passerby.apps.judging import held_out_recordings, taught_episodes
from passerby.apps.policies import find_run, scene_for_run
from passerby.apps.runs import read_config, trained_agent, trained_world_model
from passerby.apps.scene_copies import traffic_for
from passerby.core.errors import InputError, require_whole
from passerby.core.files import require_new_file, write_bytes
from passerby.core.settings import IMITATION_METHODS, RunConfig, SceneOptions
from passerby.models.latent import LatentAgent
from passerby.rollout import held_out
from passerby.rollout.evaluate import MAX_EPISODES
from passerby.rollout.trials import AnyScene, trial_of
from passerby.store.run import Run
from passerby.studies import video
from passerby.studies.curves import plot_dream_errors
from passerby.studies.dream_error import dream_errors, headline
from passerby.studies.dream_video import dream_frames, policy_dream_frames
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
    config = read_config(run := find_run(name))
    model, imitates = trained_world_model(run, config.task)[0], config.method in IMITATION_METHODS
    if not config.sees_images:
        raise InputError(f"{name} sees no images, so its dreams have none; give a run that does")
    if data or not (scene or config.simulated or imitates):
        folders = [str(folder.resolve()) for folder in data] or list(config.data)
        unseen = held_out_recordings(config, folders, episodes, context + length)
    elif imitates:
        trial = trial_of(config, _place(run, config, scene, robot, options, split), split, seed)
        unseen = (held_out.middle(e, context + length) for e in taught_episodes(trial, episodes))
    else:
        place = scene_for_run(run, config, scene, robot, options, split)
        unseen = held_out.simulated(place, episodes, context + length, split, seed)
    frames: Any = partial(dream_frames, model)
    if imitates and isinstance(agent := trained_agent(run, config), LatentAgent):
        frames = partial(policy_dream_frames, agent)

    usable = (episode for episode in unseen if len(episode["image"]) > context)
    shown = list(islice(usable, filmed))
    errors = dream_errors(model, chain(shown, usable), context, length)
    write_video(out, (f for each in shown for f in frames(each, context)))
    write_bytes(plot, plot_dream_errors({config.world_model.architecture: errors}))
    return {"out": str(out), "plot": str(plot)} | headline(errors) | {"curves": errors}


def _place(
    run: Run,
    config: RunConfig,
    scene: str | None,
    robot: str | None,
    options: SceneOptions,
    split: str,
) -> AnyScene:
    if config.task != "driving":
        return scene_for_run(run, config, scene, robot, options, split)
    if robot is not None or options != SceneOptions():
        raise InputError("task driving takes no --robot, --realism, --up, --scale or --fps")
    return traffic_for(run, config, scene, split)
