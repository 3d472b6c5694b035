"""ROS 1 and ROS 2 bags, read one message at a time and without ROS."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from passerby.core.errors import InputError

STAMP, RECORDED = 0, 1

_CLOCK_SLACK = 10**9  # nanoseconds
_ROS_2_FILES = ".db3", ".mcap"
_BAG_FILES = ".bag", ".bag.active", *_ROS_2_FILES


class Topic(NamedTuple):
    kind: str  # such as sensor_msgs/msg/Image
    messages: int


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return (path / "metadata.yaml").exists() or bool(_parts_of_one_bag(path))
    return path.name.lower().removesuffix(".zstd").endswith(_BAG_FILES)


class Bag:
    def __init__(self, path: Path, reader: Any) -> None:
        self.path, self._reader = path, reader
        self.topics = {
            name: Topic(topic.msgtype or "", topic.msgcount)
            for name, topic in reader.topics.items()
        }
        self.duration = reader.duration / 1e9 if reader.message_count else 0.0

    def topics_of(self, *kinds: str) -> list[str]:
        """Those of these types that have any messages."""
        return [name for name, own in self.topics.items() if own.kind in kinds and own.messages]

    def messages(self, topic: str) -> Iterator[tuple[int, Any]]:
        """Each with the nanosecond at which it was recorded, in that order."""
        reader, count = self._reader, 0
        with _reading(self.path):
            for connection, time, raw in reader.messages(reader.topics[topic].connections):
                count += 1
                yield time, reader.deserialize(raw, connection.msgtype)
        if count < self.topics[topic].messages:
            raise _damaged(
                self.path, f"{topic} has {count} of {self.topics[topic].messages} messages"
            )

    def interleaved(self, topics: list[str]) -> Iterator[tuple[str, int, Any]]:
        """Several topics' messages in the order of their recording, each with its topic."""
        reader = self._reader
        connections = [each for topic in topics for each in reader.topics[topic].connections]
        with _reading(self.path):
            for connection, time, raw in reader.messages(connections):
                yield connection.topic, time, reader.deserialize(raw, connection.msgtype)

    def first(self, topic: str) -> Any:
        return next(self.messages(topic))[1]


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    from rosbags.highlevel import AnyReader  # slow to import
    from rosbags.typesys import Stores, get_typestore

    if path.name.lower().endswith(".active"):
        raise InputError(
            f"{path} was never closed; mend it with `rosbag reindex`, then rename it to end in .bag"
        )
    if path.name.lower().endswith(".zstd"):
        raise InputError(
            f"{path} is packed; give its folder with the metadata.yaml, or unpack it with `zstd -d`"
        )
    if path.is_file() and path.suffix != path.suffix.lower():
        raise InputError(f"{path} must end in {path.suffix.lower()} to be read; rename it")
    is_bare = path.is_dir() and not (path / "metadata.yaml").exists()
    with _reading(path):
        # Bags from before ROS 2 Iron do not define their own messages.
        types = get_typestore(Stores.ROS2_HUMBLE)
        reader = AnyReader(_parts_of_one_bag(path) if is_bare else [path], default_typestore=types)
        reader.open()
    try:
        with _reading(path):
            bag = Bag(path, reader)
        yield bag
    finally:
        reader.close()


def nanoseconds(stamp: Any) -> int:
    return stamp.sec * 10**9 + stamp.nanosec


def choose_clock(topics: list[np.ndarray], notes: list[str]) -> int:
    """A column of each topic's [N, 2] times. Stamps say when things were measured, but only if all
    sensors keep the same time."""
    lags = [np.median(times[:, RECORDED] - times[:, STAMP]) for times in topics]
    steady = all(t[:, STAMP].any() and (np.diff(t[:, STAMP]) > -_CLOCK_SLACK).all() for t in topics)
    if steady and np.ptp(lags) < _CLOCK_SLACK:
        return STAMP
    notes.append("the stamps are unset or on different clocks, so recording times were used")
    return RECORDED


def _parts_of_one_bag(folder: Path) -> list[Path]:
    """The folder's files, if they are one ROS 2 file or its splits NAME_0, NAME_1 and so on.
    A folder with any other recording in it is a collection, not a bag."""
    inside = list(folder.iterdir())
    parts = sorted(file for file in inside if file.suffix in _ROS_2_FILES)
    others = (each for each in inside if each not in parts)
    if not parts or any(e.is_dir() or is_bag(e) or e.suffix.lower() == ".npz" for e in others):
        return []
    name, ending = parts[0].stem.rpartition("_")[0], parts[0].suffix
    splits = {f"{name}_{index}{ending}" for index in range(len(parts))}
    return parts if len(parts) == 1 or {file.name for file in parts} == splits else []


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # SQLite, the decompressors and the parsers each have their own
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EACCES):
            raise InputError(
                f"cannot read {path}: {error.strerror}; check its permissions, and the room in "
                "the temporary folder, where a packed bag is unpacked"
            ) from error
        raise _damaged(path, str(error).rstrip(".") or type(error).__name__) from error


def _damaged(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} is cut short, damaged or not a bag ({cause}); copy it again, or mend it with "
        "`rosbag reindex`, `ros2 bag reindex` or `mcap recover`"
    )
