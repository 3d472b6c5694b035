"""The agents that learn from demonstrations, in any task."""

from dataclasses import replace

import torch
from torch import Tensor

from passerby.core.car import LEVELS, Car
from passerby.core.settings import RunConfig
from passerby.models.actor_critic import Actor, ActorCritic, GridActor, SteadyActor
from passerby.models.agents import Agent, Percept
from passerby.models.car import CAR_SITUATION_SIZE, CarRSSM, car_situation
from passerby.models.habit import HABIT_SIZE
from passerby.models.images import image_encoder
from passerby.models.latent import LatentAgent
from passerby.models.state_space import RSSM
from passerby.models.summaries import fields_of, summary, summary_size
from passerby.models.transformer import Memory
from passerby.models.vectors import SITUATION_SIZE, situation
from passerby.models.world_model import IMAGE
from passerby.tasks.catalog import TASKS

GLANCES = 0, 5
"""Steps ahead at which ditto's critic is told where the teacher is."""

_ROBOT_LEVELS = 11


class CloningAgent(Agent):
    """`bc`: an actor on one frame, with no memory and no world model."""

    def __init__(self, config: RunConfig) -> None:
        super().__init__(body := config.body)
        self.senses, self._car = _senses(config), body if isinstance(body, Car) else None
        self.encoder = (
            image_encoder(config.world_model, body.resolution) if config.sees_images else None
        )
        size = _summary_size(config) if self.encoder is None else self.encoder.size
        self.actor = _actor(config, size + (CAR_SITUATION_SIZE if self._car else SITUATION_SIZE))

    def perceive(self, observation: dict[str, Tensor], memory: Memory) -> Percept:
        seen = {name: observation[name] for name in self.senses if name in observation}
        own = observation["goal"], observation["velocity"]
        vector = car_situation(*own, self._car) if self._car else situation(*own, self.limits)
        code = summary(seen) if self.encoder is None else self.encoder(seen["image"])
        return (torch.cat([code, vector, memory["habit"]], -1),)

    def best_action(self, percept: Percept) -> Tensor:
        return self.actor(*percept).mode


class LatentPupil(LatentAgent):
    """`d-bc` and `ditto`. The critic's inputs start with `hints` that the actor never gets."""

    def __init__(self, config: RunConfig) -> None:
        super().__init__(model := imitation_model(config), config.body)
        self.hints = len(GLANCES) * len(model.own_scales) + 1
        inputs = self.hints + self.state_size + HABIT_SIZE
        self.behaviour = ActorCritic(
            _actor(config, self.state_size), inputs, config.imitation.width
        )


def imitation_model(config: RunConfig) -> RSSM:
    settings, body = config.world_model, config.body
    if not config.sees_images:
        settings = replace(settings, latent=_summary_size(config))
    if isinstance(body, Car):
        return CarRSSM(settings, body, _senses(config))
    return RSSM(settings, body, _senses(config), TASKS[config.task].time_step)


def _senses(config: RunConfig) -> tuple[str, ...]:
    return IMAGE if config.sees_images else fields_of(config.task)


def _summary_size(config: RunConfig) -> int:
    return summary_size(config.task, config.robot.laser.rays if config.robot.laser else 0)


def _actor(config: RunConfig, size: int) -> Actor:
    inputs, width = size + HABIT_SIZE, config.imitation.width
    if config.task == "driving":
        return GridActor(inputs, width, LEVELS)
    if config.imitation.actions == "moves":
        return SteadyActor(inputs, width, 3)
    levels = tuple(_ROBOT_LEVELS if most else 1 for most in config.robot.largest_command)
    return GridActor(inputs, width, levels)
