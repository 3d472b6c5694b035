"""Textures made by code: [SIZE, SIZE, 3] RGB in 0-1, repeating, with row 0 at the bottom."""

import numpy as np
from scipy.ndimage import gaussian_filter

SIZE = 128
_V, _U = (np.mgrid[:SIZE, :SIZE] + 0.5) / SIZE


def floor_tiles(colour: tuple[float, float, float]) -> np.ndarray:
    """Two by two tiles in alternate shades."""
    chequer = (np.floor(_U * 2) + np.floor(_V * 2)) % 2
    shade = 1 - 0.1 * chequer - 0.2 * (_lines(_U, 2, 0.03) | _lines(_V, 2, 0.03))
    return _paint(colour, shade + 0.02 * _grain(1.5, 1.5))


def bricks() -> np.ndarray:
    """Twelve courses of four blocks."""
    course = np.floor(_V * 12).astype(int)
    along = (_U + course % 2 / 8) % 1
    firing = np.random.default_rng(0).uniform(0.88, 1.06, (12, 4))[course, (along * 4).astype(int)]
    wall = _paint((0.72, 0.5, 0.42), firing + 0.02 * _grain(1, 1))
    wall[_lines(_V, 12, 0.12) | _lines(along, 4, 0.04)] = (0.78, 0.75, 0.7)
    return wall


def planks() -> np.ndarray:
    """The side of a crate, pale enough to take any paint."""
    frame = _lines(_U, 1, 0.14) | _lines(_V, 1, 0.14)
    boards = 0.97 - 0.25 * _lines(_V, 6, 0.1)
    return _paint((1, 1, 1), np.where(frame, 0.68, boards) + 0.025 * _grain(0.7, 8))


def office_wall() -> np.ndarray:
    """Floor to ceiling: skirting, panelling up to a rail, then plaster."""
    wall = _paint((0.9, 0.88, 0.82), 1 - 0.1 * _lines(_U, 2, 0.03) + 0.012 * _grain(3, 3))
    panels = _paint((0.52, 0.6, 0.66), 1 - 0.2 * _lines(_U, 4, 0.06) + 0.02 * _grain(6, 0.7))
    wall[_V < 0.36] = panels[_V < 0.36]
    wall[(_V < 0.04) | (abs(_V - 0.36) < 0.012)] = (0.36, 0.27, 0.2)
    return wall


def ceiling_panels() -> np.ndarray:
    """Four by four panels, one of them a lamp."""
    ceiling = _paint((0.8, 0.8, 0.8), 1 - 0.15 * (_lines(_U, 4, 0.06) | _lines(_V, 4, 0.06)))
    ceiling[(_U < 0.25) & (_V < 0.25)] = 1
    return ceiling


def _lines(coordinate: np.ndarray, count: int, share: float) -> np.ndarray:
    """`count` evenly spaced lines that together cover `share` of the texture."""
    return (coordinate * count + share / 2) % 1 < share


def _grain(height: float, width: float) -> np.ndarray:
    """Noise of unit spread, in blobs of about so many texels."""
    noise = np.random.default_rng(0).standard_normal((SIZE, SIZE))
    noise = gaussian_filter(noise, (height, width), mode="wrap")
    return noise / noise.std()


def _paint(colour: tuple[float, float, float], shade: np.ndarray) -> np.ndarray:
    return shade[..., None] * np.array(colour)
