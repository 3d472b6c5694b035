"""Simple solids as textured triangles."""

import numpy as np

from passerby.scenes.assets import Surface

_HALVES = [[0, 1, 2], [0, 2, 3]]
_WHOLE_TEXTURE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)


def quads(corners: np.ndarray, material: int, uv: np.ndarray = _WHOLE_TEXTURE) -> Surface:
    """`corners` is [Q, 4, 3], each quad anticlockwise from its lower left."""
    uv = np.broadcast_to(uv, (len(corners), 4, 2))
    return Surface(
        corners[:, _HALVES].reshape(-1, 3, 3), uv[:, _HALVES].reshape(-1, 3, 2), material
    )


def sheet(low: complex, high: complex, z: float, tile: float, material: int) -> Surface:
    """A level rectangle whose texture repeats every `tile` metres: a floor at z = 0, else a
    ceiling that faces down."""
    xy = np.array([low, complex(high.real, low.imag), high, complex(low.real, high.imag)])
    xy = xy if z == 0 else xy[::-1]
    corners = np.stack([xy.real, xy.imag, np.full(4, z)], axis=-1)[None]
    return quads(corners, material, corners[..., :2] / tile)


def walls(
    start: np.ndarray, end: np.ndarray, height: float, material: int, u: np.ndarray
) -> Surface:
    """Upright quads that face to the right of start -> end. `u` is [Q, 2], at both ends."""
    xy = np.stack([start, end, end, start], axis=1)
    v = np.broadcast_to([0.0, 0.0, 1.0, 1.0], xy.shape)
    corners = np.stack([xy.real, xy.imag, v * height], axis=-1)
    return quads(corners, material, np.stack([u[:, [0, 1, 1, 0]], v], axis=-1))


def tube(rings: np.ndarray, material: int) -> Surface:
    """The surface through `rings` [R, N, 3]: each anticlockwise, listed from the bottom."""
    lower, upper = rings[:-1], rings[1:]
    sides = np.stack([lower, np.roll(lower, -1, axis=1), np.roll(upper, -1, axis=1), upper], axis=2)
    return quads(sides.reshape(-1, 4, 3), material)


def loft(rings: np.ndarray, material: int) -> Surface:
    """A `tube` closed at both ends."""
    skin = tube(rings, material)
    fan = [[0, i, i + 1] for i in range(1, rings.shape[1] - 1)]
    caps = np.concatenate([rings[0, ::-1][fan], rings[-1][fan]])
    cap_uv = np.full((len(caps), 3, 2), 0.5)
    return Surface(
        np.concatenate([skin.corners, caps]), np.concatenate([skin.uv, cap_uv]), material
    )


def ovals(sections: list[tuple[float, float, float, float]], sides: int) -> np.ndarray:
    """Rings for `loft`, one per (z, centre x, half depth in x, half width in y)."""
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    cos, sin = np.cos(angles), np.sin(angles)
    cos, sin = cos / abs(cos).max(), sin / sin.max()
    z, x, depth, width = np.array(sections).T[..., None]
    return np.stack([x + depth * cos, width * sin, z + 0 * cos], axis=-1)


def box(material: int) -> Surface:
    """A unit cube that stands on the origin."""
    return loft(ovals([(0, 0, 0.5, 0.5), (1, 0, 0.5, 0.5)], sides=4), material)


def ball(material: int) -> Surface:
    """A ball of diameter 1 that rests on the origin."""
    angles = np.linspace(0.3, np.pi - 0.3, 6)
    sections = [((1 - np.cos(a)) / 2, 0.0, np.sin(a) / 2, np.sin(a) / 2) for a in angles]
    return loft(ovals(sections, sides=10), material)
