"""bfloat16, which makes small networks two to three times as quick where a processor has it."""

import torch
from torch import Tensor

_CPU_HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def quick_maths(device: torch.device) -> torch.autocast:
    """Weights may change within it."""
    is_quick = _CPU_HAS_BFLOAT16 if device.type == "cpu" else torch.cuda.is_bf16_supported(False)
    return torch.autocast(device.type, torch.bfloat16, enabled=is_quick, cache_enabled=False)


def working_dtype(near: Tensor) -> torch.dtype:
    return torch.bfloat16 if torch.is_autocast_enabled(near.device.type) else torch.float32
