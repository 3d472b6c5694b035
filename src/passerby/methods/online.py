"""PPO while the world model goes on learning, from the very steps that the controller takes.

The model so meets what the policy meets, needs no stored episodes, and keeps in h what the
controller asks of it. True distances are its targets and never its inputs.
"""

import math
from collections import defaultdict

import torch
from torch import Tensor

from passerby.core.settings import PPOSettings
from passerby.methods.actor import Actor, Gathered, Transitions
from passerby.methods.loop import Advance
from passerby.methods.model_losses import Losses, outlook_losses, vision_losses, weighted
from passerby.methods.optimiser import Muon
from passerby.methods.ppo import PPO, training_task
from passerby.models.agents import Percept, WorldModelAgent
from passerby.models.gru_model import OUTLOOK, GRUModel
from passerby.models.precision import quick_maths
from passerby.models.tensors import device_of, to_tensors
from passerby.models.world_model import Seen
from passerby.scenes.scene import Scene
from passerby.tasks.camera import CameraTask
from passerby.tasks.geometry import BEAMS, nearness, surveyor_of

_WEIGHTS = {"view": 12.0, "image": 1.5, "kl": 0.001}
_WEIGHTS |= {"geometry": 10.0, "way": 1.0, "latent": 0.1, "motion": 0.1}
_ENCODED = 0.25  # of the sequences teach the encoder too, which makes them four times as dear
_FRAMES = 1 / 8  # of a minibatch, in each of the encoder's updates on unrelated frames
_SHOWN, _SHOWN_AT_FIRST = 0.06, 0.4  # of all frames, in those updates
_AT_FIRST = 0.1  # of the phase
_DECAY = 0.02
_BOLD = 100  # iterations over which the penalties rise: a novice that pays them learns to stand


def outlook_of(found: dict[str, Tensor]) -> Tensor:
    """The fields of `Surveyed` as the parts of OUTLOOK."""
    ranges = torch.cat([found[name].flatten(1) for name in ("sight", "room", "soon")], 1)
    direction, metres = found["way"].split([2, 1], 1)
    return torch.cat([nearness(ranges), direction, metres.log1p() - 1.5], 1)


class Recorder(Actor):
    """Keeps each frame of a horizon with its truth, as [T, N, ...] in `frames`. Frame t follows
    step t, and `history` is the h before frame 0."""

    _agent: WorldModelAgent

    def __init__(self, agent: WorldModelAgent, task: CameraTask, settings: PPOSettings) -> None:
        super().__init__(agent, task, settings)
        self._surveyor = surveyor_of(task)
        self._found = to_tensors(self._surveyor.measure()._asdict(), self._device)
        self.frames: dict[str, Tensor] = {}

    def gather(self) -> Gathered:
        self.history = self._memory["history"].clone()
        return super().gather()

    def _perceive(self, t: int) -> Percept:
        seen = self._agent.see(self._observation, self._memory)
        self._surveyor.measure()
        truth = {"image": self._observation["image"], "outlook": outlook_of(self._found)}
        for name, part in (seen._asdict() | truth).items():
            if name not in self.frames:
                self.frames[name] = part.new_empty(self._settings.horizon, *part.shape)
            self.frames[name][t] = part
        return self._agent.believe(seen, self._memory)


class OnlinePPO(PPO):
    _actor: Recorder

    def __init__(
        self, agent: WorldModelAgent, scene: Scene, settings: PPOSettings, seed: int, is_new: bool
    ) -> None:
        assert isinstance(agent.world_model, GRUModel)
        self._model, self._is_new = agent.world_model, is_new
        actor = Recorder(agent, training_task(agent, scene, settings, seed), settings)
        super().__init__(agent, actor, Muon(agent.parameters(), decay=_DECAY), settings)

    def advance(self, iteration: int, done: float) -> Advance:
        self._rate_share = min((iteration + 1) / 5, 1.0, 1.25 * (1 - done))
        self._actor.caution = min(iteration / _BOLD, 1.0) if self._is_new else 1.0
        with quick_maths(device_of(self._agent)):
            return super().advance(iteration, done)

    def _learn(
        self, percepts: Percept, steps: Transitions, advantage: Tensor, done: float
    ) -> Losses:
        logged = super()._learn(percepts, steps, advantage, done)
        rate, history = self._model.settings.learning_rate * self._rate_share, defaultdict(list)

        def step(losses: Losses, more: Tensor | float = 0.0) -> None:
            self._optimiser.step(weighted(losses, _WEIGHTS) + more, rate)
            for name, loss in losses.items():
                history[name].append(loss.detach())

        settings, device = self._settings, advantage.device
        rows = torch.arange(len(advantage), device=device).view(settings.horizon, -1)
        groups = torch.randperm(settings.envs, device=device).split(
            math.ceil(settings.minibatch / settings.horizon)
        )
        for index, envs in enumerate(groups):
            losses, features = self._follow(envs, steps, index < _ENCODED * len(groups))
            # Frame t is the observation of step t + 1. Its situation and habit are as they were.
            later = rows[1:, envs].flatten()
            features = features[:-1].flatten(0, 1)
            percept = torch.cat([features, percepts[0][later, features.shape[1] :]], 1)
            step(losses, self._loss((percept,), steps, advantage, later, done)[0])

        share = _SHOWN + _SHOWN_AT_FIRST * max(1 - done / _AT_FIRST, 0)
        size = math.ceil(_FRAMES * settings.minibatch)
        for _ in range(math.ceil(share * len(advantage) / size)):
            step(self._look(torch.randint(len(advantage), (size,), device=device)))
        return logged | {name: torch.stack(each).mean() for name, each in history.items()}

    def _follow(self, envs: Tensor, steps: Transitions, encodes: bool) -> tuple[Losses, Tensor]:
        """The model's losses over some environments' horizon, and its [T, B, ...] features."""
        model, frames, losses = self._model, self._actor.frames, {}
        seen = Seen(*(frames[name].index_select(1, envs) for name in Seen._fields))
        truth = frames["outlook"].index_select(1, envs)
        if encodes:
            seen = seen._replace(code=model.encode(frames["image"].index_select(1, envs))[0])
            view = model.view(seen.code).flatten(-2)
            losses["view"] = (view - truth[..., : OUTLOOK["view"]]).square().mean()
        first = steps.ended.view(len(truth), -1).index_select(1, envs)
        belief = model.follow(seen, first, self._actor.history[envs])
        outlook = model.outlook(belief)
        losses |= outlook_losses(model, belief, seen, first, outlook - truth)
        return losses, torch.cat([outlook.detach(), model.history_scale * belief.history], -1)

    def _look(self, rows: Tensor) -> Losses:
        frames = self._actor.frames
        image, truth = (frames[n].flatten(0, 1).index_select(0, rows) for n in ("image", "outlook"))
        view = truth[:, : OUTLOOK["view"]].unflatten(1, (2, BEAMS))
        return vision_losses(self._model, {"image": image, "view": view})
