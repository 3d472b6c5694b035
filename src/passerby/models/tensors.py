"""Between torch's tensors and the arrays that the simulator and the store use."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor


def to_tensors(arrays: Mapping[str, np.ndarray]) -> dict[str, Tensor]:
    """The tensors share the arrays' memory."""
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def to_arrays(tensors: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
    return {name: tensor.numpy(force=True) for name, tensor in tensors.items()}
