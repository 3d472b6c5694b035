"""`ditto`: start dreams from the teacher's states, and reward staying like the teacher.

The reward compares deterministic states, as published. But h mostly says what is round the agent,
which its actions hardly change, so the state here also carries its own pose and velocity.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from passerby.core.imitation_settings import ImitationSettings
from passerby.methods.demonstrations import Demonstrations
from passerby.methods.imagination import ImaginationLearner
from passerby.methods.loop import Advance
from passerby.methods.supervised import rate_share
from passerby.models.distributions import symlog
from passerby.models.habit import next_habit
from passerby.models.imitation import GLANCES, LatentPupil
from passerby.store.checkpoint import Arrays

Rewards = dict[str, dict[str, float]]

_OCTAVES = 2.0, 4.0, 8.0, 16.0, 32.0, 64.0  # times the model's `own_scales`
_UPDATES = 4  # per iteration
_DARING = 5.0  # its weight
_FARTHEST_END = 40  # steps


def likeness(own: Tensor, taught: Tensor) -> Tensor:
    """DITTO's reward: 1 where two states are equal, and less as their directions or sizes part."""
    sizes = torch.maximum(own.square().sum(-1), taught.square().sum(-1))
    return (own * taught).sum(-1) / sizes.clamp(min=1e-12)


def deterministic_state(history: Tensor, own: Tensor, own_share: float) -> Tensor:
    """h, and waves of the agent's `own` pose and velocity. As waves they keep their size, so that
    `likeness` falls with an error in the same way wherever the agent is."""
    phases = (own[..., None] / own.new_tensor(_OCTAVES)).flatten(-2)
    waves = torch.cat([phases.cos(), phases.sin()], -1) * (own_share / phases.shape[-1]) ** 0.5
    return torch.cat([history * ((1 - own_share) * 4 / history.shape[-1]) ** 0.5, waves], -1)


def after(pose: Tensor, shift: Tensor) -> Tensor:
    """[..., 3] each: x, y and yaw after moving ahead, to the left and round."""
    (ahead, left, turn), cos, sin = shift.unbind(-1), pose[..., 2].cos(), pose[..., 2].sin()
    return pose + torch.stack([cos * ahead - sin * left, sin * ahead + cos * left, turn], -1)


class Shadowing:
    """Dreams that start at these rows, beside what the teacher did from there. Poses are in the
    frame of the start."""

    def __init__(
        self,
        agent: LatentPupil,
        shown: Demonstrations,
        rows: Tensor,
        horizon: int,
        own_share: float,
    ) -> None:
        self._agent, self._model, self._share = agent, agent.world_model, own_share
        self._belief, self._habit, self._left = (
            shown.belief(rows),
            shown.habit[rows],
            shown.left[rows],
        )
        steps = torch.arange(horizon + max(GLANCES) + 1, device=rows.device)[:, None]
        self.rows = rows + torch.minimum(steps, self._left)
        velocity = shown.velocity[self.rows]
        shifts = self._model.shift(velocity[:-1], shown.command[self.rows[:-1]], velocity[1:])
        poses = [torch.zeros_like(shifts[0])]
        for shift in shifts * (steps[:-1] < self._left)[..., None]:
            poses.append(after(poses[-1], shift))
        self._scales, self._pose = shifts.new_tensor(self._model.own_scales), poses[0]
        self._taught = torch.cat([torch.stack(poses), velocity], -1) / self._scales
        self._taught_history = shown.history(self.rows[1 : horizon + 1])
        with torch.no_grad():
            before = self.rows[:horizon]
            self._taught_daring = self._model.daring(shown.belief(before), shown.command[before])
        self._own, self._history, self._daring = [self._taught[0]], list[Tensor](), list[Tensor]()

    def features(self) -> Tensor:
        step = len(self._history)
        gaps = [symlog(self._taught[step + ahead] - self._own[-1]) / 2 for ahead in GLANCES]
        left = (self._left[:, None] - step).clamp(0, _FARTHEST_END) / _FARTHEST_END
        return torch.cat([*gaps, left, self._agent.state_of(self._belief), self._habit], -1)

    def step(self, action: Tensor) -> None:
        command, before = self._agent.command(action), self._belief.velocity
        self._daring.append(self._model.daring(self._belief, command))
        self._belief = belief = self._model.imagine(self._belief, command, {})
        self._pose = after(self._pose, self._model.shift(before, command, belief.velocity))
        self._own.append(torch.cat([self._pose, belief.velocity], -1) / self._scales)
        self._history.append(belief.history)
        if not action.is_floating_point():
            self._habit = next_habit(self._habit, action)

    def rewards(self) -> tuple[Tensor, Tensor]:
        """[steps, B]: DITTO's, and whether the teacher took that step too. Unlike `daring` costs
        too, so that an error towards an obstacle is worse than one away from it."""
        steps, share = len(self._history), self._share
        own = deterministic_state(torch.stack(self._history), torch.stack(self._own[1:]), share)
        taught = deterministic_state(self._taught_history, self._taught[1 : steps + 1], share)
        rashness = (torch.stack(self._daring) - self._taught_daring).square().sum(-1)
        is_shown = self._left > torch.arange(steps, device=own.device)[:, None]
        return likeness(own, taught) - _DARING * share * rashness, is_shown

    def outcomes(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Less 1, so that values lie near zero, where the critic is finest."""
        reward, is_shown = self.rewards()
        steps = torch.arange(1, len(reward) + 1, device=reward.device)[:, None]
        return (reward - 1) * is_shown, (self._left > steps).float()


class Ditto:
    def __init__(
        self, agent: LatentPupil, shown: Demonstrations, settings: ImitationSettings
    ) -> None:
        self._agent, self._shown, self._settings = agent, shown, settings
        terms = settings.horizon, settings.discount, settings.trace_decay, settings.entropy
        self._learner = ImaginationLearner(agent.behaviour, *terms, agent.hints)

    def advance(self, iteration: int, done: float) -> Advance:
        settings, random = self._settings, np.random.default_rng(torch.initial_seed())
        rate = settings.learning_rate * rate_share(done)
        self._learner.entropy = settings.entropy * (1 - done)
        for _ in range(_UPDATES):
            rows = self._shown.sample(random, settings.starts)
            dream = Shadowing(self._agent, self._shown, rows, settings.horizon, settings.own_share)
            metrics = self._learner.update(dream, torch.ones_like(rows).float(), rate)
        reward, is_shown = dream.rewards()
        return Advance(0, _UPDATES, {"likeness": reward[is_shown].mean().item()} | metrics)

    def state(self) -> Arrays:
        return self._learner.state()

    def restore(self, state: Arrays) -> None:
        self._learner.restore(state)


@torch.no_grad()
def rewards_by_actions(
    agent: LatentPupil, shown: Demonstrations, settings: ImitationSettings, dreams: int = 2000
) -> Rewards:
    """The mean reward in dreams, by the state that is compared and by who acts."""
    random = np.random.default_rng(0)
    rows, actor = shown.sample(random, dreams), agent.behaviour.actor

    def any_actions() -> Tensor:
        if shown.action.is_floating_point():
            return torch.as_tensor(random.uniform(-1, 1, shown.action[rows].shape)).to(shown.action)
        return torch.as_tensor(random.integers(len(agent.moves), size=dreams)).to(shown.action)

    drivers: dict[str, Callable[[Shadowing, int], Tensor]] = {
        "teacher": lambda dream, step: shown.action[dream.rows[step]],
        "policy": lambda dream, step: actor(dream.features()[:, agent.hints :]).mode,
        "another episode's": lambda dream, step: shown.action[dream.rows[step].roll(1)],
        "random": lambda dream, step: any_actions(),
    }
    means: Rewards = {}
    for state, own_share in {"as trained": settings.own_share, "h alone": 0.0}.items():
        for name, act in drivers.items():
            dream = Shadowing(agent, shown, rows, settings.horizon, own_share)
            for step in range(settings.horizon):
                dream.step(act(dream, step))
            reward, is_shown = dream.rewards()
            means.setdefault(state, {})[name] = reward[is_shown].mean().item()
    return means
