"""About how much memory and disk a run will take, so that it can say so before it starts."""

from pathlib import Path
from typing import NamedTuple

import psutil

from passerby.core.errors import InputError
from passerby.core.files import require_disk_space
from passerby.core.settings import IMITATION_METHODS, LIDAR_METHODS, RunConfig
from passerby.methods.catalog import networks_of
from passerby.methods.footage import frames_to_film
from passerby.methods.imitation import frames_to_show
from passerby.methods.offline import extra_fields, frames_to_collect
from passerby.methods.route import sense_configs
from passerby.methods.world_model import WINDOW_STEPS
from passerby.rollout.collect import frame_bytes
from passerby.store.episodes import EpisodeStore

_BASE_MEMORY = 10**9  # Python, torch, the simulator and a small model's batches
_PER_WEIGHT = 3 * 4  # bytes in a checkpoint: it and the optimiser's two moments
_CHECKPOINTS = 4  # while one is saved: it, the one before, and a copy of each
_PER_NOTE = 32  # bytes that a checkpoint keeps of a step in the replay
_PER_CODED = 750  # bytes of a step that has a code, a state and its true geometry
_LISTS, _PER_SHOWN = 5000, 3000  # bytes: of a frame that has no image, and of its rows in memory
_PER_PIXEL = {"place": 3, "segmenter": 4, "odometry": 1}
_PAPER_FRAME = 1_500_000  # bytes of activations


class Needs(NamedTuple):
    memory: int
    disk: int
    option: str  # that would lower the disk's share most

    def __str__(self) -> str:
        memory, disk = self.memory / 1e9, self.disk / 1e9
        return f"It needs about {memory:.1f} GB of memory and {disk:.2f} GB of disk."

    def require(self, folder: Path) -> None:
        require_disk_space(folder, self.disk, self.option)
        if self.memory > (total := psutil.virtual_memory().total):
            raise InputError(
                f"this run needs about {self.memory / 1e9:.1f} GB of memory, and this machine has "
                f"{total / 1e9:.1f}; lower the replay, the frames or --world-model.windows"
            )


def needs_of(config: RunConfig) -> Needs:
    checkpoint = _PER_WEIGHT * sum(each.numel() for each in networks_of(config).parameters())
    frame, model = frame_bytes(config.body, **extra_fields(config)), config.world_model
    memory = _BASE_MEMORY + 3 * checkpoint
    if config.method == "dreamer":
        memory += config.dreamer.replay * frame
        checkpoint += config.dreamer.replay * _PER_NOTE
    if config.method in (*LIDAR_METHODS, "rddrl"):
        laser = config.robot.laser if config.task == "lidar" else None
        replay = config.off_policy.replay * (_PER_NOTE + 2 * laser.rays if laser else _PER_CODED)
        memory, checkpoint = memory + _CHECKPOINTS * replay, checkpoint + replay
    if model.recipe == "paper" and config.method != "ppo" and config.model is None:
        memory += model.windows * WINDOW_STEPS * _PAPER_FRAME
    if config.method == "ppo" or (config.method, model.architecture) == ("wm-ppo", "gru"):
        memory += config.ppo.envs * config.ppo.horizon * frame
    frames = frames_to_collect(config)
    if config.task == "route":
        parts = sense_configs(config).values() if config.plays else [config]
        memory += sum(map(_footage_bytes, parts))
    if config.method in IMITATION_METHODS:
        frames, frame = frames_to_show(config), frame if config.sees_images else _LISTS
        memory += _PER_SHOWN * (frames or sum(EpisodeStore(path).rows for path in config.data))
    has_replay = config.method in (*LIDAR_METHODS, "rddrl") and not frames
    option = "--off-policy.replay" if has_replay else "--world-model.frames"
    return Needs(memory, _CHECKPOINTS * checkpoint + frames * frame, option)


def _footage_bytes(config: RunConfig) -> int:
    pictures = frames_to_film(config) + sum(config.data.values())
    return pictures * config.perception.width * config.perception.height * _PER_PIXEL[config.method]
