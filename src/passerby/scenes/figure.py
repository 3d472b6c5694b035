"""People's bodies: a jointed figure, posed ahead of time through its walk, and what it wears.

The figure is 1 high and faces +x. Posing it once here leaves the renderer nothing to do for a
person but pick a mesh, a scale and a palette.
"""

import colorsys

import numpy as np

from passerby.core.jit import scalar
from passerby.scenes.assets import AssetBuilder, Label, Surface, Tint
from passerby.scenes.shapes import loft, ovals, tube

PALETTES = 256
PHASES = 16  # poses per stride, which is two steps
SWINGS = (0.2, 0.42)  # radians of hip swing when strolling and when walking
STANDING_BELOW, STROLLING_BELOW = 0.05, 0.5  # m/s

_COARSE_BELOW = 32  # pixels: a smaller figure has a third of the triangles

_THIGH, _SHIN, _UPPER_ARM, _FOREARM = 0.235, 0.24, 0.17, 0.15
_HIP_HEIGHT, _SHOULDER_HEIGHT = 0.515, 0.81

# Sections are (z, centre x, half depth, half width); limbs hang from their joint at the origin.
_Part = tuple[Tint, list[tuple[float, float, float, float]]]
_TRUNK: list[_Part] = [
    (Tint.TROUSERS, [(0.47, 0, 0.055, 0.096), (0.56, 0, 0.056, 0.094)]),
    (Tint.TOP, [(0.55, 0, 0.06, 0.098), (0.79, 0, 0.066, 0.122), (0.84, 0, 0.035, 0.06)]),
    (Tint.SKIN, [(0.83, 0, 0.022, 0.025), (0.89, 0.012, 0.044, 0.042), (0.96, 0.008, 0.05, 0.05)]),
    (Tint.HAIR, [(0.89, -0.03, 0.024, 0.044), (0.965, 0, 0.06, 0.056), (1, 0, 0.035, 0.032)]),
]
_COARSE_TRUNK: list[_Part] = [
    _TRUNK[0],
    (Tint.TOP, [(0.55, 0, 0.052, 0.098), (0.825, 0, 0.056, 0.112)]),
    (Tint.SKIN, [(0.825, 0.005, 0.028, 0.028), (0.96, 0.008, 0.048, 0.046)]),
    (Tint.HAIR, [(0.92, -0.02, 0.04, 0.048), (1, 0, 0.048, 0.044)]),
]
_LEG: list[_Part] = [
    (Tint.TROUSERS, [(-_THIGH - 0.01, 0, 0.031, 0.031), (0, 0, 0.048, 0.043)]),
    (Tint.SHIN, [(-_SHIN, 0, 0.02, 0.02), (0.01, 0, 0.03, 0.03)]),
    (Tint.SHOES, [(-0.04, 0.03, 0.068, 0.027), (0.005, 0.005, 0.03, 0.022)]),
]
_ARM: list[_Part] = [
    (Tint.TOP, [(-_UPPER_ARM - 0.005, 0, 0.022, 0.02), (0, 0, 0.03, 0.024)]),
    (Tint.FOREARM, [(-_FOREARM, 0, 0.015, 0.014), (0.005, 0, 0.021, 0.019)]),
    (Tint.SKIN, [(-0.075, 0, 0.014, 0.008), (0, 0, 0.019, 0.013)]),
]


def new_assets() -> AssetBuilder:
    """A builder that starts with the figure's poses, numbered as `pose_mesh` expects."""
    assets = AssetBuilder(_palettes())
    materials = {tint: assets.add_material(Label.PERSON, tint=tint) for tint in Tint}
    walk = [(phase * 2 * np.pi / PHASES, swing) for swing in SWINGS for phase in range(PHASES)]
    for phase, swing in [(0.0, 0.0), *walk]:
        for coarse in (False, True):
            assets.add_mesh(*_posed(phase, swing, coarse, materials))
    return assets


@scalar
def pose_mesh(strides: float, speed: float, pixels_high: float) -> int:
    """The mesh of someone who has walked so many strides and now goes at `speed`."""
    pose = 1 + int(strides * PHASES) % PHASES + (0 if speed < STROLLING_BELOW else PHASES)
    return 2 * (0 if speed < STANDING_BELOW else pose) + int(pixels_high < _COARSE_BELOW)


@scalar
def stride_length(height: float, speed: float) -> float:
    """Metres per stride at which the planted foot does not slide."""
    swing = SWINGS[0] if speed < STROLLING_BELOW else SWINGS[1]
    return 4 * _HIP_HEIGHT * height * swing


def _posed(phase: float, swing: float, coarse: bool, materials: dict[Tint, int]) -> list[Surface]:
    trunk = _COARSE_TRUNK if coarse else _TRUNK
    parts = [(tint, ovals(rings, sides=4 if coarse else 6)) for tint, rings in trunk]
    sides, arm_bones = (3, 2) if coarse else (4, 3)
    for side, own_phase in ((1, phase), (-1, phase + np.pi)):
        hip = swing * np.sin(own_phase)
        knee = 2 * swing * max(0, np.cos(own_phase + 0.5))  # bends while the leg swings through
        leg = (hip, hip - knee, (hip - knee) / 3)
        parts += _limb(_LEG, (0, side * 0.05, _HIP_HEIGHT), leg, (_THIGH, _SHIN, 0), sides)
        elbow = 0.15 + swing * (0.6 - 0.4 * np.sin(own_phase))
        arm = (-0.8 * hip, elbow - 0.8 * hip, elbow - 0.8 * hip)
        shoulder = (0, side * 0.122, _SHOULDER_HEIGHT)
        parts += _limb(_ARM, shoulder, arm, (_UPPER_ARM, _FOREARM, 0), sides)[:arm_bones]
    lowest = min(rings[..., 2].min() for _, rings in parts)
    skin = tube if coarse else loft
    return [skin(rings - (0, 0, lowest), materials[tint]) for tint, rings in parts]


def _limb(
    bones: list[_Part],
    root: tuple[float, ...],
    angles: tuple[float, ...],
    lengths: tuple[float, ...],
    sides: int,
) -> list[tuple[Tint, np.ndarray]]:
    """A chain of bones from `root`, each swung forward from the vertical by its angle."""
    joint, parts = np.array(root), []
    for (tint, sections), angle, length in zip(bones, angles, lengths, strict=True):
        cos, sin = np.cos(angle), np.sin(angle)
        rotation = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])
        parts.append((tint, joint + ovals(sections, sides) @ rotation.T))
        joint = joint + rotation @ (0, 0, -length)
    return parts


def _palettes() -> np.ndarray:
    """[PALETTES, len(Tint), 3]: outfits for people, and paint for things."""
    random = np.random.default_rng(0)

    def colour(*hue_saturation_value: tuple[float, float]) -> tuple[float, float, float]:
        return colorsys.hsv_to_rgb(*(random.uniform(*span) for span in hue_saturation_value))

    palettes = np.ones((PALETTES, len(Tint), 3))
    for palette in palettes:
        palette[Tint.PAINT] = colour((0.06, 0.14), (0.35, 0.7), (0.6, 0.95))
        palette[Tint.SKIN] = colour((0.05, 0.08), (0.3, 0.55), (0.35, 0.98))
        palette[Tint.HAIR] = colour((0.04, 0.12), (0.2, 0.7), (0.05, 0.5))
        palette[Tint.TOP] = colour((0, 1), (0.1, 0.9), (0.25, 0.95))
        palette[Tint.TROUSERS] = colour((0.5, 0.75), (0, 0.6), (0.1, 0.55))
        palette[Tint.SHOES] = colour((0, 0.1), (0, 0.5), (0.05, 0.4))
        palette[Tint.FOREARM] = palette[Tint.SKIN if random.random() < 0.4 else Tint.TOP]
        palette[Tint.SHIN] = palette[Tint.SKIN if random.random() < 0.15 else Tint.TROUSERS]
    return palettes
