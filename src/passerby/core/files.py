"""Writing files so that a crash or a full disk never leaves half of one."""

import itertools
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from passerby.core.errors import InputError

PARTIAL_PREFIX = ".partial-"
LOCK = ".lock"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which becomes `path` in one step if the block succeeds."""
    partial = path.with_name(f"{PARTIAL_PREFIX}{secrets.token_hex(4)}-{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        if partial.exists():
            partial.unlink()


@contextmanager
def locked(folder: Path, doing: str) -> Iterator[None]:
    """Keep other processes from writing here. The system frees the lock if this one dies."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout as error:
        raise InputError(f"another process is {doing} in {folder}; stop it first") from error
    with lock:
        for leftover in folder.glob(f"{PARTIAL_PREFIX}*"):
            leftover.unlink()
        yield


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)


def cannot_write(path: Path, error: OSError) -> InputError:
    return InputError(
        f"cannot write {path}: {error.strerror or error}. "
        "Free some disk space or choose another place; files saved earlier are intact"
    )


def require_new_file(option: str, path: Path | None, suffixes: tuple[str, ...]) -> None:
    """Refuse an output path with the wrong ending, or one that would overwrite something."""
    if path is None:
        return
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{option} {path} must end in {' or '.join(suffixes)}")
    if path.exists():
        raise InputError(f"{option} {path} already exists; remove it or choose another name")


def numbered_file(stem: str, *suffixes: str) -> Path:
    """The first of stem-1, stem-2, ... that is free with every suffix; it takes the first."""
    names = (Path(f"{stem}-{number}{suffixes[0]}") for number in itertools.count(1))
    return next(name for name in names if not any(name.with_suffix(s).exists() for s in suffixes))


def is_free(folder: Path, *leftovers: str) -> bool:
    """Whether it is not there, or holds only a lock and files whose names start like these."""
    if not folder.is_dir():
        return not folder.exists()
    return all(file.name == LOCK or file.name.startswith(leftovers) for file in folder.iterdir())


def require_new_folder(folder: Path, option: str = "--out") -> None:
    if not is_free(folder):
        raise InputError(f"{option} {folder} is not an empty folder; choose another")


def require_disk_space(folder: Path, needed: int, option: str) -> None:
    """Refuse to start on something of `needed` bytes that `option` could make smaller."""
    existing = next(path for path in (folder.absolute() / "_").parents if path.exists())
    free = shutil.disk_usage(existing).free
    if free < needed:
        raise InputError(
            f"{folder} needs {needed / 1e6:,.0f} MB, but its disk has {free / 1e6:,.0f} MB free; "
            f"free some space or lower {option}"
        )
