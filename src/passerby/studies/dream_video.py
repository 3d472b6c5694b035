"""Videos of dreams, beside the truth."""

import numpy as np
import torch

from passerby.models.latent import LatentAgent
from passerby.models.tensors import to_tensors
from passerby.models.world_model import Seen, WorldModel
from passerby.store.episodes import Episode
from passerby.studies.dream_error import CONTEXT
from passerby.studies.encoding import panel

_MOST_DREAMED = 80  # frames


@torch.no_grad()
def policy_dream_frames(
    agent: LatentAgent, episode: Episode, context: int = CONTEXT
) -> list[np.ndarray]:
    """A teacher's episode, beside the agent going on from its first frames inside its own model."""
    model, memory, frames = agent.world_model, agent.new_memory(1), []
    tensors = to_tensors(
        {name: episode[name][:, None] for name in ("image", "goal", "velocity", "action")}
    )
    for step, truth in enumerate(episode["image"][: context + _MOST_DREAMED]):
        if step < context:
            memory["command"] = tensors["action"][max(step - 1, 0)] * (step > 0)
            seen = tensors["goal"][step], tensors["velocity"][step], memory["command"]
            belief = model.observe(Seen(model.encode(tensors["image"][step])[0], *seen), memory)
        else:
            percept = torch.cat([agent.state_of(belief), memory["habit"]], -1)
            agent.remember(agent.best_action((percept,)), memory)
            belief = model.imagine(belief, memory["command"], memory)
        picture = (model.decode(model.code_of(belief))[0].clamp(0, 1) * 255).byte().numpy()
        caption = "watching" if step < context else f"its own dream, {step - context + 1} steps on"
        frames.append(np.hstack([panel(truth, "the teacher"), panel(picture, caption)]))
    return frames


@torch.no_grad()
def dream_frames(model: WorldModel, episode: Episode, context: int = CONTEXT) -> list[np.ndarray]:
    """The truth beside what the model imagines from the first frames and the true actions."""
    actions = torch.from_numpy(episode["action"][None, : context + _MOST_DREAMED - 1])
    images, goal, velocity = (
        torch.from_numpy(episode[name][None, :context]) for name in ("image", "goal", "velocity")
    )
    imagined = model.decode(model.code_of(model.dream(images, goal, velocity, actions))[0])
    frames = []
    for step, picture in enumerate((imagined.clamp(0, 1) * 255).byte().numpy()):
        caption = "watching" if step < context else f"dreaming, {step - context + 1} steps on"
        frames.append(np.hstack([panel(episode["image"][step], "truth"), panel(picture, caption)]))
    return frames
