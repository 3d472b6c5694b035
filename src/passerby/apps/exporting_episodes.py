"""Writing a store of driving episodes as one of DITTO's files."""

from pathlib import Path
from typing import Any

from passerby.core.car import Car
from passerby.core.errors import InputError
from passerby.core.files import require_new_file
from passerby.core.imitation_settings import Cone
from passerby.formats.ditto import write_ditto
from passerby.formats.npz import MOST_BYTES
from passerby.rollout.collect import frame_bytes
from passerby.store.episodes import EpisodeStore


def export_episodes(folder: Path, out: Path) -> dict[str, Any]:
    require_new_file("--out", out, (".npz",))
    store = EpisodeStore(folder)
    if store.source.get("task") != "driving" or "image" not in store.fields:
        raise InputError(f"{folder} has no images of task driving, which DITTO's files hold")
    cone = Cone(**store.source["cone"])
    if store.rows * frame_bytes(Car(cone)) > MOST_BYTES:
        raise InputError(f"{folder} is over {MOST_BYTES // 10**9} GB; collect smaller stores")
    write_ditto(out, (store[index] for index in range(len(store))), cone)
    sizes = {"episodes": len(store), "steps": int(store.lengths.sum()), "rows": store.rows}
    return {"out": str(out)} | sizes
