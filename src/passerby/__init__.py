"""Teach a robot to move among people."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import gymnasium

from passerby.core.errors import InputError

if TYPE_CHECKING:
    from passerby.apps.load import load

__version__ = "0.7.0"
__all__ = ["InputError", "load"]

for _task in ("Camera", "Lidar", "Crowd", "Driving", "Route"):
    _module = "passerby.tasks." + (
        f"{_task.lower()}_gym" if _task in ("Driving", "Route") else "gym"
    )
    gymnasium.register(
        f"passerby/{_task}-v0",
        entry_point=f"{_module}:{_task}Env",
        vector_entry_point=f"{_module}:{_task}VectorEnv",
    )


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `import passerby` and `--help` stay quick.
    if name == "load":
        from passerby.apps.load import load

        return load
    raise AttributeError(f"module 'passerby' has no attribute {name!r}")
