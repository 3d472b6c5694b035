"""From a run's config to its untrained networks."""

from torch import nn

from passerby.core.settings import IMITATION_METHODS, RunConfig
from passerby.models.agents import Agent, EndToEndAgent, WorldModelAgent
from passerby.models.deducing import DeducingAgent
from passerby.models.dreamer import DreamerAgent
from passerby.models.gru_model import GRUModel
from passerby.models.imitation import CloningAgent, LatentPupil, imitation_model
from passerby.models.laser import LaserAgent
from passerby.models.probe import Probe
from passerby.models.route import FusedAgent
from passerby.models.sarl import CrowdAgent
from passerby.models.state_space import RSSM, TSSM
from passerby.models.transformer_model import TransformerWorldModel
from passerby.models.world_model import WorldModel

_ARCHITECTURES: dict[str, type[WorldModel]] = {
    "transformer": TransformerWorldModel,
    "rssm": RSSM,
    "tssm": TSSM,
    "gru": GRUModel,
}


def build_world_model(config: RunConfig) -> WorldModel:
    if config.method in IMITATION_METHODS:
        return imitation_model(config)
    return _ARCHITECTURES[config.world_model.architecture](config.world_model, config.robot)


def build_agent(config: RunConfig) -> Agent:
    robot, ppo = config.robot, config.ppo
    if config.method in IMITATION_METHODS:
        return CloningAgent(config) if config.method == "bc" else LatentPupil(config)
    if config.task == "crowd":
        return CrowdAgent(robot, config.sarl, beeps=config.method == "l2b")
    if config.method == "rddrl":
        return DeducingAgent(config)
    if config.task == "route":
        return FusedAgent(config.off_policy, stochastic=config.method == "sac")
    if config.task == "lidar":
        return LaserAgent(robot, config.off_policy, stochastic=config.method == "sac")
    if config.method == "ppo":
        return EndToEndAgent(config.world_model, robot, ppo.width)
    if config.method == "dreamer":
        return DreamerAgent(RSSM(config.world_model, robot), robot, config.dreamer)
    return WorldModelAgent(build_world_model(config), robot, ppo.width, ppo.input)


def build_networks(config: RunConfig) -> nn.Module:
    """All that a run trains. A world model is its `world_model`, whatever the method."""
    if config.method == "world-model":
        return nn.ModuleDict({"world_model": build_world_model(config)})
    if config.method == "probe":
        return Probe(config.world_model, config.robot, config.probed)
    return build_agent(config)
