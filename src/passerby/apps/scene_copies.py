"""A run's own copies of a user's scene files, so that the originals may move or change."""

import filecmp
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from passerby.core.files import replacing
from passerby.core.settings import RunConfig, SceneOptions
from passerby.formats.ros_map import read_map, write_map
from passerby.rollout.trials import AnyScene
from passerby.scenes.catalog import Source, find_sources, is_built_in, load_scene
from passerby.scenes.imported.files import is_mesh, is_ros_map
from passerby.scenes.scene import Scene
from passerby.store.run import Run
from passerby.tasks.traffic import TOWN, Logs, Towns, Traffic, find_traffic


def stored_names(scene: str | list[Source]) -> tuple[str, ...]:
    """What `RunConfig.sources` will be for the scene that a user names."""
    return tuple(
        f"scenes/{index}/{source.name}" if isinstance(source, Path) else str(source)
        for index, source in enumerate(find_sources(scene))
    )


def copy_scene(scene: str | list[Source], run: Run, config: RunConfig) -> None:
    for source, own in zip(find_sources(scene), own_sources(run, config), strict=True):
        if isinstance(source, Path) and is_ros_map(source):
            write_map(read_map(source), Path(str(own)))
        elif isinstance(source, Path):
            for file in _files(source):
                with replacing(Path(str(own)).parent / file) as partial:
                    shutil.copyfile(source.parent / file, partial)


def own_scene(
    run: Run, config: RunConfig, options: SceneOptions | None = None, split: str = "train"
) -> Scene:
    options = options or config.scene_options
    scene = load_scene(own_sources(run, config), config.robot, options, split)
    return replace(scene, name=config.scene)


def own_place(run: Run, config: RunConfig, split: str = "train") -> AnyScene:
    """The run's scene, or in task driving its traffic."""
    if config.sources == (TOWN,):
        return Towns()
    if config.task == "driving":
        return traffic_for(run, config, None, split)
    return own_scene(run, config, split=split)


def traffic_for(run: Run, config: RunConfig, scene: str | None, split: str) -> Traffic:
    """By default its own. To test in, it lacks the scenes that the run learned from, and of the
    run's own folder all but those held out."""
    traffic = find_traffic(config.sources[0] if scene is None else scene)
    if not isinstance(traffic, Logs) or split == "train":
        return traffic
    is_own = traffic_source(traffic) == config.sources[0]
    return replace(traffic, holds_out=is_own, learned=run.learned_scenes())


def traffic_source(traffic: Traffic) -> str:
    return str(traffic.path.resolve()) if isinstance(traffic, Logs) else traffic.name


def is_own_scene(scene: str, run: Run, config: RunConfig) -> bool:
    if config.task == "driving" or config.sources == (TOWN,):
        return traffic_source(find_traffic(scene)) == config.sources[0]
    given, own = find_sources(scene), own_sources(run, config)
    return len(given) == len(own) and all(map(_is_same, given, own))


def own_sources(run: Run, config: RunConfig) -> list[Source]:
    return [name if is_built_in(name) else run.folder / name for name in config.sources]


def _files(path: Path) -> list[Path]:
    if not is_mesh(path):
        return [Path(path.name)]
    from passerby.formats.mesh import read_mesh  # trimesh is slow to import

    return read_mesh(path).files


def _is_same(given: Source, own: Source) -> bool:
    if not (isinstance(given, Path) and isinstance(own, Path)):
        return given == own
    if is_ros_map(given) and is_ros_map(own):
        one, other = read_map(given), read_map(own)
        return one.resolution == other.resolution and np.array_equal(one.cells, other.cells)
    return filecmp.cmp(given, own, shallow=False)
