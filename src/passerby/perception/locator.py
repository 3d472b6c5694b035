"""The far locator, after MonoLoco (Bertoni et al., 2019): from joints to a distance, its spread and
the body's heading. It sees a skeleton's shape, but not how far below the horizon it stands, so it
suits a camera at any height."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from passerby.core.sight import JOINTS
from passerby.models.tensors import load_weights
from passerby.store.checkpoint import load_checkpoint

SHIPPED = Path(__file__).parents[1] / "weights/locator.safetensors"

_WIDTH, _DROPOUT = 256, 0.05
_USUAL_SIZE = 0.45  # metres: the root mean square of joints' heights about their mean


def _layer(inputs: int) -> nn.Module:
    normed = nn.Linear(inputs, _WIDTH), nn.BatchNorm1d(_WIDTH)
    return nn.Sequential(*normed, nn.ReLU(), nn.Dropout(_DROPOUT))


class LocatorNetwork(nn.Module):
    """Six layers, of which the middle four are two residual blocks."""

    def __init__(self) -> None:
        super().__init__()
        self.first = _layer(3 * JOINTS + 2)
        self.blocks = nn.ModuleList(nn.Sequential(_layer(_WIDTH), _layer(_WIDTH)) for _ in range(2))
        self.last = nn.Sequential(_layer(_WIDTH), nn.Linear(_WIDTH, 4))

    def forward(self, slopes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """[N, JOINTS, 2], NaN where not found, to metres forward, the logarithm of their mean
        relative error, and [N, 2] the cosine and sine of the heading from the line of sight."""
        found = slopes[..., :1].isfinite()
        middle = slopes.nanmean(1, keepdim=True)
        centred = (slopes - middle).nan_to_num()
        size = (centred[..., 1].square().sum(1) / found.sum((1, 2))).sqrt().clamp(min=1e-4)
        widening = (1 + middle[:, 0, 0].square()).sqrt()  # of things at the picture's side
        shape = centred / torch.stack([size * widening, size], -1)[:, None]
        context = torch.stack([middle[:, 0, 0], size], -1)
        hidden = self.first(torch.cat([shape.flatten(1), found.flatten(1), context], -1))
        for block in self.blocks:
            hidden = hidden + block(hidden)
        outputs = self.last(hidden)
        return _USUAL_SIZE / size * (0.2 * outputs[:, 0]).exp(), outputs[:, 1] - 3, outputs[:, 2:]

    @torch.no_grad()
    def locate(self, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A `Locator`."""
        forward, error, heading = (each.numpy() for each in self(torch.tensor(slopes).float()))
        sight = np.arctan(np.nanmean(slopes[..., 0], 1))
        return forward, math.sqrt(2) * np.exp(error), sight + np.arctan2(*heading.T[::-1])


def load_locator(checkpoint: Path = SHIPPED) -> LocatorNetwork:
    load_weights(network := LocatorNetwork(), load_checkpoint(checkpoint).arrays, checkpoint)
    return network.eval()
