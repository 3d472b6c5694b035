"""The three networks by the name of the method that trains them."""

import torch

from passerby.core.settings import RunConfig
from passerby.perception.odometry import OdometryNetwork
from passerby.perception.place import PlaceNetwork
from passerby.perception.segmenter import Segmenter

Perceiver = PlaceNetwork | Segmenter | OdometryNetwork

_KINDS: dict[str, type[Perceiver]] = {
    "place": PlaceNetwork,
    "segmenter": Segmenter,
    "odometry": OdometryNetwork,
}


def build_perceiver(config: RunConfig) -> Perceiver:
    channels_last(network := _KINDS[config.method](config.perception))
    return network


def channels_last(network: torch.nn.Module) -> None:
    """Lay its filters out as images are, which spares reordering those."""
    for weight in network.parameters():
        if weight.dim() == 4:
            weight.data = weight.data.contiguous(memory_format=torch.channels_last)
