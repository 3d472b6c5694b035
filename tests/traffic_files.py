"""Small scene files, made for the tests."""

import gzip
import json

import numpy as np

FAR = 30_000 - 20_000j  # scenes lie tens of kilometres from their origin


def point(z):
    return {"x": (z + FAR).real, "y": (z + FAR).imag}


def user(start, velocity=0j, yaw=None, kind="vehicle", size=(4.5, 2.0), steps=91, valid=None):
    yaw = float(np.angle(velocity)) if yaw is None else yaw
    valid = [True] * steps if valid is None else list(map(bool, valid))
    nowhere = {"x": -10000.0, "y": -10000.0}
    places = [point(start + velocity * t / 10) if valid[t] else nowhere for t in range(steps)]
    return {
        "type": kind,
        "length": size[0],
        "width": size[1],
        "position": places,
        "heading": [yaw] * steps,
        "velocity": [{"x": velocity.real, "y": velocity.imag}] * steps,
        "valid": valid,
        "goalPosition": places[-1],
    }


def road(kind, *points):
    return {"type": kind, "geometry": list(map(point, points))}


def save(path, objects, roads=(), lights=None, **more):
    scene = {"name": "made up", "objects": objects, "roads": list(roads), "tl_states": lights or {}}
    content = json.dumps(scene | more).encode()
    path.write_bytes(gzip.compress(content) if path.suffix.lower() == ".gz" else content)
    return path


def northward(path, *others, roads=(), lights=None, speed=10):
    """The ego is at the origin when control starts, so that ahead is +y and left is -x."""
    return save(path, [user(-speed * 1j, speed * 1j), *others], roads, lights)
