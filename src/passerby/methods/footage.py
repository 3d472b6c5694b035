"""What a run of `place`, `segmenter` or `odometry` learns from and is tested on: frames of towns,
or the two parts of a user's folder."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from passerby.core.errors import InputError
from passerby.core.footage import Clip, Labelled, Pairs, Traversals
from passerby.core.settings import RunConfig
from passerby.formats import picture_sets
from passerby.formats.kitti import clip_folders, read_clip
from passerby.methods import team
from passerby.methods.loop import Phase
from passerby.methods.perception import MotionFusing, MotionSeeing, PlaceLearning, SegmenterLearning
from passerby.perception.catalog import Perceiver
from passerby.perception.place import PlaceNetwork
from passerby.perception.segmenter import Segmenter
from passerby.tasks import town_footage

NEAR = 2  # frames either side, within which a user's traversals show one place

_HELD_OUT = 0.2
_FRAMES_PER_MINUTE = {
    "place": 6000,
    "segmenter": 2000,
    "odometry": 12_000,
}  # a tenth of it makes them
_SEEING_ENDS_AT = 0.8


def frames_to_film(config: RunConfig) -> int:
    if config.data:
        return 0
    wanted = config.budget.steps or (config.budget.minutes or 0) * _FRAMES_PER_MINUTE[config.method]
    return max(math.ceil(min(wanted, config.perception.frames)), 64)


def perception_phases(network: Perceiver, config: RunConfig) -> list[Phase]:
    """Frames are made or read as a phase starts, so a run that resumes has the same again."""
    settings, frames, seed = config.perception, frames_to_film(config), team.own_seed(config.seed)
    if isinstance(network, PlaceNetwork):

        def pairs() -> Pairs:
            return (
                _own_pairs(config)
                if config.data
                else town_footage.town_pairs("train", seed, frames // 2)
            )

        return [Phase("place", lambda: PlaceLearning(network, pairs(), settings), 1.0)]
    if isinstance(network, Segmenter):

        def pictures() -> Labelled:
            return (
                _own_labelled(config, "train")
                if config.data
                else town_footage.town_labelled("train", seed, frames)
            )

        return [Phase("segmenter", lambda: SegmenterLearning(network, pictures(), settings), 1.0)]

    @cache
    def clips() -> list[Clip]:
        if config.data:
            return _own_clips(config, "train")
        filmed, endless = list[Clip](), town_footage.town_clips("train", seed)
        while sum(len(clip.imu) for clip in filmed) < frames:
            filmed.append(next(endless))
        return filmed

    quota = (config.budget.steps or math.inf) / 2
    seeing = Phase(
        "seeing", lambda: MotionSeeing(network, clips(), settings), _SEEING_ENDS_AT, quota
    )
    return [seeing] * network.sees + [
        Phase("fusing", lambda: MotionFusing(network, clips(), settings), 1.0)
    ]


def held_out_traversals(config: RunConfig, queries: int) -> Iterator[Traversals]:
    if not config.data:
        return town_footage.town_traversals("test", 0, queries)
    both = _own_traversals(config)
    assert both.matches is not None
    rows = _part(len(both.queries), "test")
    return iter(
        [
            both._replace(
                queries=both.queries[rows],
                matches=both.matches[rows],
                query_names=both.query_names[rows],
            )
        ]
    )


def held_out_labelled(config: RunConfig, frames: int) -> Labelled:
    return (
        _own_labelled(config, "test")
        if config.data
        else town_footage.town_labelled("test", 0, frames, 50)
    )


def held_out_clips(config: RunConfig, count: int) -> Iterator[Clip]:
    if config.data:
        return iter(_own_clips(config, "test"))
    return islice(town_footage.town_clips("test", 0), count)


def require_readable(config: RunConfig) -> None:
    """Read all of a user's folder, so that a fault shows before training and not after."""
    if config.method == "place":
        _own_traversals(config)
    for split in ("train", "test") if config.method != "place" else ():
        (_own_labelled if config.method == "segmenter" else _own_clips)(config, split)


def masked_files(folder: Path, split: str) -> tuple[list[Path], list[Path]]:
    """From its folders `train`, and `test` or `val`; or else its first pictures and its last."""
    train = picture_sets.subfolder(folder, "train", "training")
    names = "test", "testing", "val", "valid", "validation"
    test = train and picture_sets.subfolder(folder, *names)
    own = test if test and split != "train" else train or folder
    files, masks = picture_sets.labelled_files(own)
    if masks is None or (not test and len(files) < 2):
        raise InputError(f"{own} needs folders `images` and `labels`, with at least two of each")
    rows = slice(None) if test else _part(len(files), split)
    return files[rows], masks[rows]


def _part(count: int, split: str, gap: int = 0) -> slice:
    first_held = count - math.ceil(_HELD_OUT * count)
    return slice(max(first_held - gap, 1)) if split == "train" else slice(first_held, None)


def _folder(config: RunConfig) -> Path:
    return Path(next(iter(config.data)))


def _size(config: RunConfig) -> tuple[int, int]:
    return config.perception.width, config.perception.height


def _own_labelled(config: RunConfig, split: str) -> Labelled:
    files = masked_files(_folder(config), split)
    return picture_sets.read_labelled(*files, _size(config), config.perception.classes)


def _own_traversals(config: RunConfig, tolerance: int = NEAR) -> Traversals:
    folders = picture_sets.traversal_folders(_folder(config))
    both = picture_sets.read_traversals(*folders, _size(config), tolerance)
    if both.matches is None or not both.matches.any(axis=1).all() or len(both.queries) < 10:
        raise InputError(
            f"{folders[1]} needs at least ten pictures, each with one of its name in {folders[0]}; "
            "or as many pictures as that, in the same order"
        )
    return both


def _own_pairs(config: RunConfig) -> Pairs:
    both = _own_traversals(config, tolerance=0)
    assert both.matches is not None
    rows = _part(len(both.queries), "train", gap=2 * NEAR)
    own = both.matches[rows].argmax(axis=1)
    return Pairs(both.queries[rows], both.references[own], own / (NEAR + 0.5) + 0j)


def _own_clips(config: RunConfig, split: str) -> list[Clip]:
    """The last clips are held out, or the end of the only one."""
    folders, terms = (
        clip_folders(_folder(config)),
        (config.scene_options.fps, config.perception.sensors != "camera"),
    )
    clips = [
        read_clip(each, _size(config), *terms)
        for each in folders[_part(len(folders), split) if folders[1:] else slice(1)]
    ]
    for clip in clips:
        if clip.poses is None or len(clip.images) < 10:
            raise InputError(f"clip {clip.name} needs at least ten pictures, and a poses.txt")
    if folders[1:]:
        return clips
    (clip,), rows = clips, _part(len(clips[0].imu), split)
    assert clip.poses is not None
    frames = slice(rows.start, rows.stop and rows.stop + 1)
    return [
        Clip(
            clip.name, clip.images[frames], clip.imu[rows], clip.intervals[rows], clip.poses[frames]
        )
    ]
