"""MuJoCo's software renderer on a scene like `simple`, as the yardstick for speed."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import cycle
from typing import Any

import numpy as np

from passerby.core.errors import InputError
from passerby.core.plane import to_xy
from passerby.rollout.evaluate import tracks
from passerby.rollout.heuristics import Explorer
from passerby.rollout.play import play
from passerby.scenes.catalog import load_scene
from passerby.studies.bench.timing import Work
from passerby.tasks.camera import CameraTask

# A person as (from x, y, z, to x, y, z, radius) capsules: fewer parts than passerby's own figure.
_LIMBS = [(0, 0, 0.95, 0, 0, 1.35, 0.15), (0, 0, 1.6, 0, 0, 1.63, 0.1)] + [
    limb
    for side in (-1, 1)
    for limb in (
        (0, 0.09 * side, 0.9, 0.1 * side, 0.09 * side, 0.5, 0.07),
        (0.1 * side, 0.09 * side, 0.5, 0.1 * side, 0.09 * side, 0.05, 0.05),
        (0, 0.21 * side, 1.4, -0.1 * side, 0.22 * side, 1.1, 0.045),
        (-0.1 * side, 0.22 * side, 1.1, 0, 0.22 * side, 0.85, 0.035),
    )
]


def mujoco_work(cleanup: ExitStack) -> Work:
    """MuJoCo's camera follows a robot across one layout of `simple` level 10."""
    task = CameraTask(load_scene("simple"), 1, level="test", curriculum=False, split="validation")
    (played,) = play(task, Explorer(task), 1, tracks)
    peer = cleanup.enter_context(closing(MujocoPeer(task)))
    poses: Iterator = cycle(zip(played.episode["robot"], played.episode["yaw"], strict=True))

    def draw() -> int:
        peer.draw(*next(poses))
        return 1

    return draw


class MujocoPeer:
    """Draws a task's first environment as it stands: textured floor, walls and boxes, the goal and
    capsule people. No physics, shadows, reflections or multisampling, and coarse capsules."""

    def __init__(self, task: CameraTask) -> None:
        mujoco = _import_mujoco()
        self._model = mujoco.MjModel.from_xml_string(_scene_xml(task))
        self._data = mujoco.MjData(self._model)
        mujoco.mj_forward(self._model, self._data)
        self._renderer = mujoco.Renderer(self._model, 64, 64)
        for flag in (mujoco.mjtRndFlag.mjRND_SHADOW, mujoco.mjtRndFlag.mjRND_REFLECTION):
            self._renderer.scene.flags[flag] = False

    def draw(self, position: complex, yaw: float) -> np.ndarray:
        cos, sin = np.cos(yaw), np.sin(yaw)
        self._data.cam_xpos[0, :2] = position.real, position.imag
        self._data.cam_xmat[0] = sin, 0, -cos, -cos, 0, -sin, 0, 1, 0  # it looks along its -z
        self._renderer.update_scene(self._data, camera=0)
        return self._renderer.render()

    def close(self) -> None:
        self._renderer.close()


def _import_mujoco() -> Any:
    if sys.platform != "linux":
        raise InputError("MuJoCo's software renderer needs Linux")
    os.environ.update(MUJOCO_GL="osmesa", PYOPENGL_PLATFORM="osmesa", LP_NUM_THREADS="0")
    try:
        import mujoco
    except (ImportError, AttributeError, OSError) as error:  # PyOpenGL raises any of these
        raise InputError(
            f"MuJoCo with OSMesa is not available ({error}); "
            "install passerby's `bench` extra and your system's libosmesa6"
        ) from error
    return mujoco


def _scene_xml(task: CameraTask) -> str:
    world, robot = task.simulator.world, task.robot
    *boxes, room = (to_xy(ring) for ring in task.simulator.outlines(0))
    geoms = [_box(box.min(axis=0), box.max(axis=0), 1.5) for box in boxes]
    for start, end in zip(room, np.roll(room, 1, axis=0), strict=True):
        geoms.append(_box(np.minimum(start, end) - 0.01, np.maximum(start, end) + 0.01, 3.0))
    for x, y in to_xy(world.people["position"][0, : world.episodes["person_count"][0]]):
        limbs = "".join(
            f'<geom type="capsule" fromto="{" ".join(map(str, ends))}" size="{radius}"/>'
            for *ends, radius in _LIMBS
        )
        geoms.append(f'<body pos="{x} {y} 0">{limbs}</body>')
    return f"""
    <mujoco>
      <visual>
        <global offwidth="64" offheight="64"/>
        <quality offsamples="0" shadowsize="0" numslices="6" numstacks="4" numquads="1"/>
        <headlight ambient=".5 .5 .5" specular="0 0 0"/>
      </visual>
      <asset>
        <texture name="tiles" type="2d" builtin="checker" width="128" height="128"
                 rgb1=".55 .55 .6" rgb2=".45 .45 .5"/>
        <texture name="wood" type="cube" builtin="checker" width="128" height="128"
                 rgb1=".7 .55 .3" rgb2=".6 .45 .25"/>
        <material name="tiles" texture="tiles" texrepeat="12 12"/>
        <material name="wood" texture="wood"/>
      </asset>
      <worldbody>
        <camera pos="0 0 {robot.camera.z}" fovy="{np.degrees(robot.camera.field_of_view)}"/>
        <geom type="plane" size="12 12 12" material="tiles"/>
        <geom type="sphere" pos="7 0 .5" size=".5" rgba=".15 .9 .3 1"/>
        {"".join(geoms)}
      </worldbody>
    </mujoco>"""


def _box(low: np.ndarray, high: np.ndarray, height: float) -> str:
    (x, y), (half_x, half_y), z = (low + high) / 2, (high - low) / 2, height / 2
    return f'<geom type="box" pos="{x} {y} {z}" size="{half_x} {half_y} {z}" material="wood"/>'
