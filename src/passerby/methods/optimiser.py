"""AdamW with gradient clipping, and a state that is plain arrays."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from passerby.methods import team
from passerby.store.checkpoint import Arrays, under, within


class Optimiser:
    def __init__(
        self,
        parameters: Iterable[nn.Parameter],
        max_norm: float | None,
        epsilon: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        self._parameters, self._max_norm = list(parameters), max_norm
        self._shared = self._parameters  # whose gradients the ranks average
        self._adam = torch.optim.AdamW(
            self._parameters, betas=(0.9, 0.99), eps=epsilon, weight_decay=weight_decay, fused=True
        )

    def step(self, loss: Tensor, learning_rate: float) -> None:
        self._adam.param_groups[0]["lr"] = learning_rate
        self._adam.zero_grad()
        loss.backward()
        team.average([p.grad for p in self._shared if p.grad is not None])
        if self._max_norm is not None:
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


class Muon(Optimiser):
    """Weight matrices take orthogonalised momentum steps. Other parameters take Adam's, and so
    do the `plain` matrices."""

    def __init__(
        self,
        parameters: Iterable[nn.Parameter],
        plain: Iterable[Tensor] = (),
        decay: float = 0.0,
    ) -> None:
        """The matrices shrink by `decay` times the learning rate in each step."""
        self._decay = decay
        parameters, plain = list(parameters), set(plain)
        plain |= {p for p in parameters if p.dim() < 2 or len(p) < 16}
        self._matrices = [p for p in parameters if p not in plain]
        self._momenta = [torch.zeros_like(matrix) for matrix in self._matrices]
        super().__init__([p for p in parameters if p in plain], max_norm=1.0)
        self._shared = parameters

    def step(self, loss: Tensor, learning_rate: float) -> None:
        super().step(loss, learning_rate)
        with torch.no_grad():
            for matrix, momentum in zip(self._matrices, self._momenta, strict=True):
                gradient, matrix.grad = matrix.grad, None
                if gradient is None:  # a head that has no targets
                    continue
                ahead = gradient.lerp(momentum.lerp_(gradient, 0.1), 0.9).flatten(1)
                like_adam = 0.2 * max(ahead.shape) ** 0.5  # so that one learning rate suits both
                matrix.mul_(1 - learning_rate * self._decay).sub_(
                    orthogonalised(ahead).view(matrix.shape), alpha=learning_rate * like_adam
                )

    def state(self) -> Arrays:
        momenta = {
            str(index): momentum.numpy(force=True) for index, momentum in enumerate(self._momenta)
        }
        return under("adam", super().state()) | under("momentum", momenta)

    def restore(self, arrays: Arrays) -> None:
        super().restore(within("adam", arrays))
        for index, momentum in enumerate(self._momenta):
            momentum.copy_(torch.from_numpy(arrays[f"momentum/{index}"]))


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values brought near 1, by Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(
            gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
        )
    return matrix


@torch.no_grad()
def follow(slow: nn.Module, quick: nn.Module, rate: float) -> None:
    torch._foreach_lerp_(list(slow.parameters()), list(quick.parameters()), rate)
