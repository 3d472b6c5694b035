"""The processes that train one run together under `torchrun`. Alone, all of this does nothing."""

import importlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numba
import numpy as np
import safetensors.numpy
import torch
from torch import Tensor, distributed

from passerby.core.errors import InputError
from passerby.core.progress import console
from passerby.core.seeding import derive_seed
from passerby.store.checkpoint import Arrays


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def own_seed(seed: int) -> int:
    return derive_seed(seed, "rank", rank()) if rank() else seed


@contextmanager
def joined(device: str) -> Iterator[None]:
    """Join the other ranks, if there are any, and take a share of this machine."""
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield
        return
    if device == "cuda":
        from numba import cuda

        if int(os.environ["LOCAL_RANK"]) >= torch.cuda.device_count():
            raise InputError("there are more ranks than GPUs here; lower --nproc-per-node")
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        cuda.select_device(int(os.environ["LOCAL_RANK"]))
    threads = max(numba.get_num_threads() // int(os.environ.get("LOCAL_WORLD_SIZE", "1")), 1)
    numba.set_num_threads(threads)
    torch.set_num_threads(threads)
    # Optimisers import this, and it then keeps the group that exists for ever. The group's threads
    # would outlive it, and now and then abort a rank as Python exits.
    importlib.import_module("torch.distributed.nn")
    distributed.init_process_group("cpu:gloo,cuda:nccl" if device == "cuda" else "gloo")
    console.quiet = rank() > 0
    try:
        yield
    finally:
        distributed.destroy_process_group()


def average(tensors: Sequence[Tensor]) -> None:
    """Replace each by its mean over the ranks, in one exchange."""
    if size() > 1 and tensors:
        flat = torch.cat([tensor.flatten() for tensor in tensors]) / size()
        distributed.all_reduce(flat)
        for tensor, mean in zip(tensors, flat.split([t.numel() for t in tensors]), strict=True):
            tensor.copy_(mean.view(tensor.shape))


def total(*values: float) -> list[float]:
    sums = torch.tensor(values, dtype=torch.float64)
    if size() > 1:
        distributed.all_reduce(sums)
    return sums.tolist()


def gathered(arrays: Arrays) -> list[Arrays]:
    """Every rank's arrays."""
    if size() == 1:
        return [arrays]
    own = safetensors.numpy.save({name: np.asarray(a, order="C") for name, a in arrays.items()})
    return [safetensors.numpy.load(_broadcast(own, source)) for source in range(size())]


def led(work: Callable[[], str | None]) -> str:
    """Rank 0 does the work while the others wait. All get its answer, or its error."""
    if size() == 1:
        return work() or ""
    try:
        answer = "+" + (work() or "") if rank() == 0 else ""
    except (InputError, OSError) as error:
        answer = f"-{error}"
    answer = _broadcast(answer.encode(), 0).decode()
    if answer[0] == "-":
        raise InputError(answer[1:])
    return answer[1:]


def _broadcast(content: bytes, source: int) -> bytes:
    length = torch.tensor([len(content)])
    distributed.broadcast(length, source)
    buffer = bytearray(content if rank() == source else int(length))
    distributed.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), source)
    return bytes(buffer)
