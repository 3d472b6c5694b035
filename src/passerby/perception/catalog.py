"""The three networks by the name of the method that trains them."""

from passerby.core.settings import RunConfig
from passerby.models.images import channels_last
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
