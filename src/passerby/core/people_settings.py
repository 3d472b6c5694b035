"""The settings of seeing people, and of the patrol."""

from dataclasses import dataclass
from pathlib import Path

from passerby.core.errors import require_between, require_whole

TOO_CLOSE = 1.5  # metres


@dataclass(frozen=True, kw_only=True)
class ModelChoice:
    detector: str = "facebook/detr-resnet-50"
    """An object detector's id on the Hugging Face hub, or its folder."""
    threshold: float = 0.7
    """The least score of a detection."""
    pose: str = "blazepose"
    """blazepose, the .tflite file of such a model, or none to judge distances by boxes alone."""
    locator: Path | None = None
    """A run of `train locator`. Default: the one that is shipped."""


@dataclass(frozen=True, kw_only=True)
class PatrolSettings:
    too_close: float = TOO_CLOSE
    """Metres between two people that count as a breach."""
    polite: float = 1.5
    """Metres that the robot keeps from a group's nearest member."""
    looks: int = 3
    """Pictures that it takes each time that it stands and looks."""

    def check_patrol(self) -> None:
        require_between("--too-close", self.too_close, 0.1, 100)
        require_between("--polite", self.polite, 0.7, 10)
        require_whole("--looks", self.looks, 1, 20)
