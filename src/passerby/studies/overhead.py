"""Where points on the ground fall in a square picture from above."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from passerby.core.plane import to_xy

_OVERSAMPLING = 2  # Pillow's lines are jagged, so they are drawn larger and scaled down


def framing(points: np.ndarray, margin: float, least: float) -> tuple[complex, float]:
    """The middle of these points, and the metres across a square that holds them."""
    shown = to_xy(points)
    span = max(np.ptp(shown, axis=0).max() + 2 * margin, least)
    return complex(*(shown.min(axis=0) + shown.max(axis=0)) / 2), span


class OverheadView:
    """`side` pixels that show `span` metres around `centre`, with x to the right and y up."""

    def __init__(self, centre: complex, span: float, side: int, colour: Any) -> None:
        self._ground = Image.new("RGB", (side * _OVERSAMPLING,) * 2, colour)
        self._centre, self._scale = centre, self._ground.width / span

    def _pixels(self, points: np.ndarray) -> list[float]:
        offsets = to_xy(((points - self._centre) * self._scale).conj())
        return (offsets + self._ground.width / 2).ravel().tolist()

    def _disc(
        self, draw: ImageDraw.ImageDraw, centre: complex, radius: float, **style: Any
    ) -> None:
        draw.circle(self._pixels(np.array([centre])), radius * self._scale, **style)

    def _finished(self, picture: Image.Image) -> np.ndarray:
        """[side, side, 3] uint8."""
        return np.asarray(picture.reduce(_OVERSAMPLING))
