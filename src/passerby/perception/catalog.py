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
    network = _KINDS[config.method](config.perception)
    for weight in network.parameters():
        if weight.dim() == 4:  # as images are laid out, which spares reordering them
            weight.data = weight.data.contiguous(memory_format=torch.channels_last)
    return network
