"""Small YAML files of settings, as people type them."""

import math
from pathlib import Path
from typing import Any

import yaml

from passerby.core.errors import InputError

SUFFIXES = (".yaml", ".yml")
MAX_BYTES = 100_000


class _Loader(yaml.SafeLoader):
    """Keys lose their case, and may not repeat: YAML alone would keep the last in silence."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        keys = [str(key.value).lower() for key, _ in node.value]
        if len(set(keys)) < len(keys):
            raise yaml.YAMLError(f"`{max(keys, key=keys.count)}` is given twice; keep one")
        return {str(k).lower(): v for k, v in super().construct_mapping(node, deep).items()}


def read_yaml(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES:,} bytes; give the YAML file of settings")
        return parse_yaml(path.read_bytes(), path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from error


def parse_yaml(content: bytes | str, path: Path) -> Any:
    try:
        return yaml.load(content, _Loader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error


def to_number(value: object) -> float:
    """NaN for what is not one. Strings count, since YAML 1.1 does not take 5e-2 for a number."""
    try:
        return float(value) if isinstance(value, int | float | str) else math.nan
    except (ValueError, OverflowError):
        return math.nan
