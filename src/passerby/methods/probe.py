"""`probe`: how much an encoder's features know of depth and labels (NavDreams, section V-D)."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from passerby.methods.model_losses import Batch, Losses
from passerby.methods.optimiser import Muon
from passerby.methods.supervised import Supervised
from passerby.methods.world_model import read_batch
from passerby.models.probe import Probe
from passerby.models.tensors import device_of, to_tensors
from passerby.scenes.model import Label
from passerby.store.dataset import Dataset
from passerby.store.episodes import Episode

_FIELDS, _FRAMES, _RATE = ("image", "depth", "labels"), 32, 1e-2


def probe_losses(depth: Tensor, logits: Tensor, batch: Batch) -> Losses:
    """Squared proportional error of depth, and cross-entropy of labels, per pixel."""
    return {
        "depth": (depth / batch["depth"] - 1).square().mean(),
        "labels": functional.cross_entropy(logits.movedim(-1, 1), batch["labels"].long()),
    }


class Probing(Supervised):
    def __init__(self, probe: Probe, data: Dataset) -> None:
        learned = [each for each in probe.parameters() if each.requires_grad]
        super().__init__(Muon(learned), _RATE, {"depth": 1.0, "labels": 1.0})
        self._probe, self._data, self.normed = probe, data, probe

    def losses(self, random: np.random.Generator, mirror: bool) -> Losses:
        rows = random.integers(self._data.rows, size=_FRAMES)
        batch = read_batch(self._data, _FIELDS, rows, device_of(self._probe), mirror)
        depth, logits = self._probe(batch["image"])
        return probe_losses(depth, logits, batch)


@torch.no_grad()
def probe_errors(probe: Probe, episodes: Iterable[Episode]) -> dict[str, float]:
    """Both losses over all frames, and the share of people's pixels that are labelled so."""
    probe.eval()
    sums, frames, found, people = {"depth": 0.0, "labels": 0.0}, 0, 0, 0
    for episode in episodes:
        batch = to_tensors({name: episode[name] for name in _FIELDS})
        depth, logits = probe(batch["image"])
        for name, loss in probe_losses(depth, logits, batch).items():
            sums[name] += loss.item() * len(depth)
        guesses = logits[batch["labels"] == Label.PERSON].argmax(-1)
        frames, people = frames + len(depth), people + len(guesses)
        found += int((guesses == Label.PERSON).sum())
    errors = {f"{name}_error": total / frames for name, total in sums.items()}
    return errors | {"people_found": found / max(people, 1), "frames": frames}
