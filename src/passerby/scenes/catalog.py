"""Finding scenes by built-in names, paths or plans."""

import importlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import starmap
from pathlib import Path

from passerby.core.errors import InputError, require_whole
from passerby.core.robot import Robot
from passerby.core.settings import SceneOptions
from passerby.formats.robot_file import find_robot
from passerby.formats.traffic import is_traffic_file
from passerby.scenes.assemble import assemble
from passerby.scenes.built_in import covy_rooms, crossings
from passerby.scenes.imported.files import find_file, plan_from_file, require_use
from passerby.scenes.plan import Plan
from passerby.scenes.scene import Scene

PAPER_SCENES = ("simple", "city", "office", "modern", "cathedral", "gallery", "replica")
CROSSINGS = ("circle", "square")
POOL = "interiors"
FURNISHED = (*PAPER_SCENES, POOL)
POOLS = POOL, f"{POOL}-restyled", f"{POOL}-mapped"
BUILT_IN = (*PAPER_SCENES, *POOLS, *CROSSINGS, *covy_rooms.NAMES)
MAX_MEMBERS = 64

Source = str | Path | Plan
"""A built-in name, the path of a user's file, or a plan made in code."""

_AS_IT_IS = SceneOptions()


def load_scene(
    scene: Source | Sequence[Source],
    robot: str | Path | Robot | None = None,
    options: SceneOptions = _AS_IT_IS,
    split: str = "train",
) -> Scene:
    """Build a scene, or a mixture of several, for `robot`; by default that of the first."""
    options.check()
    sources = find_sources(scene)
    require_use(options, [source for source in sources if isinstance(source, Path)])
    first = sources[0]
    first = _built_in(first) if isinstance(first, str) and not _is_pool(first) else first
    body = find_robot(robot or (first.robot if isinstance(first, Plan) else Plan.robot))
    name = ",".join(source if isinstance(source, str) else source.name for source in sources)

    @cache
    def single(index: int, wide: Robot) -> Plan:
        source = sources[index]
        if isinstance(source, Path):
            return plan_from_file(source, wide, options)
        return _built_in(source) if isinstance(source, str) else source

    @cache
    def build(radius: float, split: str) -> Scene:
        wide = replace(body, radius=radius)

        def member(index: int, source: Source) -> Iterable[Plan] | int:
            if isinstance(source, str) and sources.index(source) < index:
                return sources.index(source)
            return _pool(source, split, radius) if _is_pool(source) else [single(index, wide)]

        return replace(
            assemble(name, starmap(member, enumerate(sources)), wide, options.realism),
            robot=body,
            rebuild=partial(build, radius) if any(map(_is_pool, sources)) else None,
            widen=lambda wider: build(wider, split),
        )

    return build(body.radius, split)


def find_sources(scene: Source | Sequence[Source]) -> list[Source]:
    """Split a mixture at its commas. Built-in names stay strings, and files become Paths."""
    if isinstance(scene, str) and not (scene and os.path.exists(scene)):  # noqa: PTH110
        scene = [part.strip() for part in scene.split(",") if part.strip()]
    parts = [scene] if isinstance(scene, str | Path | Plan) else list(scene)
    require_whole("the number of scenes", len(parts), 1, MAX_MEMBERS)
    return [_find(part) for part in parts]


def _find(source: Source) -> Source:
    if isinstance(source, Plan):
        return source
    if isinstance(source, str) and is_built_in(source):
        return source.lower()
    if str(source).lower() == "town" or is_traffic_file(Path(source)):
        raise InputError(
            f"{source} is a scene of task driving; give it to expert, coast, bc, d-bc or ditto"
        )
    if not Path(source).exists():
        raise InputError(
            f"{source} is neither a file nor a built-in scene ({', '.join(BUILT_IN)}); "
            "check the path"
        )
    return find_file(Path(source))


def is_built_in(name: str) -> bool:
    return name.lower() in BUILT_IN or _is_pool(name.lower())


def _is_pool(source: Source) -> bool:
    return isinstance(source, str) and source.partition(":")[0] in POOLS


@cache
def _built_in(name: str) -> Plan:
    if name in CROSSINGS:
        return crossings.plan(name)
    if name in covy_rooms.NAMES:
        return covy_rooms.plan(name)
    return importlib.import_module(f"passerby.scenes.built_in.{name}").plan()


def _pool(source: Source, split: str, radius: float) -> Iterable[Plan]:
    """One of POOLS; `interiors:500` is for that many training layouts."""
    from passerby.scenes.built_in import interiors

    name, _, size = str(source).partition(":")
    size = size or str(interiors.USUAL_POOL)
    count = int(size) if size.isdecimal() and len(size) < 10 else size
    require_whole("the number of layouts in interiors:N", count, 1, interiors.LARGEST_POOL)
    return interiors.pool(split, int(count), name.partition("-")[2], radius)
