"""The sky that a frame starts as, and the pictures that its visibility buffer ends as."""

import numpy as np

from passerby.core.jit import inlined, scalar
from passerby.scenes.assets import WHITE_TEXEL, Label
from passerby.sim.sensors.raster import Canvas

FAR = 100.0  # metres: the depth of the sky, and of anything farther

_ZENITH, _HORIZON = (105, 155, 220), (200, 220, 240)


@inlined
def pack_tint(red: float, green: float, blue: float, label: int) -> np.uint32:
    """Colours from 0 to 255."""
    return np.uint32(int(red) | int(green) << 8 | int(blue) << 16 | label << 24)


def sky_tints(height: int) -> np.ndarray:
    """[height] uint32: the sky's colour in each row."""
    rows = np.linspace(0, 2, height)
    colours = [np.interp(rows, (0, 1), ends) for ends in zip(_ZENITH, _HORIZON, strict=True)]
    return np.array([pack_tint(r, g, b, Label.BACKGROUND) for r, g, b in np.transpose(colours)])


@scalar
def clear(canvas: Canvas, sky: np.ndarray) -> None:
    for column in range(canvas.width):
        for row in range(canvas.height):
            canvas.nearness[column, row] = 0
            canvas.texel[column, row] = WHITE_TEXEL
            canvas.tint[column, row] = sky[row]


@scalar
def write_image(canvas: Canvas, texels: np.ndarray, image: np.ndarray) -> None:
    """Shade each pixel of [H, W, 3] `image` once. This uses up `canvas.texel`."""
    # Three loops, because the middle one vectorises only when it stands alone.
    for column in range(canvas.width):
        colours, tints = canvas.texel[column], canvas.tint[column]
        for row in range(canvas.height):
            colours[row] = texels[colours[row]]
        for row in range(canvas.height):
            colours[row] = _tinted(colours[row], tints[row])
    for row in range(canvas.height):
        pixels = image[row]
        for column in range(canvas.width):
            colour = canvas.texel[column, row]
            pixels[column, 0], pixels[column, 1], pixels[column, 2] = (
                colour,
                colour >> 8,
                colour >> 16,
            )


@inlined
def _tinted(texel: int, tint: int) -> int:
    red = (texel & 255) * (tint & 255) >> 8
    green = (texel >> 8 & 255) * (tint >> 8 & 255) >> 8
    blue = (texel >> 16 & 255) * (tint >> 16 & 255) >> 8
    return red | green << 8 | blue << 16


@scalar
def write_depth(canvas: Canvas, depth: np.ndarray) -> None:
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            depth[row, column] = 1 / max(canvas.nearness[column, row], 1 / FAR)


@scalar
def write_labels(canvas: Canvas, labels: np.ndarray) -> None:
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            labels[row, column] = canvas.tint[column, row] >> 24
