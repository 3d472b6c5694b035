"""Drawing one instance of a mesh: culling, projection and lighting."""

import math
from typing import NamedTuple

import numpy as np

from passerby.core.jit import Record, inlined, scalar
from passerby.scenes.assets import Assets
from passerby.sim.sensors import raster
from passerby.sim.sensors.raster import NEAR, Canvas, Paint, Vector, blend3, least, most
from passerby.sim.sensors.shading import pack_tint

_SUN, _SUN_HEIGHT = 0.55 + 0.33j, 0.77  # a unit vector towards the light
_AMBIENT, _DIRECT = 0.74, 0.3

Row = tuple[float, float, float, float]
Projection = tuple[Row, Row, Row]
"""Takes (x, y, z, 1) to (column x depth, row x depth, depth)."""


class View(NamedTuple):
    """A pinhole camera's pose and lens."""

    position: complex
    height: float
    facing: complex  # unit vector
    tilt: complex  # cosine + i sine of the pitch
    focal: float  # pixels
    centre_column: float
    centre_row: float


@inlined
def projection(view: View, instance: Record) -> Projection:
    """From the frame of the instance's mesh to the image."""
    to_camera = view.facing.conjugate()
    turn, origin = instance.facing * to_camera, (instance.position - view.position) * to_camera
    x_axis, y_axis = turn * instance.scale_x, turn * 1j * instance.scale_y
    x = _to_image(view, x_axis, 0.0)
    y = _to_image(view, y_axis, 0.0)
    z = _to_image(view, 0j, instance.scale_z)
    shift = _to_image(view, origin, -view.height)
    return (x[0], y[0], z[0], shift[0]), (x[1], y[1], z[1], shift[1]), (x[2], y[2], z[2], shift[2])


@inlined
def _to_image(view: View, ahead_left: complex, up: float) -> Vector:
    depth = ahead_left.real * view.tilt.real + up * view.tilt.imag
    above = up * view.tilt.real - ahead_left.real * view.tilt.imag
    column = view.centre_column * depth - view.focal * ahead_left.imag
    return column, view.centre_row * depth - view.focal * above, depth


@inlined
def _apply(row: Row, x: float, y: float, z: float) -> float:
    return row[0] * x + row[1] * y + row[2] * z + row[3]


@inlined
def _greatest(row: Row, mesh: Record) -> float:
    """The largest value of a linear function on a mesh's bounding box."""
    centre, half = mesh.centre, mesh.half_size
    spread = abs(row[0]) * half[0] + abs(row[1]) * half[1] + abs(row[2]) * half[2]
    return _apply(row, centre[0], centre[1], centre[2]) + spread


@inlined
def _short_of(limit: float, row: Row, depth: Row) -> Row:
    """A linear function that is positive where `row` / `depth` is below `limit`."""
    return (
        limit * depth[0] - row[0],
        limit * depth[1] - row[1],
        limit * depth[2] - row[2],
        limit * depth[3] - row[3],
    )


@inlined
def farthest_depth(view: View, instance: Record, mesh: Record) -> float:
    """How deep the instance reaches; zero or less if it is behind or beside the view."""
    column, _, depth = projection(view, instance)
    beyond_right = _greatest(_short_of(2 * view.centre_column, column, depth), mesh) < 0
    beyond_left = _greatest(column, mesh) < 0
    return 0.0 if beyond_left or beyond_right else _greatest(depth, mesh)


@inlined
def _is_occluded(canvas: Canvas, project: Projection, mesh: Record) -> bool:
    left, right, top, bottom, nearest = math.inf, -math.inf, math.inf, -math.inf, math.inf
    for corner in range(8):
        x = mesh.centre[0] + mesh.half_size[0] * ((corner & 1) * 2 - 1)
        y = mesh.centre[1] + mesh.half_size[1] * ((corner & 2) - 1)
        z = mesh.centre[2] + mesh.half_size[2] * ((corner >> 2) * 2 - 1)
        depth = _apply(project[2], x, y, z)
        if depth < NEAR:
            return False
        column, row = _apply(project[0], x, y, z) / depth, _apply(project[1], x, y, z) / depth
        left, right, nearest = least(left, column), most(right, column), least(nearest, depth)
        top, bottom = least(top, row), most(bottom, row)
    rows = raster.pixel_range(top, bottom, canvas.height)
    return raster.is_hidden(canvas, rows, raster.pixel_range(left, right, canvas.width), nearest)


@scalar
def draw_instance(canvas: Canvas, view: View, instance: Record, assets: Assets) -> None:
    mesh, project = assets.meshes[instance.mesh], projection(view, instance)
    if _is_occluded(canvas, project, mesh):
        return
    vertices = canvas.vertices
    points = assets.vertices[mesh.first_vertex :]
    for index in range(np.uint64(mesh.vertex_count)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        column, row = _apply(project[0], x, y, z), _apply(project[1], x, y, z)
        raster.set_vertex(vertices[index], column, row, _apply(project[2], x, y, z))

    sun = _SUN * instance.facing.conjugate()
    for triangle in assets.triangles[mesh.first_triangle :][: mesh.triangle_count]:
        a = vertices[np.uint32(triangle.corners[0])]
        b = vertices[np.uint32(triangle.corners[1])]
        c = vertices[np.uint32(triangle.corners[2])]
        left, right = raster.covered_columns(canvas, a, b, c)
        if left >= right:
            continue
        volume, at_a, at_b, at_c = raster.corner_weights(a, b, c)
        if volume < 0:
            paint = _paint(triangle, instance, sun, assets, at_a, at_b, at_c)
            raster.fill_triangle(canvas, left, right, at_a, at_b, at_c, paint)


@inlined
def _paint(
    triangle: Record,
    instance: Record,
    sun: complex,
    assets: Assets,
    a: Vector,
    b: Vector,
    c: Vector,
) -> Paint:
    material, normal, uv = assets.materials[triangle.material], triangle.normal, triangle.uv
    facing_sun = normal[0] * sun.real + normal[1] * sun.imag + abs(normal[2]) * _SUN_HEIGHT
    light = 255 * least(_AMBIENT + _DIRECT * facing_sun, 1.0)
    colour = assets.palettes[instance.palette, material.tint]
    tint = pack_tint(light * colour[0], light * colour[1], light * colour[2], material.label)
    u = v = (0.0, 0.0, 0.0)
    if material.size_bits > 0:
        repeats = instance.repeats
        u = blend3(a, b, c, (uv[0, 0] * repeats, uv[1, 0] * repeats, uv[2, 0] * repeats))
        v = blend3(a, b, c, (uv[0, 1] * 1.0, uv[1, 1] * 1.0, uv[2, 1] * 1.0))
    return Paint(tint, np.uint32(material.first_texel), np.float32(material.size_bits), u, v)
