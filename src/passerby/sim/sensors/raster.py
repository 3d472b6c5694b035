"""Triangles into a visibility buffer, and that buffer into pixels.

Vertices arrive in homogeneous pixel coordinates (column x depth, row x depth, depth), with pixel
centres at whole numbers. There, a triangle's three edges, its inverse depth and its texture
coordinates over depth are all linear in (column, row), even if it reaches behind the camera. So
interpolation is perspective-correct, and clipping at the near plane is one more test per pixel.
"""

import math
from typing import NamedTuple

import numpy as np

from passerby.core.jit import Record, allocating, inlined, record, scalar

NEAR = 0.05  # metres
SKY, SHADED = -1, -2  # in place of a fragment: nothing is there; already coloured

Vector = tuple[float, float, float]

VERTEX = record(x=np.float64, y=np.float64, depth=np.float64, column=np.float64, row=np.float64)
FRAGMENT = record(
    # A triangle that won some pixel. u / depth = u_column * column + u_row * row + u_origin.
    u_column=np.float32,
    u_row=np.float32,
    u_origin=np.float32,
    v_column=np.float32,
    v_row=np.float32,
    v_origin=np.float32,
    footprint=np.float32,  # times depth cubed: the area of texture, in texels, under one pixel
    red=np.uint32,  # light times tint, where 256 leaves a texel as it is
    green=np.uint32,
    blue=np.uint32,
    first_texel=np.uint32,
    size_bits=np.int32,
    label=np.int32,
)

_SLACK = 1e-6  # pixels by which triangles overlap, so that rounding opens no cracks between them
_FRAGMENTS = 2048


class Canvas(NamedTuple):
    """One thread's visibility buffer."""

    nearness: np.ndarray  # [H, W] float32: 1 / depth, and 0 where nothing is drawn
    owner: np.ndarray  # [H, W] int32: index into fragments, or SKY or SHADED
    fragments: np.ndarray  # FRAGMENT
    vertices: np.ndarray  # VERTEX: those of the mesh being drawn


@allocating
def new_canvas(height: int, width: int, most_vertices: int) -> Canvas:
    return Canvas(
        np.empty((height, width), np.float32),
        np.empty((height, width), np.int32),
        np.empty(_FRAGMENTS, FRAGMENT),
        np.empty(most_vertices, VERTEX),
    )


@inlined
def dot3(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross3(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def blend3(a: Vector, b: Vector, c: Vector, weights: Vector) -> Vector:
    x, y, z = (a[0], b[0], c[0]), (a[1], b[1], c[1]), (a[2], b[2], c[2])
    return dot3(x, weights), dot3(y, weights), dot3(z, weights)


@inlined
def set_vertex(vertex: Record, x: float, y: float, depth: float) -> None:
    vertex.x, vertex.y, vertex.depth = x, y, depth
    vertex.column, vertex.row = x / depth, y / depth  # meaningless behind the near plane


@inlined
def least(a: float, b: float) -> float:
    """`min` as one instruction: the built-in also looks for NaN."""
    return a if a < b else b  # noqa: FURB136


@inlined
def most(a: float, b: float) -> float:
    return a if a > b else b  # noqa: FURB136


@inlined
def pixel_range(low: float, high: float, size: int) -> tuple[int, int]:
    """First and past-last pixel whose centres lie from `low` to `high`."""
    first = math.ceil(least(most(low - _SLACK, 0.0), float(size)))
    return first, math.floor(least(most(high + _SLACK, -1.0), size - 1.0)) + 1


@inlined
def covered_rows(canvas: Canvas, a: Record, b: Record, c: Record) -> tuple[int, int]:
    """The rows in which a triangle may cover a pixel; an empty range if it cannot."""
    height, width = canvas.owner.shape
    if least(a.depth, least(b.depth, c.depth)) >= NEAR:
        if (b.column - a.column) * (c.row - a.row) >= (b.row - a.row) * (c.column - a.column):
            return 0, 0  # faces away
        left = least(a.column, least(b.column, c.column))
        right = most(a.column, most(b.column, c.column))
        top, bottom = least(a.row, least(b.row, c.row)), most(a.row, most(b.row, c.row))
    else:
        box = (math.inf, -math.inf, math.inf, -math.inf)
        left, right, top, bottom = _with_edge(_with_edge(_with_edge(box, a, b), b, c), c, a)
    first, last = pixel_range(left, right, width)
    return pixel_range(top, bottom, height) if first < last else (0, 0)


@inlined
def _with_edge(
    box: tuple[float, float, float, float], start: Record, end: Record
) -> tuple[float, float, float, float]:
    """Grow (left, right, top, bottom) by an edge's start and where it meets the near plane."""
    left, right, top, bottom = box
    if start.depth >= NEAR:
        left, right = least(left, start.column), most(right, start.column)
        top, bottom = least(top, start.row), most(bottom, start.row)
    if (start.depth >= NEAR) != (end.depth >= NEAR):
        share = (NEAR - start.depth) / (end.depth - start.depth)
        column = (start.x + share * (end.x - start.x)) / NEAR
        row = (start.y + share * (end.y - start.y)) / NEAR
        left, right = least(left, column), most(right, column)
        top, bottom = least(top, row), most(bottom, row)
    return left, right, top, bottom


@inlined
def corner_weights(a: Record, b: Record, c: Record) -> tuple[float, Vector, Vector, Vector]:
    """A volume that is negative if the triangle faces the camera, and for each corner its
    barycentric weight over depth as a plane: (per column, per row, at the origin)."""
    p, q, r = (a.x, a.y, a.depth), (b.x, b.y, b.depth), (c.x, c.y, c.depth)
    across_a, across_b, across_c = cross3(q, r), cross3(r, p), cross3(p, q)
    volume = dot3(p, across_a)
    return volume, _over(across_a, volume), _over(across_b, volume), _over(across_c, volume)


@inlined
def _over(vector: Vector, divisor: float) -> Vector:
    return vector[0] / divisor, vector[1] / divisor, vector[2] / divisor


@inlined
def _side(weight: Vector) -> tuple[float, float, float, float]:
    """An edge as bounds on the column in each row: (slope, offset) of the left and the right."""
    per_column = weight[0] if abs(weight[0]) > 1e-30 else 1e-30
    slope, offset = -weight[1] / per_column, -weight[2] / per_column
    return (slope, offset, 0.0, 1e9) if per_column > 0 else (0.0, -1e9, slope, offset)


@inlined
def fill_triangle(
    canvas: Canvas, top: int, bottom: int, a: Vector, b: Vector, c: Vector, fragment: int
) -> bool:
    """Claim for `fragment` the pixels where it is nearest. Returns whether there were any."""
    nearness, owner = canvas.nearness, canvas.owner
    plane = blend3(a, b, c, (1.0, 1.0, 1.0))
    per_column, too_near, claim = np.float32(plane[0]), np.float32(1 / NEAR), np.int32(fragment)
    p, q, r = _side(a), _side(b), _side(c)
    won = np.int32(0)
    for signed_row in range(top, bottom):
        y, row = float(signed_row), np.uint64(signed_row)
        left = most(p[0] * y + p[1], most(q[0] * y + q[1], r[0] * y + r[1]))
        right = least(p[2] * y + p[3], least(q[2] * y + q[3], r[2] * y + r[3]))
        first, last = pixel_range(left, right, owner.shape[1])
        at_origin = np.float32(plane[1] * y + plane[2])
        # Unsigned indices and no branches, so that the loop vectorises.
        for column in range(np.uint64(first), np.uint64(last)):
            new = at_origin + per_column * np.float32(np.int32(column))
            old, old_owner = nearness[row, column], owner[row, column]
            wins = (new > old) & (new <= too_near)
            nearness[row, column] = new if wins else old
            owner[row, column] = claim if wins else old_owner
            won = np.int32(won | np.int32(wins))
    return bool(won)


@scalar
def is_hidden(canvas: Canvas, rows: tuple[int, int], columns: tuple[int, int], depth: float) -> bool:
    """Whether everything drawn in a rectangle is nearer than `depth`."""
    nearness = np.float32(1 / depth)
    for row in range(np.uint64(rows[0]), np.uint64(rows[1])):
        for column in range(np.uint64(columns[0]), np.uint64(columns[1])):
            if canvas.nearness[row, column] <= nearness:
                return False
    return True
