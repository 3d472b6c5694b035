"""Put a run's final weights into the package, at half precision.

    python benchmarks/ship.py RUN NAME COMMAND HARDWARE

That makes `pretrained:NAME`, scores it as shipped, and keeps the scores with the command and the
hardware that trained it. The NAME `locator` replaces the locator's weights, and needs no more.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

from passerby.perception import locator
from passerby.store.checkpoint import Checkpoint, load_checkpoint, save_checkpoint, under, within
from passerby.store.run import SHIPPED, Run

KEPT = "scene", "level", "people", "episodes", "success", "collision", "timeout", "error_at"


def save_weights(run: Run, path: Path) -> None:
    arrays, note = load_checkpoint(run.checkpoint)
    halved = {
        name: each.astype(np.float16) if each.ndim > 1 and each.dtype == np.float32 else each
        for name, each in within("model", arrays).items()
    }
    path.unlink(missing_ok=True)
    save_checkpoint(path, Checkpoint(under("model", halved), note))


def ship(run: Run, name: str, command: str, hardware: str) -> None:
    shipped, config = Run(SHIPPED / name), run.read_config()
    shutil.rmtree(shipped.folder, ignore_errors=True)
    shipped.write_config(config | {"model": None, "start": None})  # paths on this machine
    save_weights(run, shipped.checkpoint)
    film = ["--out", str(run.folder / f"{name}.mp4")] * (config["method"] == "world-model")
    test = ["dream" if film else "eval", f"pretrained:{name}", *film, "--json"]
    scores = json.loads(subprocess.check_output([sys.executable, "-m", "passerby", *test]))
    kept = {key: scores[key] for key in (*KEPT, "success_by_scene") if key in scores}
    shipped.write_results({"command": command, "hardware": hardware, "scores": kept})


if __name__ == "__main__":
    if sys.argv[2:] == ["locator"]:
        save_weights(Run(Path(sys.argv[1])), locator.SHIPPED)
    elif len(sys.argv) == 5:
        ship(Run(Path(sys.argv[1])), *sys.argv[2:])
    else:
        sys.exit(__doc__)
