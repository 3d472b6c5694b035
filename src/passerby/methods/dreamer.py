"""`dreamer`: act, learn the world from a replay, and learn to act inside that model, by turns."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from passerby.core.settings import RunConfig
from passerby.methods import team
from passerby.methods.actor import success_of
from passerby.methods.experience import Experience
from passerby.methods.imagination import ImaginationLearner, Trajectories
from passerby.methods.loop import Advance
from passerby.methods.model_losses import Batch, Losses, state_space_losses, vision_losses, weighted
from passerby.methods.optimiser import Muon
from passerby.methods.supervised import rate_share
from passerby.methods.world_model import VISION_FRAMES, WINDOW_STEPS, loss_weights
from passerby.models.dreamer import DreamerAgent
from passerby.models.habit import HABIT_SIZE, next_habit
from passerby.models.tensors import device_of, to_arrays, to_tensors
from passerby.models.world_model import Belief, Seen
from passerby.rollout.heuristics import Straight
from passerby.scenes.scene import Scene
from passerby.store.checkpoint import Arrays, under, within
from passerby.tasks.camera import CameraTask

# Until the model can tell a free way from a blocked one, an actor in it learns only to stand still.
_WARM_UP_SHARE, _WARM_UP_UPDATES = 0.15, 400  # whichever comes first
_WARM_UP_VISION_UPDATES, _WARM_UP_NOISE = 4, 0.4
_VISION_RATE = 2.0  # times that of the dynamics


def model_losses(agent: DreamerAgent, batch: Batch) -> tuple[Losses, Belief, Tensor]:
    """From [B, T, ...] rows of the replay. Also returns the beliefs and their `state_of`."""
    model, first = agent.world_model, batch["first"]
    with torch.no_grad():
        code = model.encode(batch["image"])[0]
    seen = Seen(code, batch["goal"], batch["velocity"], batch["command"])
    followed = model.follow(seen, first)
    losses = state_space_losses(model, followed, seen, batch, torch.ones_like(first), ~first[:, 1:])
    state = agent.state_of(followed.belief)
    losses["reward"] = agent.reward.loss(agent.reward(state), batch["reward"]).mean()
    losses["continues"] = functional.binary_cross_entropy_with_logits(
        agent.continues(state)[..., 0], (~batch["terminated"]).float()
    )
    return losses, Belief(*(part.detach() for part in followed.belief)), state.detach()


def real_steps(batch: Batch, features: Tensor) -> Trajectories:
    """The replay's own steps. From an episode's last row to the next one's first is no step."""
    is_step = ~batch["first"].T[1:]
    goes_on = torch.cat([is_step[1:], is_step[-1:]])
    reward, continues = batch["reward"].T[1:], (~batch["terminated"].T[1:]).float()
    return Trajectories(features.transpose(0, 1), reward, continues, is_step.float(), goes_on)


class _Dream:
    def __init__(self, agent: DreamerAgent, belief: Belief, habit: Tensor) -> None:
        self._agent, self._belief, self._habit = agent, belief, habit

    def features(self) -> Tensor:
        return torch.cat([self._agent.state_of(self._belief), self._habit], -1)

    def step(self, action: Tensor) -> None:
        command = self._agent.command(action)
        self._belief = self._agent.world_model.imagine(self._belief, command, {}, sample=True)
        if not action.is_floating_point():
            self._habit = next_habit(self._habit, action)

    def outcomes(self, features: Tensor) -> tuple[Tensor, Tensor]:
        agent, state = self._agent, features[..., :-HABIT_SIZE]
        return agent.reward.mean(agent.reward(state)), agent.continues(state)[..., 0].sigmoid()


class Dreamer:
    """The replay is on the host, so the simulator runs on the CPU wherever the networks are."""

    def __init__(self, agent: DreamerAgent, scene: Scene, config: RunConfig) -> None:
        model, settings = agent.world_model, config.dreamer
        self._agent, self._settings, self._device = agent, settings, device_of(agent)
        self._weights, self._rate = loss_weights(model.settings), model.settings.learning_rate
        self._memory = agent.new_memory(settings.envs)
        task = CameraTask(
            scene,
            settings.envs,
            level="test",  # the easier levels have only slow people
            curriculum=False,
            seed=team.own_seed(config.seed),
            labels=model.settings.person_weight > 0,
        )
        self._experience = Experience(task, settings, self._notes())
        heads = [*agent.reward.parameters(), *agent.continues.parameters()]
        self._vision = Muon(model.vision.parameters())
        self._dynamics = Muon(
            [*model.dynamics_parameters(), *heads],
            plain=agent.reward.output.parameters(),
        )
        self._behaviour = ImaginationLearner(
            agent.behaviour,
            settings.horizon,
            settings.discount,
            settings.trace_decay,
            settings.entropy,
        )

    def advance(self, iteration: int, done: float) -> Advance:
        settings, random = self._settings, np.random.default_rng(torch.initial_seed())
        warming_up = done < _WARM_UP_SHARE and iteration < _WARM_UP_UPDATES
        rows = settings.steps_per_update if iteration else WINDOW_STEPS
        outcomes = [outcome for _ in range(rows) for outcome in self._act(warming_up)]
        rate = self._rate * rate_share(done)

        for _ in range(_WARM_UP_VISION_UPDATES if warming_up else 1):
            frames = self._sample(random, VISION_FRAMES, 1)
            seeing = vision_losses(self._agent.world_model, {k: v[:, 0] for k, v in frames.items()})
            self._vision.step(weighted(seeing, self._weights), _VISION_RATE * rate * (1 - done))

        batch = self._sample(random, self._agent.world_model.settings.windows, WINDOW_STEPS)
        losses, belief, state = model_losses(self._agent, batch)
        self._dynamics.step(weighted(losses, self._weights), rate)

        learned = {} if warming_up else self._learn_to_act(batch, belief, state, done)

        metrics = success_of(outcomes)
        metrics |= learned | {"episodes": len(outcomes)}
        metrics |= {name: loss.item() for name, loss in (seeing | losses).items()}
        return Advance(rows * settings.envs, rows * settings.envs, metrics)

    def _learn_to_act(
        self, batch: Batch, belief: Belief, state: Tensor, done: float
    ) -> dict[str, float]:
        starts = torch.randint(
            batch["first"].numel(), (self._settings.starts,), device=self._device
        )
        *start, habit, ended = (
            part.flatten(0, 1)[starts] for part in (*belief, batch["habit"], batch["terminated"])
        )
        return self._behaviour.update(
            _Dream(self._agent, Belief(*start), habit),
            (~ended).float(),
            self._settings.learning_rate * rate_share(done),
            real_steps(batch, torch.cat([state, batch["habit"]], -1)),
        )

    @torch.no_grad()
    def _act(self, warming_up: bool) -> list[int]:
        """One row of experience. Returns the outcomes of the episodes that ended."""
        agent, experience = self._agent, self._experience
        observation = to_tensors(experience.task.observation, self._device)
        action = agent.behaviour.actor(*agent.perceive(observation, self._memory)).sample()
        if warming_up:
            action = self._towards_goal(action)
        agent.remember(action, self._memory)
        agent.forget(torch.as_tensor(experience.ended, device=self._device), self._memory)
        experience.step(self._notes())
        return experience.task.scores["outcome"][experience.ended].tolist()

    def _towards_goal(self, noise: Tensor) -> Tensor:
        """What `straight` would do, disturbed by the untrained actor's actions."""
        task = self._experience.task
        action = torch.as_tensor(Straight(task.robot).act(task.observation), device=self._device)
        if noise.is_floating_point():
            return self._agent.moves[action] / self._agent.limits + _WARM_UP_NOISE * noise
        return torch.where(
            torch.rand(len(noise), device=self._device) < _WARM_UP_NOISE, noise, action
        )

    def _notes(self) -> Arrays:
        return to_arrays({name: self._memory[name] for name in ("command", "habit")})

    def _sample(self, random: np.random.Generator, count: int, length: int) -> Batch:
        batch = to_tensors(self._experience.replay.sample(random, count, length), self._device)
        if self._agent.world_model.settings.targets == "images":
            del batch["view"], batch["room"]
        return batch

    def _parts(self) -> dict[str, Muon | ImaginationLearner | Experience]:
        return {
            "vision": self._vision,
            "dynamics": self._dynamics,
            "behaviour": self._behaviour,
            "experience": self._experience,
        }

    def state(self) -> Arrays:
        state = under("memory", to_arrays(self._memory))
        for name, part in self._parts().items():
            state |= under(name, part.state())
        return state

    def restore(self, state: Arrays) -> None:
        for name, part in to_tensors(within("memory", state)).items():
            self._memory[name].copy_(part)
        for name, own in self._parts().items():
            own.restore(within(name, state))
