"""Odometry from a camera and an IMU: five convolutions on each pair of frames, an LSTM on the
samples between them, an LSTM that fuses the two, and three linear layers.

A step is a translation and a rotation vector, in units of STEP_SCALE. The layers only correct what
is known outright: the convolutions' own guess at the translation, and the gyroscope's integral.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn

from passerby.core.footage import Clip
from passerby.core.perception_settings import PerceptionSettings
from passerby.estimation.trajectories import composed
from passerby.models.tensors import device_of
from passerby.models.vectors import mlp, quiet
from passerby.perception.layers import convolution, in_batches, standardised

STEP_SCALE = np.repeat(np.array([0.5, 0.02], np.float32), 3)  # metres and radians

_FORMS = {  # the convolutions' channels, and the sizes of what is seen, felt and remembered
    "small": ((24, 32, 48, 48, 32), 32, 16, 64),
    "paper": ((64, 128, 256, 512, 512), 512, 128, 1024),
}
_STRIDES = 4, 2, 1, 2, 1
_IMU_REST, _IMU_SCALE = (0, 0, 9.81, 0, 0, 0), (2, 2, 2, 0.2, 0.2, 0.2)


class OdometryNetwork(nn.Module):
    def __init__(self, settings: PerceptionSettings) -> None:
        super().__init__()
        self.size = settings.width, settings.height
        self.sees, self.feels = settings.sensors != "imu", settings.sensors != "camera"
        channels, seen, felt, hidden = _FORMS[settings.network]
        self.vision = nn.Sequential()
        for inputs, outputs, stride in zip((2, *channels), channels, _STRIDES, strict=False):
            self.vision.extend(
                [
                    *convolution(inputs, outputs, 2 * stride - 1 if stride > 2 else 3, stride),
                    nn.ReLU(True),
                ]
            )
        cells = math.prod(math.ceil(side / math.prod(_STRIDES)) for side in self.size)
        self.vision.extend([nn.Flatten(), mlp(cells * channels[-1], 4 * seen, seen)])
        self.inertial = nn.LSTM(6, felt, batch_first=True)
        self.fusion = nn.LSTM(seen + felt + 6, hidden, batch_first=True)
        self.output = quiet(mlp(hidden + seen + 6, hidden, hidden, 6))
        self._seen = seen

    def look(self, pairs: Tensor) -> Tensor:
        """[B, H, W, 2] uint8 to features, of which the first six guess at the step."""
        return self.vision(standardised(pairs))

    def watch(self, images: np.ndarray) -> np.ndarray:
        """`look` at each step of [T, H, W] frames."""
        return self.look_at(np.lib.stride_tricks.sliding_window_view(images, 2, 0))

    def look_at(self, pairs: np.ndarray) -> np.ndarray:
        if not self.sees:
            return np.zeros((len(pairs), self._seen), np.float32)
        return in_batches(self.vision, self.look, pairs)

    def forward(
        self, seen: Tensor, imu: Tensor, intervals: Tensor, kept: Tensor | None = None
    ) -> Tensor:
        """[B, T, 6] steps, from features, [B, T, samples, 6] readings and [B, T] seconds. To go on
        from an earlier call, give what it has `kept`: [2, 1, B, hidden], updated in place."""
        scaled = (imu - imu.new_tensor(_IMU_REST)) / imu.new_tensor(_IMU_SCALE) * self.feels
        felt, mean = self.inertial(scaled.flatten(0, 1))[0][:, -1], scaled.mean(2)
        both = torch.cat([seen, felt.unflatten(0, imu.shape[:2]), mean], -1)
        memory, last = self.fusion(both, None if kept is None else kept.unbind())
        if kept is not None:
            kept.copy_(torch.stack(last))
        turned = imu[..., 3:].mean(2) * intervals[..., None] / float(STEP_SCALE[3])
        known = torch.cat([seen[..., :3], turned if self.feels else seen[..., 3:6]], -1)
        return known + self.output(torch.cat([memory, seen, mean], -1))

    @torch.no_grad()
    def follow(self, clip: Clip) -> np.ndarray:
        """[T, 4, 4]: the camera's poses, from the origin."""
        inputs = self.watch(clip.images), clip.imu, clip.intervals
        tensors = (
            torch.tensor(each, dtype=torch.float32, device=device_of(self))[None] for each in inputs
        )
        steps = self(*tensors)[0].numpy(force=True).astype(float) * STEP_SCALE
        half = np.linalg.norm(steps[:, 3:], axis=1, keepdims=True) / 2
        quaternions = np.hstack([steps[:, 3:] / 2 * np.sinc(half / np.pi), np.cos(half)])
        return composed(steps[:, :3], quaternions)
