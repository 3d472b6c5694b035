"""People's bodies: a jointed figure, posed ahead of time as it walks, idles and talks.

The figure is 1 high and faces +x. Posing it once here leaves the renderer nothing to do for a
person but pick a mesh, a scale and a palette.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from passerby.core.jit import scalar
from passerby.scenes.model import Label, Material, Model, Surface, Tint
from passerby.scenes.shapes import loft, ovals, panel, tube

PHASES = 16  # poses per cycle: a stride of two steps, a sway or a gesture
SWINGS = (0.2, 0.42)  # radians of hip swing when strolling and when walking
STANDING_BELOW, STROLLING_BELOW = 0.05, 0.5  # m/s
IDLING, TALKING, STROLLING, WALKING = range(4)

_COARSE_ERROR = 1 / 32  # so a figure under 32 pixels high has a third of the triangles
_MATERIALS = {tint: Material(Label.PERSON, tint=tint) for tint in Tint}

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


class _Side(NamedTuple):
    """One side's joints, in radians forward of hanging straight."""

    hip: float
    knee: float
    shoulder: float
    elbow: float


@cache
def poses() -> list[Model]:
    """Numbered as `pose_mesh` expects, so they are the first meshes of every scene."""
    models = []
    for activity in (IDLING, TALKING, STROLLING, WALKING):
        for phase in np.arange(PHASES) * 2 * np.pi / PHASES:
            sides = limb_angles(activity, phase), limb_angles(activity, phase + np.pi)
            sway = 0.012 * np.sin(phase) if activity in (IDLING, TALKING) else 0.0
            fine = Model(*_posed(sides, sway, coarse=False))
            coarse = _posed(sides, sway, coarse=True)
            models.append(Model(*coarse, finer=(fine,), error=_COARSE_ERROR))
    return models


@scalar
def pose_mesh(cycles: float, speed: float, talking: bool) -> int:
    """The mesh of someone who has been through so many cycles and now goes at `speed`."""
    if speed < STANDING_BELOW:
        activity = TALKING if talking else IDLING
    else:
        activity = STROLLING if speed < STROLLING_BELOW else WALKING
    return activity * PHASES + int(cycles * PHASES) % PHASES


@scalar
def stride_length(height: float, speed: float) -> float:
    """Metres per stride at which the planted foot does not slide."""
    swing = SWINGS[0] if speed < STROLLING_BELOW else SWINGS[1]
    return 4 * _HIP_HEIGHT * height * swing


def limb_angles(activity: int, phase: float) -> _Side:
    if activity == IDLING:
        return _Side(0.0, 0.0, 0.03 * np.sin(phase), 0.15)
    if activity == TALKING:
        raised = max(np.sin(phase), 0)
        return _Side(0.0, 0.0, 0.1 + 0.25 * raised, 0.7 + raised + 0.2 * np.sin(3 * phase))
    swing = SWINGS[activity - STROLLING]
    hip = swing * np.sin(phase)
    knee = -2 * swing * max(0, np.cos(phase + 0.5))  # bends while the leg swings through
    return _Side(hip, knee, -0.8 * hip, 0.15 + swing * (0.6 - 0.4 * np.sin(phase)))


def _posed(joints: tuple[_Side, _Side], sway: float, coarse: bool) -> list[Surface]:
    trunk = _COARSE_TRUNK if coarse else _TRUNK
    parts = [(tint, ovals(rings, sides=4 if coarse else 6)) for tint, rings in trunk]
    sides, arm_bones = (3, 2) if coarse else (4, 3)
    for left, (hip, knee, shoulder, elbow) in zip((1, -1), joints, strict=True):
        leg = (hip, hip + knee, (hip + knee) / 3)
        parts += _limb(_LEG, (0, left * 0.05, _HIP_HEIGHT), leg, (_THIGH, _SHIN, 0), sides)
        arm, root = (
            (shoulder, shoulder + elbow, shoulder + elbow),
            (0, left * 0.122, _SHOULDER_HEIGHT),
        )
        parts += _limb(_ARM, root, arm, (_UPPER_ARM, _FOREARM, 0), sides)[:arm_bones]
    surfaces = [(tube if coarse else loft)(rings, _MATERIALS[tint]) for tint, rings in parts]
    if not coarse:
        eyes = ((-0.028, -0.014), (0.014, 0.028))
        surfaces += [panel(0.058, y, (0.928, 0.938), _MATERIALS[Tint.SHOES]) for y in eyes]
    lowest = min(rings[..., 2].min() for _, rings in parts)
    lean = np.array([[1, 0, 0], [0, 1, 0], [0, sway, 1]])
    return [part._replace(corners=(part.corners - (0, 0, lowest)) @ lean) for part in surfaces]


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
