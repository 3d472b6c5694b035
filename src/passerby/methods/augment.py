"""Changes to pictures that a network must learn to see through."""

import torch
from torch import Tensor

from passerby.core.footage import UNLABELLED

_MIXING, _GAMMA = 0.15, 0.4  # the spread of what channels take of each other; of a log exponent


def recoloured(images: Tensor) -> Tensor:
    """[B, H, W, 3] uint8 to floats from about 0 to 255, each image in another light."""
    count, device = len(images), images.device
    mixing = torch.eye(3, device=device) + _MIXING * torch.randn(count, 3, 3, device=device)
    bend = _GAMMA * torch.randn(count, 1, 1, device=device).clamp(-2, 2)
    values = images.flatten(1, 2).float()
    values = values * (1 + bend * (1 - values / 255))  # as a gamma would, without its cost
    return (values @ mixing).view(images.shape)


def reframed(images: Tensor, labels: Tensor, zoom: float) -> tuple[Tensor, Tensor]:
    """All are scaled by one factor, of up to e to the `zoom` either way, and each is cut out or
    padded to its old size at a place of its own."""
    count, height, width = images.shape[:3]
    scale = torch.empty(()).uniform_(-zoom / 2, zoom).exp().item()
    picks, inside = [], []
    for side in (height, width):
        slack = side * (1 - 1 / scale) * torch.rand(count, 1) + 0.05 * side * torch.randn(count, 1)
        places = (slack + (torch.arange(side) + 0.5) / scale).floor().long().to(images.device)
        picks.append(places.clamp(0, side - 1))
        inside.append(picks[-1] == places)
    own = (
        torch.arange(count, device=images.device)[:, None, None],
        picks[0][..., None],
        picks[1][:, None],
    )
    return images[own], labels[own].masked_fill(
        ~(inside[0][..., None] & inside[1][:, None]), UNLABELLED
    )
