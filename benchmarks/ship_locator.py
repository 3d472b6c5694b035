"""Make the shipped locator of a run: its weights alone, at half precision.

python benchmarks/ship_locator.py RUN
"""

import sys
from pathlib import Path

import numpy as np

from passerby.perception.locator import SHIPPED
from passerby.store.checkpoint import Checkpoint, load_checkpoint, save_checkpoint, under, within
from passerby.store.run import Run

if __name__ == "__main__":
    arrays, note = load_checkpoint(Run(Path(sys.argv[1])).checkpoint)
    halved = {
        name: each.astype(np.float16) if each.ndim == 2 else each
        for name, each in within("model", arrays).items()
    }
    SHIPPED.unlink(missing_ok=True)
    save_checkpoint(SHIPPED, Checkpoint(under("model", halved), note))
