"""Colouring a visibility buffer, each pixel once, in runs that belong to one triangle."""

import numpy as np

from passerby.core.jit import Record, inlined, scalar
from passerby.sim.sensors.raster import SHADED, SKY, Canvas

_ZENITH, _HORIZON = (105, 155, 220), (200, 220, 240)
_WRAP = np.float32(2**14)  # texels added so that truncation rounds negative coordinates down too


@scalar
def shade(canvas: Canvas, texels: np.ndarray, image: np.ndarray, labels: np.ndarray) -> None:
    """Write [H, W, 3] `image`, and [H, W] `labels` unless that is empty."""
    height, width = np.uint64(canvas.owner.shape[0]), np.uint64(canvas.owner.shape[1])
    for row in range(height):
        owners, nearness, pixels = canvas.owner[row], canvas.nearness[row], image[row]
        first = np.uint64(0)
        while first < width:
            owner, last = owners[first], first + np.uint64(1)
            while last < width and owners[last] == owner:
                last += np.uint64(1)
            if owner == SKY:
                _fill(pixels, first, last, _sky(min(2.0 * row / height, 1.0)))
            elif owner != SHADED:
                fragment = canvas.fragments[owner]
                if fragment.size_bits == 0:
                    _fill(pixels, first, last, _lit(texels[fragment.first_texel], fragment))
                else:
                    _texture(pixels, first, last, fragment, np.float32(row), nearness, texels)
            if labels.size and owner != SHADED:
                labels[row, first:last] = 0 if owner == SKY else canvas.fragments[owner].label
            first = last


@inlined
def _sky(lowness: float) -> tuple[int, int, int]:
    return (
        int(_ZENITH[0] + lowness * (_HORIZON[0] - _ZENITH[0])),
        int(_ZENITH[1] + lowness * (_HORIZON[1] - _ZENITH[1])),
        int(_ZENITH[2] + lowness * (_HORIZON[2] - _ZENITH[2])),
    )


@inlined
def _lit(texel: int, fragment: Record) -> tuple[int, int, int]:
    red, green, blue = texel & 255, texel >> 8 & 255, texel >> 16
    return red * fragment.red >> 8, green * fragment.green >> 8, blue * fragment.blue >> 8


@inlined
def _fill(pixels: np.ndarray, first: np.uint64, last: np.uint64, rgb: tuple[int, int, int]) -> None:
    for column in range(first, last):
        pixels[column, 0], pixels[column, 1], pixels[column, 2] = rgb


@inlined
def _texture(
    pixels: np.ndarray,
    first: np.uint64,
    last: np.uint64,
    fragment: Record,
    row: np.float32,
    nearness: np.ndarray,
    texels: np.ndarray,
) -> None:
    # One mipmap for the run: the first whose texels are about as large as its middle pixel.
    footprint = fragment.footprint / nearness[(first + last) >> np.uint64(1)] ** 3
    first_texel, bits = np.int64(fragment.first_texel), np.int64(fragment.size_bits)
    while footprint > 1.5 and bits > 0:
        first_texel, bits, footprint = first_texel + (1 << 2 * bits), bits - 1, footprint * 0.25

    size, mask = np.float32(1 << bits), (1 << bits) - 1
    u_step, u_start = size * fragment.u_column, size * (fragment.u_row * row + fragment.u_origin)
    v_step, v_start = size * fragment.v_column, size * (fragment.v_row * row + fragment.v_origin)
    red, green, blue = fragment.red, fragment.green, fragment.blue
    x = np.float32(first)
    for column in range(first, last):
        depth = np.float32(1) / nearness[column]
        u = int((u_start + u_step * x) * depth + _WRAP) & mask
        v = int((v_start + v_step * x) * depth + _WRAP) & mask
        texel = texels[np.uint64(first_texel + (v << bits) + u)]
        pixels[column, 0] = (texel & 255) * red >> 8
        pixels[column, 1] = (texel >> 8 & 255) * green >> 8
        pixels[column, 2] = (texel >> 16) * blue >> 8
        x += np.float32(1)
