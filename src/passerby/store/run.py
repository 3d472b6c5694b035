"""A run folder: its config, metrics, checkpoints and results."""

import itertools
import json
import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from passerby.core.errors import InputError
from passerby.core.files import cannot_write, locked, require_new_folder, write_text
from passerby.store.checkpoint import previous_path
from passerby.store.versions import check_header, header, read_document, write_document

SHIPPED = Path(__file__).parents[1] / "weights"
PRETRAINED = "pretrained:"


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name = PRETRAINED + folder.name if folder.parent == SHIPPED else str(folder)
        self.config = folder / "config.json"
        self.metrics = folder / "metrics.jsonl"
        self.checkpoint = folder / "checkpoint.safetensors"
        self.episodes = folder / "temporary-episodes"
        self.results = folder / "results.json"
        self.report = folder / "report.html"
        self._scenes = folder / "learned-scenes.json"

    @classmethod
    def numbered(cls, parent: Path, name: str) -> "Run":
        """Claim the first of name-1, name-2, ... that does not exist."""
        folders = (parent / f"{name}-{number}" for number in itertools.count(1))
        while True:
            try:
                (folder := next(folders)).mkdir(parents=True)
            except FileExistsError:
                continue
            return cls(folder)

    def has_checkpoint(self) -> bool:
        return self.checkpoint.exists() or previous_path(self.checkpoint).exists()

    def require_empty(self) -> None:
        if self.config.exists():
            raise InputError(
                f"--out {self.folder} already holds a run; add --resume or choose another folder"
            )
        require_new_folder(self.folder)

    def writing(self) -> AbstractContextManager[None]:
        return locked(self.folder, "training")

    def read_config(self) -> dict[str, Any]:
        if not self.config.exists():
            raise InputError(f"{self.folder} is not a run folder: it has no {self.config.name}")
        return read_document(self.config, "run")

    def write_config(self, config: dict[str, Any]) -> None:
        write_document(self.config, "run", config)

    def read_results(self) -> dict[str, Any]:
        return read_document(self.results, "results")

    def write_results(self, results: dict[str, Any]) -> None:
        write_document(self.results, "results", results)

    def learned_scenes(self) -> frozenset[int]:
        """Fingerprints of the traffic logs that it has learned from."""
        listed = read_document(self._scenes, "scenes")["scenes"] if self._scenes.exists() else []
        return frozenset(listed)

    def add_learned_scenes(self, scenes: Iterable[int]) -> None:
        write_document(
            self._scenes, "scenes", {"scenes": sorted({*self.learned_scenes(), *scenes})}
        )

    def rewind_metrics(self, size: int) -> None:
        """Drop what was logged after the log had `size` bytes."""
        if size == 0 or not self.metrics.exists():
            write_text(self.metrics, json.dumps(header("metrics")) + "\n")
        elif self.metrics.stat().st_size > size:
            os.truncate(self.metrics, size)

    def log(self, row: dict[str, Any]) -> int:
        """Append a row, and return the log's size in bytes."""
        try:
            with self.metrics.open("ab") as file:
                file.write(json.dumps(row).encode() + b"\n")
                return file.tell()
        except OSError as error:
            raise cannot_write(self.metrics, error) from error

    def read_metrics(self) -> list[dict[str, Any]]:
        try:
            first, *rows = map(json.loads, self.metrics.read_bytes().splitlines())
        except ValueError as error:
            raise InputError(f"{self.metrics} is damaged ({error}); delete it to go on") from error
        check_header(self.metrics, "metrics", first)
        return rows
