"""Training a world model on stored episodes: first what it sees, then how that changes.

Two phases, because they want different batches. The encoder learns fastest from unrelated frames;
the dynamics need sequences, and are many times cheaper on codes that are made once.
"""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from passerby.core.settings import WorldModelSettings
from passerby.methods import model_losses
from passerby.methods.model_losses import Batch, Losses
from passerby.methods.optimiser import Muon, Optimiser
from passerby.methods.supervised import Supervised
from passerby.models.state_space import StateSpaceModel
from passerby.models.tensors import device_of, to_tensors
from passerby.models.world_model import IMAGE, WorldModel
from passerby.store.dataset import Dataset
from passerby.tasks.geometry import nearness

VISION_FRAMES, WINDOW_STEPS = 128, 32  # per batch

_VECTORS = "goal", "velocity", "action"
_DISTANCES = "view", "room"


def loss_weights(settings: WorldModelSettings) -> dict[str, float]:
    return model_losses.WEIGHTS | {"code": settings.code_weight * settings.latent}


def mirrored(name: str, values: Tensor) -> Tensor:
    """A field as it would be in a world with left and right swapped."""
    if name == "image":
        # As one row of bytes: `flip` across three-byte pixels is several times slower.
        order = (
            torch.arange(values.shape[-2] * 3, device=values.device).view(-1, 3).flip(0).flatten()
        )
        return values.flatten(-2).index_select(-1, order).view_as(values)
    if name in (*_DISTANCES, "labels", "depth"):
        return values.flip(-1)
    return values * values.new_tensor([1.0, -1.0, -1.0][: values.shape[-1]])


def read_batch(
    data: Dataset,
    names: Iterable[str],
    rows: np.ndarray,
    device: torch.device,
    mirror: bool,
    range_unit: float = 1.0,
) -> Batch:
    arrays = {name: data.read(name, rows) for name in names}
    arrays |= {name: nearness(arrays[name] / range_unit) for name in _DISTANCES if name in arrays}
    batch = to_tensors(arrays, device)
    return {name: mirrored(name, values) for name, values in batch.items()} if mirror else batch


@torch.no_grad()
def encoded(model: WorldModel, data: Dataset, mirror: bool = False) -> Tensor:
    """[rows, code]: every frame's."""
    rows, device = np.arange(data.rows), device_of(model)
    codes = torch.empty(len(rows), model.settings.latent, device=device)
    names = [name for name in model.senses if name in data.fields]
    for chunk in np.array_split(rows, len(rows) // 128 + 1):
        codes[chunk] = model.code(read_batch(data, names, chunk, device, mirror))
    return codes


def _allowed(settings: WorldModelSettings, data: Dataset, *names: str) -> list[str]:
    """Those of these fields of true values that the data have and the model may learn from."""
    permitted = dict.fromkeys(_DISTANCES, settings.targets == "geometry")
    permitted["labels"] = settings.person_weight > 0
    return [name for name in names if permitted[name] and name in data.fields]


class Vision(Supervised):
    def __init__(self, model: WorldModel, data: Dataset) -> None:
        settings = model.settings
        optimiser = Muon(model.vision.parameters())
        super().__init__(optimiser, settings.learning_rate, loss_weights(settings))
        self._model, self._data = model, data
        self._names = ["image", *_allowed(settings, data, "view", "labels")]
        self._frames = max(settings.decoded, VISION_FRAMES * ("view" in self._names))

    def losses(self, random: np.random.Generator, mirror: bool) -> Losses:
        model, rows = self._model, random.integers(self._data.rows, size=self._frames)
        form = device_of(model), mirror and model.mirrors, model.range_unit
        return model_losses.vision_losses(model, read_batch(self._data, self._names, rows, *form))


class Dynamics(Supervised):
    def __init__(self, model: WorldModel, data: Dataset) -> None:
        settings = model.settings
        optimiser = Muon(model.dynamics_parameters())
        super().__init__(optimiser, settings.learning_rate, loss_weights(settings))
        self._model, self._data = model, data
        names, rows = [*_VECTORS, *_allowed(settings, data, *_DISTANCES)], np.arange(data.rows)
        self._tables = [
            read_batch(data, names, rows, device_of(model), mirror, model.range_unit)
            | {"code": encoded(model, data, mirror)}
            for mirror in (False, True)[: 1 + (model.mirrors and model.senses == IMAGE)]
        ]

    def losses(self, random: np.random.Generator, mirror: bool) -> Losses:
        windows = self._data.sample_windows(random, self._model.settings.windows, WINDOW_STEPS)
        rows, valid = (torch.as_tensor(each, device=device_of(self._model)) for each in windows)
        batch = {name: table[rows] for name, table in self._tables[-mirror].items()}
        return model_losses.dynamics_losses(self._model, batch | {"valid": valid})


class PaperRecipe(Supervised):
    """All parts at once, from images alone, with none mirrored."""

    updates = 1  # at the paper's size, one takes a CPU most of a minute

    def __init__(self, model: WorldModel, data: Dataset) -> None:
        weights = model_losses.PAPER_TRANSFORMER_WEIGHTS
        if isinstance(model, StateSpaceModel):
            weights = model_losses.PAPER_STATE_SPACE_WEIGHTS
        optimiser = Optimiser(model.parameters(), max_norm=100.0, weight_decay=0.01)
        super().__init__(optimiser, model.settings.learning_rate, weights)
        self._model, self._data = model, data

    def losses(self, random: np.random.Generator, mirror: bool) -> Losses:
        rows, valid = self._data.sample_windows(random, self._model.settings.windows, WINDOW_STEPS)
        device = device_of(self._model)
        batch = read_batch(self._data, ["image", *_VECTORS], rows, device, mirror=False)
        return model_losses.paper_losses(self._model, batch | to_tensors({"valid": valid}, device))
