"""What the three networks of RDDRL's appendices share."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from passerby.models.tensors import device_of

_PIXELS_AT_ONCE = 2**18


def standardised(images: Tensor) -> Tensor:
    """[B, H, W, C] to [B, C, H, W] floats, each channel of each image at mean 0 and spread about 1.
    That takes out most of what daylight and fog do."""
    sample = images[:, ::2, ::2].permute(0, 3, 1, 2).contiguous().float()  # a quarter tells as much
    mean = sample.mean((2, 3))
    spread = (sample.square().mean((2, 3)) - mean.square()).clamp(min=0).sqrt()
    # As whole rows: broadcasting across three channels is several times slower.
    shift, scale = (each.repeat(1, images.shape[2])[:, None] for each in (mean, spread + 2))
    return (images.flatten(2).float() - shift).div_(scale).view(images.shape).permute(0, 3, 1, 2)


def convolution(
    inputs: int, outputs: int, side: int = 3, stride: int = 1, dilation: int = 1
) -> list[nn.Module]:
    """With batch normalisation. The output's size is the input's over the stride."""
    padding = dilation * ((side - 1) // 2)
    return [
        nn.Conv2d(inputs, outputs, side, stride, padding, dilation, bias=False),
        nn.BatchNorm2d(outputs),
    ]


@torch.no_grad()
def in_batches(
    network: nn.Module, run: Callable[[Tensor], Tensor], images: np.ndarray
) -> np.ndarray:
    """`run` on all these images, with the network as at test time."""
    network.eval()
    count = max(_PIXELS_AT_ONCE // (images.shape[1] * images.shape[2]), 1)
    batches = (torch.tensor(images[at : at + count]) for at in range(0, len(images), count))
    return np.concatenate(
        [run(batch.to(device_of(network))).numpy(force=True) for batch in batches]
    )
