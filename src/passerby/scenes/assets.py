"""Meshes, materials and textures, packed into the flat arrays that the renderer reads."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from passerby.core.jit import record


class Label(IntEnum):
    """The classes of the label image."""

    BACKGROUND = 0
    WALL = 1
    OBSTACLE = 2
    PERSON = 3
    GOAL = 4
    FLOOR = 5
    CEILING = 6


class Tint(IntEnum):
    """Which colour of an instance's palette multiplies a material."""

    NONE = 0
    PAINT = 1
    SKIN = 2
    HAIR = 3
    TOP = 4
    FOREARM = 5
    TROUSERS = 6
    SHIN = 7
    SHOES = 8


WHITE_TEXEL = 0

TRIANGLE = record(
    corners=(np.int32, 3),  # into the mesh's own vertices, anticlockwise seen from outside
    uv=(np.float32, (3, 2)),  # v runs up the texture; both repeat
    normal=(np.float32, 3),
    material=np.int32,
)
MESH = record(
    first_vertex=np.int32,
    vertex_count=np.int32,
    first_triangle=np.int32,
    triangle_count=np.int32,
    centre=(np.float32, 3),  # of the bounding box
    half_size=(np.float32, 3),
)
MATERIAL = record(
    first_texel=np.int32,  # the mipmap of side s starts s * s - 1 texels after this
    size_bits=np.int32,  # the texture's side is 2 ** size_bits
    tint=np.int32,
    label=np.int32,
)
INSTANCE = record(
    position=np.complex128,  # where the mesh's origin stands on the floor
    facing=np.complex128,  # unit vector of the mesh's x axis
    scale_x=np.float64,
    scale_y=np.float64,
    scale_z=np.float64,
    repeats=np.float64,  # multiplies u, so that a stretched wall keeps its brick size
    mesh=np.int32,
    palette=np.int32,
)


class Assets(NamedTuple):
    vertices: np.ndarray  # [V, 3] float32, metres in the mesh's frame
    triangles: np.ndarray  # TRIANGLE
    meshes: np.ndarray  # MESH
    materials: np.ndarray  # MATERIAL
    texels: np.ndarray  # uint32, 0x00BBGGRR
    palettes: np.ndarray  # [P, len(Tint), 3] float32 RGB in 0-1
    fixtures: np.ndarray  # INSTANCE: what stands the same in every episode


class Surface(NamedTuple):
    """Triangles of one material."""

    corners: np.ndarray  # [T, 3, 3]
    uv: np.ndarray  # [T, 3, 2]
    material: int


class AssetBuilder:
    """Collects materials and meshes, handing back the index of each."""

    def __init__(self, palettes: np.ndarray) -> None:
        self._palettes = palettes.astype(np.float32)
        self._vertices: list[np.ndarray] = []
        self._triangles: list[np.ndarray] = []
        self._texels = [_mipmaps(np.ones((1, 1, 3)))]  # WHITE_TEXEL
        self._meshes: list[tuple] = []
        self._materials: list[tuple] = []
        self._fixtures: list[tuple] = []
        self._vertex_count = self._triangle_count = 0

    def add_material(
        self, label: Label, texture: np.ndarray | None = None, tint: Tint = Tint.NONE
    ) -> int:
        """`texture` is [S, S, 3] RGB in 0-1, row 0 at v = 0, S a power of two; None is white."""
        texture = np.ones((1, 1, 3)) if texture is None else texture
        first_texel = sum(map(len, self._texels))
        self._materials.append((first_texel, len(texture).bit_length() - 1, tint, label))
        self._texels.append(_mipmaps(texture))
        return len(self._materials) - 1

    def add_mesh(self, *surfaces: Surface) -> int:
        corners = np.concatenate([surface.corners for surface in surfaces]).astype(np.float32)
        vertices, indices = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        triangles = np.zeros(len(corners), TRIANGLE)
        triangles["corners"] = indices.reshape(-1, 3)
        triangles["uv"] = np.concatenate([surface.uv for surface in surfaces])
        triangles["normal"] = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-20)
        triangles["material"] = np.concatenate([[s.material] * len(s.uv) for s in surfaces])

        low, high = vertices.min(axis=0), vertices.max(axis=0)
        ranges = (self._vertex_count, len(vertices), self._triangle_count, len(triangles))
        self._meshes.append((*ranges, (low + high) / 2, (high - low) / 2))
        self._vertices.append(vertices)
        self._triangles.append(triangles)
        self._vertex_count += len(vertices)
        self._triangle_count += len(triangles)
        return len(self._meshes) - 1

    def add_fixture(self, *surfaces: Surface) -> None:
        """Add surfaces given in the scene's frame. They are culled together, so keep them close."""
        self._fixtures.append((0, 1, 1, 1, 1, 1, self.add_mesh(*surfaces), 0))

    def build(self) -> Assets:
        return Assets(
            vertices=np.concatenate(self._vertices),
            triangles=np.concatenate(self._triangles, dtype=TRIANGLE),
            meshes=np.array(self._meshes, MESH),
            materials=np.array(self._materials, MATERIAL),
            texels=np.concatenate(self._texels),
            palettes=self._palettes,
            fixtures=np.array(self._fixtures, INSTANCE),
        )


def _mipmaps(texture: np.ndarray) -> np.ndarray:
    side = len(texture)
    rgb = np.zeros((2 * side * side - 1, 3))
    while side > 0:
        block = len(texture) // side
        mipmap = texture.reshape(side, block, side, block, 3).mean(axis=(1, 3))
        rgb[side * side - 1 : 2 * side * side - 1] = mipmap.reshape(-1, 3)
        side //= 2
    red, green, blue = np.round(rgb.clip(0, 1) * 255).astype(np.uint32).T
    return red | green << 8 | blue << 16
