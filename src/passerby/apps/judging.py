"""Scoring what a run has trained, be it a policy, a world model or a probe."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from passerby.apps.runs import open_data
from passerby.core.settings import RunConfig
from passerby.methods.ditto import Rewards, rewards_by_actions
from passerby.methods.imitation import demonstrations
from passerby.methods.probe import probe_errors
from passerby.models.imitation import LatentPupil
from passerby.models.probe import Probe
from passerby.rollout import held_out
from passerby.rollout.collect import frame
from passerby.rollout.play import play_out
from passerby.rollout.trials import AnyTrial, teacher_for
from passerby.scenes.scene import Scene
from passerby.store.dataset import Dataset
from passerby.store.episodes import Episode, EpisodeStore, EpisodeWriter
from passerby.studies.dream_error import CONTEXT, LENGTH

FRAMES = CONTEXT + LENGTH

_ENVS, _MOST_TAUGHT = 32, 64


def held_out_recordings(
    config: RunConfig, folders: list[str], most: int, frames: int = FRAMES
) -> Iterator[Episode]:
    """Up to `most` episodes of each store that the run has not learned from."""
    for folder in folders:
        store = open_data(folder, config.body, config.task)
        first = config.learned.get(store.fingerprint(), 0)
        for index in range(first, len(store))[:most]:
            episode = held_out.middle(store[index], frames)
            yield {name: episode[name] for name in ("image", "goal", "velocity", "action")}


def held_out_episodes(config: RunConfig, scene: Scene, most: int) -> Iterator[Episode]:
    """Simulated test episodes, or for a model that saw only recordings, the held-out ones."""
    if config.simulated:
        return held_out.simulated(scene, most, FRAMES)
    return held_out_recordings(config, list(config.data), most)


def taught_episodes(trial: AnyTrial, most: int) -> Iterator[Episode]:
    """The teacher's, with no nudges."""
    task = trial.task(min(most, _ENVS))
    return (episode for _, episode in play_out(task, teacher_for(task), most, frame))


def judge_rewards(agent: LatentPupil, config: RunConfig, trial: AnyTrial, episodes: int) -> Rewards:
    """`rewards_by_actions`, in dreams that start from the teacher's episodes of this trial."""
    with TemporaryDirectory() as folder:
        taught = list(taught_episodes(trial, min(episodes, _MOST_TAUGHT)))
        EpisodeWriter(Path(folder), {}).add_shard(taught)
        data = Dataset([(EpisodeStore(folder), len(taught))])
        return rewards_by_actions(agent, demonstrations(agent, data, config), config.imitation)


def judge_probe(probe: Probe, scene: Scene, episodes: int) -> dict[str, Any]:
    return probe_errors(probe, held_out.simulated(scene, episodes, FRAMES, depth=True))
