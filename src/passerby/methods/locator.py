"""Training the locator on skeletons of the simulator's figure, and on nothing real."""

from typing import Any, NamedTuple

import numpy as np
import torch

from passerby.core.seeding import derive_seed
from passerby.core.sight import JOINTS
from passerby.estimation.locating import INTERVAL, has_enough
from passerby.methods.model_losses import Losses
from passerby.methods.optimiser import Optimiser
from passerby.methods.supervised import Supervised
from passerby.models.tensors import device_of
from passerby.perception.locator import LocatorNetwork
from passerby.scenes.skeleton import placed, pose_angles, skeletons

_BATCH, _RATE = 512, 3e-3
_HEIGHTS, _HEIGHT_SPREAD = (1.78, 1.65), 0.07
_MISJUDGED = 0.035  # a detector also errs in a whole skeleton's size, and not everyone is an adult


class Skeletons(NamedTuple):
    slopes: np.ndarray  # [N, JOINTS, 2] as a detector might give them
    forward: np.ndarray
    facing: np.ndarray


def draw_skeletons(random: np.random.Generator, count: int) -> Skeletons:
    """From 1 to 40 m, by cameras 0.1 to 2.5 m high and a little tilted. Those that show too little
    are left out."""
    normal, uniform = random.normal, random.uniform
    angles = random.choice(pose_angles(), count) + normal(0, [0.08, 0.08, 0.2, 0.35], (count, 2, 4))
    joints = skeletons(angles, normal(1, [0.04, 0.04, 0.04, 0.06, 0.12], (count, 5)))
    joints[..., :2] += joints[..., 2:] * normal(0, [0.04, 0.02], (count, 1, 2))  # a lean
    forward, facing = np.exp(uniform(0, np.log(40), count)), uniform(-np.pi, np.pi, count)
    heights = normal(random.choice(_HEIGHTS, count), _HEIGHT_SPREAD)
    heights *= np.exp(_MISJUDGED * random.standard_t(4, count).clip(-8, 8))
    hidden = _hidden(random, joints, facing)
    error = np.exp(uniform(np.log(0.003), np.log(0.03), (count, 1, 1)))
    joints += error * random.standard_t(5, joints.shape)
    points = placed(joints, forward * (1 + 1j * uniform(-1, 1, count)), facing, heights)
    sight = points[..., 0] + 1j * (points[..., 2] - uniform(0.1, 2.5, (count, 1)))
    sight *= np.exp(1j * normal(0, 0.03, (count, 1)))
    slopes = np.stack([points[..., 1], sight.imag], -1) / sight.real.clip(0.2)[..., None]
    slopes[hidden] = np.nan
    return Skeletons(*(each[has_enough(slopes)] for each in (slopes, forward, facing)))


def _hidden(random: np.random.Generator, joints: np.ndarray, facing: np.ndarray) -> np.ndarray:
    """[N, JOINTS]. A quarter of people are cut from below or above. Detectors also lose single
    joints, and most of all a face that is turned away."""
    count, heights = len(joints), joints[..., 2]
    kind, level = random.random((2, count, 1))
    hidden = ((kind < 0.2) & (heights < 0.45 * level)) | ((kind > 0.95) & (heights > 0.78))
    hidden |= random.random((count, JOINTS)) < 0.3 * random.random((count, 1)) ** 3
    hidden[:, :3] |= random.random((count, 1)) < 0.1 + 0.6 * (np.cos(facing)[:, None] > 0.2)
    return hidden


class LocatorLearning(Supervised):
    samples = _BATCH

    def __init__(self, network: LocatorNetwork) -> None:
        optimiser = Optimiser(network.parameters(), max_norm=1.0)
        super().__init__(optimiser, _RATE, {"distance": 1.0, "heading": 1.0})
        self._network = self.normed = network.train()

    def losses(self, random: np.random.Generator, mirror: bool) -> Losses:
        drawn = draw_skeletons(random, _BATCH)
        turn = drawn.facing - np.arctan(np.nanmean(drawn.slopes[..., 0], 1))
        slopes, true, turn = (
            torch.tensor(each, dtype=torch.float32, device=device_of(self._network))
            for each in (drawn.slopes, drawn.forward, turn)
        )
        forward, log_error, heading = self._network(slopes)
        return {
            "distance": ((1 - forward / true).abs() * (-log_error).exp() + log_error).mean(),
            "heading": (heading - torch.stack([turn.cos(), turn.sin()], -1)).abs().mean(),
        }


def locator_errors(network: LocatorNetwork, count: int) -> dict[str, Any]:
    """On skeletons that training never drew."""
    drawn = draw_skeletons(np.random.default_rng(derive_seed("test", "skeletons")), count)
    forward, spread, facing = network.eval().locate(drawn.slopes)
    return {
        "skeletons": len(forward),
        "relative_error": float(abs(forward / drawn.forward - 1).mean()),
        "within_interval": float(
            np.mean(abs(forward - drawn.forward) < INTERVAL * spread * forward)
        ),
        "heading_error": float(np.median(abs(np.angle(np.exp(1j * (facing - drawn.facing)))))),
    }
