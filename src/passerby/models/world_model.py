"""What all world models share: a frame becomes a code, and codes and actions become a belief."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor, nn

from passerby.core.bodies import Body
from passerby.core.robot import Robot
from passerby.core.route import RouteCar
from passerby.core.settings import WorldModelSettings
from passerby.models.images import image_decoder, image_encoder
from passerby.models.summaries import summary
from passerby.models.transformer import Memory
from passerby.models.vectors import mlp
from passerby.tasks.geometry import BEAMS

IMAGE = ("image",)


class Belief(NamedTuple):
    """The model's state after a frame. All share their leading axes."""

    latent: Tensor  # z
    history: Tensor  # h: what it remembers
    goal: Tensor  # this and the next are as the task observes them
    velocity: Tensor


class Seen(NamedTuple):
    """A frame as the dynamics take it. All share their leading axes."""

    code: Tensor
    goal: Tensor
    velocity: Tensor
    last_action: Tensor  # the command that led here; zero at the start


class WorldModel(nn.Module, ABC):
    limits: Tensor
    latent_size: int
    history_scale = 1.0
    """Brings h to about the size of a controller's other inputs."""
    kinds, range_unit = 2, 1.0
    """Of things whose nearness it learns, and the metres that count as one in that nearness."""
    mirrors = True
    """Whether its world with left and right swapped is as likely."""

    def __init__(
        self, settings: WorldModelSettings, robot: Body, senses: tuple[str, ...] = IMAGE
    ) -> None:
        """`senses` are the fields that make a frame's code. Any but an image are their own code,
        as a `summary`."""
        super().__init__()
        self.settings, self.senses, code = settings, senses, settings.latent
        self.geometry_size, self.vision = 2 * self.kinds * BEAMS, nn.ModuleDict()
        self.register_buffer("limits", torch.from_numpy(robot.limits), persistent=False)
        if isinstance(robot, Robot) and robot.camera.yaw:
            self.mirrors = False  # its mirror image would look the other way
        if senses == IMAGE and not isinstance(robot, RouteCar):
            encoder = image_encoder(settings, robot.resolution)
            self.vision["encoder"] = nn.Sequential(encoder, nn.Linear(encoder.size, 2 * code))
            self.vision["decoder"] = image_decoder(settings, code, robot.resolution)
        self.vision["view"] = mlp(code, 128, self.kinds * BEAMS)

    def code(self, observation: dict[str, Tensor]) -> Tensor:
        if self.senses == IMAGE:
            return self.encode(observation["image"])[0]
        return summary({name: observation[name] for name in self.senses if name in observation})

    def encode(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """[..., H, W, 3] uint8 to the mean and log-variance of their codes."""
        both = self.vision["encoder"](images.flatten(0, -4)).unflatten(0, images.shape[:-3])
        mean, log_variance = both.chunk(2, dim=-1)
        return mean, log_variance - 6  # start with little noise, so that codes are useful at once

    def decode(self, code: Tensor) -> Tensor:
        """[..., H, W, 3], about 0-1."""
        return self.vision["decoder"](code.flatten(0, -2)).unflatten(0, code.shape[:-1])

    def view(self, code: Tensor) -> Tensor:
        """[..., kinds, BEAMS]: the nearness of solids and of people across the image."""
        return self.vision["view"](code).unflatten(-1, (-1, BEAMS))

    def dynamics_parameters(self) -> list[nn.Parameter]:
        return [p for name, p in self.named_parameters() if not name.startswith("vision.")]

    @abstractmethod
    def new_memory(self, count: int) -> Memory: ...

    @abstractmethod
    def forget(self, where: Tensor, memory: Memory) -> None:
        """New episodes have begun where the mask is true."""

    @abstractmethod
    def observe(self, seen: Seen, memory: Memory) -> Belief:
        """Take in one more frame of [B, ...], and update `memory` in place."""

    @abstractmethod
    def imagine(self, belief: Belief, action: Tensor, memory: Memory) -> Belief:
        """The expected belief after a command. From then on `memory` is that of the dream."""

    @abstractmethod
    def code_of(self, belief: Belief) -> Tensor:
        """What `decode` makes the believed image of."""

    @abstractmethod
    def geometry(self, belief: Belief) -> Tensor:
        """[..., kinds, 2 x BEAMS]: for solids and for people, their nearness across the image and
        then all round the robot, seen or not."""

    def features(self, belief: Belief, kind: str = "geometry") -> Tensor:
        """[..., feature_size(kind)]: what a controller steers by."""
        if kind == "z":
            return belief.latent
        present = self.geometry(belief).flatten(-2) if kind == "geometry" else belief.latent
        return torch.cat([present, self.history_scale * belief.history], -1)

    def feature_size(self, kind: str = "geometry") -> int:
        present = self.geometry_size if kind == "geometry" else self.latent_size
        return present + (0 if kind == "z" else self.settings.width)

    @torch.no_grad()
    def dream(self, images: Tensor, goal: Tensor, velocity: Tensor, actions: Tensor) -> Belief:
        """Watch the first C frames of episodes, [B, C, ...], then imagine the rest from `actions`
        [B, T, 3] alone. Returns the beliefs about frames 0 to T."""
        memory, beliefs, codes = self.new_memory(len(images)), [], self.encode(images)[0]
        for t, action in enumerate(last_actions(actions).unbind(1)):
            if t < images.shape[1]:
                belief = self.observe(Seen(codes[:, t], goal[:, t], velocity[:, t], action), memory)
            else:
                belief = self.imagine(belief, action, memory)
            beliefs.append(belief)
        return stacked(beliefs)


def last_actions(actions: Tensor) -> Tensor:
    """[B, T, 3] actions to the one before each of the T + 1 frames."""
    return nn.functional.pad(actions, (0, 0, 1, 0))


def stacked(beliefs: list[Belief]) -> Belief:
    """[B, ...] each, to [B, T, ...]."""
    return Belief(*(torch.stack(parts, 1) for parts in zip(*beliefs, strict=True)))
