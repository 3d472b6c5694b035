"""Stopping a run on the way must change no bit of what it learns."""

import numpy as np
import pytest

from passerby.apps.learn import learned
from passerby.methods.loop import _Trainer
from passerby.store.checkpoint import load_checkpoint


def assert_resumes_exactly(request, folder, iteration=2):
    """It is stopped after that iteration of its last phase. Returns the unbroken run's folder."""
    with learned(request, folder / "whole", False) as whole:
        stop = whole.position.phase, iteration
        assert whole.position.iteration > iteration
    iterate = _Trainer._iterate

    def stopping(trainer, *arguments):
        metrics, at = iterate(trainer, *arguments)[0], trainer._position
        return metrics, (at.phase, at.iteration) == stop

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(_Trainer, "_iterate", stopping)
        learned(request, folder / "broken", False).__enter__()
    with learned(request, folder / "broken", True) as broken:
        np.testing.assert_equal(
            *(load_checkpoint(e.run.checkpoint).arrays for e in (whole, broken))
        )
    return whole.run.folder
