"""Other programs' npz files. Nothing is unpickled."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from passerby.core.errors import InputError

MOST_BYTES = 8 * 10**9


def names_in(path: Path) -> list[str]:
    with _opened(path) as archive:
        return [name.removesuffix(".npy") for name in archive.namelist()]


def shape_in(path: Path, name: str) -> tuple[int, ...]:
    with _opened(path) as archive, archive.open(f"{name}.npy") as file:
        np.lib.format.read_magic(file)
        return np.lib.format.read_array_header_1_0(file)[0]


def read_npz(path: Path, names: Iterable[str]) -> dict[str, np.ndarray]:
    """Those of these arrays that it has."""
    with _opened(path) as archive:
        if sum(member.file_size for member in archive.infolist()) <= MOST_BYTES:
            with np.load(path) as file:
                return {name: file[name] for name in names if name in file}
    raise InputError(f"{path} unpacks to more than {MOST_BYTES // 10**9} GB; split it")


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path} is damaged or not an npz file ({error}); copy it again"
        ) from error
