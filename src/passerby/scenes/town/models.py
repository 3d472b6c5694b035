"""A town's parts in 3D. Buildings and vehicles are of unit size, for instances to scale."""

from enum import IntEnum
from functools import cache
from itertools import product

import numpy as np

from passerby.scenes.figure import poses
from passerby.scenes.kit import textures
from passerby.scenes.model import Colour, Label, Material, Model, Surface, Tint
from passerby.scenes.shapes import block, lathe, loft, panel, tiled, walls


class Seen(IntEnum):
    """The classes of a town's label image. Shadows fall on the road, as on a floor."""

    SKY = Label.BACKGROUND
    BUILDING = 1
    VEHICLE = 2
    PERSON = Label.PERSON
    MARKING = 4
    ROAD = Label.FLOOR
    PAVEMENT = 6
    VEGETATION = 7
    POLE = 8


STOREY, MOST_STOREYS, STYLES = 3.2, 6, 12

ASPHALT = Material(Seen.ROAD, textures.speckle((0.33, 0.33, 0.35), 0.16, 2.0))
PAVING = Material(Seen.PAVEMENT, textures.floor_tiles((0.68, 0.66, 0.62)))
GRASS = Material(Seen.VEGETATION, textures.speckle((0.3, 0.47, 0.2), 0.15, 1.5))
PAINT = Material(Seen.MARKING)

_LEAVES = Material(Seen.VEGETATION, textures.speckle((0.22, 0.42, 0.17), 0.25, 1.5))
_BARK, _METAL = Material(Seen.VEGETATION), Material(Seen.POLE)
_LAMP = Material(Seen.POLE, glows=True)
_BODY, _TRIM = Material(Seen.VEHICLE, tint=Tint.TOP), Material(Seen.VEHICLE)
_SHOP = Material(Seen.BUILDING, textures.shop_front(), Tint.PLASTER)
_AWNING = Material(Seen.BUILDING, tint=Tint.TOP)
_DARK, _GLASS, _GREY = (0.08, 0.08, 0.09), (0.15, 0.2, 0.26), (0.35, 0.37, 0.4)
_SQUARE = np.array([0.5 - 0.5j, 0.5 + 0.5j, -0.5 + 0.5j, -0.5 - 0.5j])


@cache
def library() -> dict[object, Model]:
    """By name, in the order of their meshes. People's poses come first, as in every scene."""
    models: dict[object, Model] = dict(enumerate(poses()))
    for style, storeys in product(range(STYLES), range(1, MOST_STOREYS + 1)):
        models["building", style, storeys] = _building(style, storeys)
    for index, colour in enumerate([(0.1, 1, 0.3), (1, 0.8, 0), (1, 0.05, 0.05)]):
        models["light", index] = _traffic_light(index, colour)
    crown = lathe([(2.3, 0.5), (2.9, 1.4), (3.9, 1.55), (4.8, 1.0), (5.2, 0.3)], _LEAVES, sides=7)
    trunk = lathe([(0, 0.17), (2.5, 0.11)], _BARK, (0.35, 0.26, 0.18), sides=5)
    arm = block((0, 1.4), 0.25, (5.9, 6.1), _METAL, _GREY)
    sign = block((0.08, 0.12), 0.8, (2.0, 2.8), _METAL, (0.8, 0.1, 0.1))
    return models | {
        ("car", 0): _car(0.55, (-0.36, 0.24), (-0.22, 0.08)),
        ("car", 1): _car(0.52, (-0.49, 0.24), (-0.44, 0.1)),
        ("car", 2): _car(0.5, (-0.5, 0.36), (-0.49, 0.27)),
        "bicycle": _bicycle(),
        "tree": Model(trunk, tiled(crown, 3), shadow=False),
        "lamp": Model(_pole(6.0), arm, shadow=False),
        "stop sign": Model(_pole(2.4), sign, shadow=False),
    }


@cache
def mesh_of(*name: object) -> int:
    return list(library()).index(name if len(name) > 1 else name[0])


@cache
def _facade(style: int) -> Material:
    """One bay of one storey. Styles differ in their windows, and in whether they take paint."""
    random = np.random.default_rng(style)
    y, x = abs((np.mgrid[:64, :64] + 0.5) / 64 - 0.5)
    half_width, half_height = random.uniform((0.14, 0.16), (0.52, 0.42))
    wall = (0.9, 0.9, 0.9) if style % 3 else random.uniform((0.5, 0.3, 0.25), (0.85, 0.6, 0.5))
    texture = (
        np.ones((64, 64, 1)) * wall * np.where(y > 0.46, random.uniform(0.6, 1.1), 1)[..., None]
    )
    texture[(x < half_width + 0.04) & (y < half_height + 0.04)] = random.choice([0.25, 1.0])
    texture[(x < half_width) & (y < half_height)] = random.uniform(0.5, 1.5) * np.array(_GLASS)
    return Material(Seen.BUILDING, texture, Tint.FABRIC if style % 3 == 1 else Tint.PLASTER)


def _building(style: int, storeys: int) -> Model:
    """It faces +x. Every other style has shops under an awning."""
    sides, bays = (_SQUARE, np.roll(_SQUARE, -1)), np.tile([0.0, 1.0], (4, 1))
    has_shops = style % 2
    upper = walls(*sides, storeys - has_shops, _facade(style), bays).moved(z=has_shops)
    parts = [upper._replace(uv=upper.uv * (1, storeys - has_shops))] * (storeys > has_shops)
    if has_shops:
        awning = block((0.5, 0.58), 1.0, (0.85, 1.02), _AWNING)
        parts += [walls(*sides, 1, _SHOP, bays), awning]
    return Model(*parts, shadow=False)


def _car(waist: float, cabin: tuple[float, float], roof: tuple[float, float]) -> Model:
    def ring(span: tuple[float, float], half_width: float, z: float) -> np.ndarray:
        x = np.where(_SQUARE.real > 0, span[1], span[0])
        return np.stack([x, 2 * half_width * _SQUARE.imag, np.full(4, z)], -1)

    parts = [
        block(1.0, 1.0, (0.15, waist), _BODY),
        loft(np.array([ring(cabin, 0.48, waist), ring(roof, 0.41, 0.95)]), _TRIM, _GLASS),
        block(roof, 0.82, (0.95, 1.0), _BODY),
        *(block((x - 0.07, x + 0.07), 1.02, (0, 0.3), _TRIM, _DARK) for x in (-0.3, 0.3)),
    ]
    for y in ((-0.47, -0.25), (0.25, 0.47)):
        front = panel(0.505, y, (waist - 0.14, waist - 0.04), _TRIM, (1, 1, 0.85))
        parts += [front, front.moved(yaw=np.pi)._replace(colour=(0.8, 0.05, 0.05))]
    return Model(*parts)


def _bicycle() -> Model:
    rider = Material(Seen.PERSON, tint=Tint.TOP)
    legs, head = Material(Seen.PERSON, tint=Tint.TROUSERS), Material(Seen.PERSON, tint=Tint.SKIN)
    return Model(
        block(1.0, 0.12, (0, 0.45), _TRIM, _DARK),
        block(0.2, 0.5, (0.2, 0.6), legs),
        block((-0.08, 0.14), 0.65, (0.6, 0.95), rider),
        block((0.02, 0.14), 0.28, (0.95, 1.1), head),
    )


def _pole(height: float) -> Surface:
    return block(0.16, 0.16, (0, height), _METAL, _GREY)


def _traffic_light(index: int, colour: Colour) -> Model:
    lamp = panel(0.21, (-0.2, 0.2), (2.55 + 0.4 * index, 2.95 + 0.4 * index), _LAMP, colour)
    return Model(_pole(2.5), block(0.4, 0.5, (2.5, 3.8), _METAL, _DARK), lamp, shadow=False)
