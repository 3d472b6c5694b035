"""Dreamer's agent: an RSSM that also predicts reward and endings, and an actor and a critic."""

from passerby.core.robot import Robot
from passerby.core.settings import DreamerSettings
from passerby.models.actor_critic import ActorCritic, ContinuousActor, SteadyActor
from passerby.models.distributions import TwoHotHead
from passerby.models.habit import HABIT_SIZE
from passerby.models.latent import LatentAgent
from passerby.models.state_space import RSSM
from passerby.models.vectors import mlp, quiet


class DreamerAgent(LatentAgent):
    def __init__(self, world_model: RSSM, robot: Robot, settings: DreamerSettings) -> None:
        super().__init__(world_model, robot)
        size, width = self.state_size, settings.width
        self.reward = TwoHotHead(size, width)
        self.continues = quiet(mlp(size, width, 1), bias=4.0)  # endings are rare
        inputs = size + HABIT_SIZE
        actor = (ContinuousActor if settings.actions == "continuous" else SteadyActor)(
            inputs, width, 3
        )
        self.behaviour = ActorCritic(actor, inputs, width)
