"""`bc` and `d-bc`: make the teacher's action likely, from a frame or from the RSSM's state."""

import numpy as np
import torch

from passerby.core.imitation_settings import ImitationSettings
from passerby.methods.demonstrations import Demonstrations
from passerby.methods.model_losses import Losses
from passerby.methods.optimiser import Muon
from passerby.methods.supervised import Supervised
from passerby.methods.world_model import read_batch
from passerby.models.imitation import CloningAgent, LatentPupil

_FRAMES, _STATES = 128, 1024  # per batch


class Cloning(Supervised):
    def __init__(
        self, agent: CloningAgent | LatentPupil, shown: Demonstrations, settings: ImitationSettings
    ) -> None:
        self._agent, self._shown = agent, shown
        self._actor = agent.actor if isinstance(agent, CloningAgent) else agent.behaviour.actor
        learned = agent if isinstance(agent, CloningAgent) else self._actor
        optimiser = Muon(learned.parameters())
        super().__init__(optimiser, settings.learning_rate, {"cloning": 1.0})

    def losses(self, random: np.random.Generator, mirror: bool) -> Losses:
        agent, shown = self._agent, self._shown
        if isinstance(agent, CloningAgent):
            rows = shown.sample(random, _FRAMES)
            names = shown.data.fields & {*agent.senses, "goal", "velocity"}
            seen = read_batch(shown.data, names, rows.numpy(force=True), rows.device, mirror=False)
            (features,) = agent.perceive(seen, {"habit": shown.habit[rows]})
        else:
            with torch.no_grad():
                rows = shown.sample(random, _STATES)
                features = torch.cat([agent.state_of(shown.belief(rows)), shown.habit[rows]], -1)
        return {"cloning": -self._actor(features).log_prob(shown.action[rows]).mean()}
