"""Make `pretrained:NAME` of a run: its config and its weights, without what training needs.

python benchmarks/ship_policy.py RUN NAME
"""

import sys
from pathlib import Path

from passerby.store.checkpoint import Checkpoint, load_checkpoint, save_checkpoint, under, within
from passerby.store.run import SHIPPED, Run

if __name__ == "__main__":
    run, shipped = Run(Path(sys.argv[1])), Run(SHIPPED / sys.argv[2])
    arrays, note = load_checkpoint(run.checkpoint)
    shipped.write_config(run.read_config() | {"model": None})  # a path on this machine
    shipped.checkpoint.unlink(missing_ok=True)
    save_checkpoint(shipped.checkpoint, Checkpoint(under("model", within("model", arrays)), note))
