"""Adam with gradient clipping, and a state that is plain arrays."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from passerby.store.checkpoint import Arrays


class Optimiser:
    def __init__(
        self, parameters: Iterable[nn.Parameter], max_norm: float, epsilon: float = 1e-8
    ) -> None:
        self._parameters, self._max_norm = list(parameters), max_norm
        self._adam = torch.optim.Adam(self._parameters, betas=(0.9, 0.99), eps=epsilon, fused=True)

    def step(self, loss: Tensor, learning_rate: float) -> None:
        self._adam.param_groups[0]["lr"] = learning_rate
        self._adam.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._parameters, self._max_norm, foreach=True)
        self._adam.step()

    def state(self) -> Arrays:
        return {
            f"{index}.{name}": tensor.numpy(force=True)
            for index, moments in self._adam.state_dict()["state"].items()
            for name, tensor in moments.items()
        }

    def restore(self, arrays: Arrays) -> None:
        state: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, array in arrays.items():
            index, name = key.split(".")
            tensor = torch.tensor(array)
            if name != "step":  # the fused step needs moments laid out like their parameter
                tensor = torch.empty_like(self._parameters[int(index)]).copy_(tensor)
            state[int(index)][name] = tensor
        self._adam.load_state_dict(self._adam.state_dict() | {"state": state})
