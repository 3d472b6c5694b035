"""How the place network, the segmenter and the odometry learn."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from passerby.core.footage import UNLABELLED, Clip, Labelled, Pairs
from passerby.core.perception_settings import PerceptionSettings
from passerby.estimation.trajectories import steps_of
from passerby.methods.augment import recoloured, reframed
from passerby.methods.loop import Advance
from passerby.methods.model_losses import Losses
from passerby.methods.optimiser import Muon
from passerby.methods.supervised import Supervised
from passerby.methods.world_model import mirrored
from passerby.models.tensors import device_of
from passerby.perception.odometry import STEP_SCALE, OdometryNetwork
from passerby.perception.place import OFFSET_SCALE, PlaceNetwork
from passerby.perception.segmenter import Segmenter, as_blocks

_TEMPERATURE = 0.07
_NEIGHBOURHOODS = 3  # stretches of the data that a batch of places comes from
_STRETCH = 400  # pairs
_FEW = 2000  # pictures, below which they are also scaled and shifted
_WINDOW, _WINDOWS = 100, 16  # steps, and how many such in a batch
_MIRROR = np.array([1, -1, 1, -1, 1, -1], np.float32)  # of a step
_WEIGHTS = {"contrast": 1.0, "offset": 3.0, "labels": 1.0, "step": 1.0, "path": 3.0}


class _Perceiving(Supervised):
    """A picture, a pair or a sequence counts as a step."""

    updates = 8

    def __init__(self, learned: nn.Module, settings: PerceptionSettings, batch: int) -> None:
        super().__init__(Muon(learned.parameters()), settings.learning_rate, _WEIGHTS)
        self._learned = self.normed = learned
        self.samples, self._device = batch, device_of(learned)

    def advance(self, iteration: int, done: float) -> Advance:
        self._learned.train()
        return super().advance(iteration, done)

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(np.ascontiguousarray(values), device=self._device)


class PlaceLearning(_Perceiving):
    """Each view must pick the other view of its place out of the batch, and tell where it was
    taken from that one, if that is known."""

    def __init__(self, network: PlaceNetwork, pairs: Pairs, settings: PerceptionSettings) -> None:
        super().__init__(network, settings, min(settings.batch, len(pairs.places)))
        self._network, self._pairs = network, pairs

    def losses(self, random: np.random.Generator, mirror: bool) -> Losses:
        pairs, count = self._pairs, len(self._pairs.places)
        # Places in one town are the hardest to tell apart.
        firsts = random.choice(random.integers(count, size=_NEIGHBOURHOODS), self.samples)
        rows = (firsts + random.integers(_STRETCH, size=self.samples)) % count
        views = self._tensor(np.concatenate([pairs.first[rows], pairs.second[rows]]))
        if count < _FEW and pairs.offsets is None:  # it would change the offsets
            views = reframed(views, views[..., 0], 0.2)[0]
        first, second = self._learned(
            recoloured(mirrored("image", views) if mirror else views)
        ).chunk(2)
        is_near = (abs(pairs.places[rows, None] - pairs.places[rows]) < 1) & ~np.eye(
            len(rows), dtype=bool
        )
        logits = (first @ second.T / _TEMPERATURE).masked_fill(self._tensor(is_near), -1e4)
        own = torch.arange(len(rows), device=self._device)
        both = functional.cross_entropy(logits, own) + functional.cross_entropy(logits.T, own)
        if pairs.offsets is None:
            return {"contrast": both / 2}
        true = pairs.offsets[rows] / OFFSET_SCALE * (_MIRROR[[0, 1, 5]] if mirror else 1)
        offset = _error(self._network.offset(first, second), self._tensor(true))
        return {"contrast": both / 2, "offset": offset}


class SegmenterLearning(_Perceiving):
    def __init__(self, network: Segmenter, data: Labelled, settings: PerceptionSettings) -> None:
        super().__init__(network, settings, settings.batch)
        assert data.labels is not None
        self._images, self._labels = data.images, data.labels
        counts = np.bincount(data.labels[:2000].ravel(), minlength=256)[: network.classes]
        rarity = (counts / counts.sum() + 0.002) ** -0.4  # or small things would never be worth it
        self._class_weights = self._tensor(rarity.astype(np.float32))

    def losses(self, random: np.random.Generator, mirror: bool) -> Losses:
        rows = random.integers(len(self._images), size=self.samples)
        images, labels = self._tensor(self._images[rows]), self._tensor(self._labels[rows])
        if len(self._images) < _FEW:
            images, labels = reframed(images, labels, 0.5)
        if mirror:
            images, labels = mirrored("image", images), labels.flip(-1)
        logits, true = (
            self._learned(recoloured(images)).flatten(0, -2),
            as_blocks(labels).flatten().long(),
        )
        total = functional.cross_entropy(
            logits, true, self._class_weights, ignore_index=UNLABELLED, reduction="sum"
        )
        return {"labels": total / len(true) / self._class_weights.min()}


class MotionSeeing(_Perceiving):
    """The convolutions alone, on unrelated pairs of frames."""

    def __init__(
        self, network: OdometryNetwork, clips: list[Clip], settings: PerceptionSettings
    ) -> None:
        super().__init__(network.vision, settings, settings.batch)
        self._network, self._clips, self._steps = network, clips, _true_steps(clips)
        self._places = [(n, t) for n, clip in enumerate(clips) for t in range(len(clip.imu))]

    def losses(self, random: np.random.Generator, mirror: bool) -> Losses:
        rows = random.integers(len(self._places), size=self.samples)
        places = map(self._places.__getitem__, rows)
        pairs = self._tensor(np.stack([self._clips[n].images[t : t + 2] for n, t in places]))
        pairs = (pairs.flip(-1) if mirror else pairs).permute(0, 2, 3, 1).contiguous()
        true = self._tensor(self._steps[rows] * (_MIRROR if mirror else 1))
        return {"step": _error(self._network.look(pairs)[:, :6], true)}


class MotionFusing(_Perceiving):
    """All the rest, on sequences of what the frozen convolutions see."""

    def __init__(
        self, network: OdometryNetwork, clips: list[Clip], settings: PerceptionSettings
    ) -> None:
        rest = nn.ModuleList([network.inertial, network.fusion, network.output])
        self._lengths = np.array([len(clip.imu) for clip in clips])
        self._window = min(_WINDOW, int(self._lengths.max()))
        super().__init__(rest, settings, _WINDOWS)
        self._network, self._firsts = network, self._lengths.cumsum() - self._lengths
        columns = zip(*((network.watch(c.images), c.imu, c.intervals) for c in clips), strict=True)
        self._tables = [
            self._tensor(np.concatenate(each)).float() for each in (*columns, [_true_steps(clips)])
        ]

    def losses(self, random: np.random.Generator, mirror: bool) -> Losses:
        spare = self._lengths - self._window
        clips = random.choice(
            len(spare), _WINDOWS, p=self._lengths * (spare >= 0) / self._lengths[spare >= 0].sum()
        )
        starts = random.integers(spare[clips] + 1) * (
            random.random(_WINDOWS) > 0.25
        )  # some from the very start
        rows = self._tensor((self._firsts[clips] + starts)[:, None] + np.arange(self._window))
        *inputs, true = (table[rows] for table in self._tables)
        guess = self._network(*inputs)
        # Errors that do not cancel over a window are the ones that drift.
        return {"step": _error(guess, true), "path": _error(guess.mean(1), true.mean(1))}


def _true_steps(clips: list[Clip]) -> np.ndarray:
    steps = [steps_of(clip.poses) for clip in clips if clip.poses is not None]
    return (np.concatenate(steps) / STEP_SCALE).astype(np.float32)


def _error(guess: Tensor, true: Tensor) -> Tensor:
    return functional.smooth_l1_loss(guess, true, beta=0.05, reduction="none").sum(-1).mean()
