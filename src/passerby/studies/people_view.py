"""A picture with its people marked, beside where they stand from above."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from passerby.core.files import replacing
from passerby.core.plane import to_xy
from passerby.core.sight import Detections, View
from passerby.estimation.groups import density, in_breach
from passerby.estimation.locating import INTERVAL
from passerby.estimation.watching import Crowd
from passerby.studies.colours import FLOOR, GOAL, RAY, ROBOT, SOLID

_HEIGHT, _WIDEST = 540, 1800  # pixels
_FONT = ImageFont.load_default(15)
_LIMBS = [(5, 6), (11, 12), *((joint, joint + 2) for joint in (5, 6, 7, 8, 11, 12, 13, 14))]
_LIMBS += [(5, 11), (6, 12)]


def write_annotated(
    path: Path, picture: Image.Image, view: View, seen: Detections, crowd: Crowd
) -> None:
    marked = ImageOps.contain(picture, (_WIDEST, _HEIGHT))
    draw, scale = ImageDraw.Draw(marked), marked.width / picture.width
    colours = [RAY if close.any() else GOAL for close in in_breach(crowd.odds)]
    for number, box, joints, colour in zip(crowd.ids, *seen, colours, strict=True):
        for ends in joints[_LIMBS,] * scale:
            if np.isfinite(ends).all():
                draw.line(ends.ravel().tolist(), "white", 1)
        draw.rectangle((box * scale).tolist(), outline=colour, width=2)
        corner = box[0] * scale, max(box[1] * scale - 18, 0)
        draw.text(corner, str(number), "white", _FONT, stroke_width=2, stroke_fill=colour)
    sheet = Image.new("RGB", (marked.width + _HEIGHT, _HEIGHT), FLOOR)
    sheet.paste(marked, (0, (_HEIGHT - marked.height) // 2))
    sheet.paste(_from_above(view, crowd, colours), (marked.width, 0))
    with replacing(path) as partial:
        sheet.save(partial, quality=90)


def _from_above(view: View, crowd: Crowd, colours: list[str]) -> Image.Image:
    """The camera is at the bottom. A bar is a 90% interval, and a tick shows where a body faces."""
    places = crowd.positions
    reach = max(1.2 * max(places.real.max(initial=0), 2 * abs(places.imag).max(initial=0)), 5)
    picture, scale = Image.new("RGB", (_HEIGHT, _HEIGHT), FLOOR), (_HEIGHT - 30) / reach
    draw, camera = ImageDraw.Draw(picture, "RGBA"), (_HEIGHT / 2, _HEIGHT - 15)

    def pixels(*points: complex) -> Any:
        return (to_xy((np.array(points) * 1j * scale).conj()) + camera).ravel().tolist()

    left, right = (
        2 * reach * (1 + 1j * view.slopes(np.array([[0, 0.5], [1, 0.5]]) * view.size)[:, 0])
    )
    draw.polygon(pixels(0, left, right), ROBOT + "14")
    step = math.ceil(reach / 7)
    for metres in range(step, int(reach) + 1, step):
        draw.circle(camera, metres * scale, outline=SOLID + "40")
        draw.text(pixels(metres), f" {metres} m", SOLID, _FONT)
    for one, other in np.argwhere(np.triu(in_breach(crowd.odds))):
        draw.line(pixels(places[one], places[other]), RAY, 2)
    for number, place, spread, facing, colour in zip(*crowd[:4], colours, strict=True):
        doubt = INTERVAL * spread * place / abs(place)
        draw.line(pixels(place - doubt, place + doubt), colour + "70", 6)
        draw.circle(pixels(place), 6, colour)
        if np.isfinite(facing):
            draw.line(pixels(place, place + 16 / scale * np.exp(1j * facing)), "black", 2)
        draw.text(pixels(place - 9j / scale), str(number), "black", _FONT)
    draw.text(
        (8, 6),
        f"{len(places)} found; at most {density(places):.2f} per square metre",
        "black",
        _FONT,
    )
    return picture
