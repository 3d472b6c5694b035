"""The robot's camera: colour, depth and labels at any resolution."""

import math
from typing import NamedTuple

import numpy as np
from numba import prange

from passerby.core.errors import InputError, require_whole
from passerby.core.jit import Record, allocating, claim_job, parallel_kernel, scalar, worker_count
from passerby.core.plane import direction, length
from passerby.scenes.assets import INSTANCE, Assets
from passerby.scenes.figure import pose_mesh
from passerby.sim.nearest import insert_by_distance
from passerby.sim.sensors import shading
from passerby.sim.sensors.drawing import View, draw_instance, farthest_depth
from passerby.sim.sensors.raster import Canvas, new_canvas
from passerby.sim.simulator import Simulator
from passerby.sim.state import World

MAX_SIDE = 4096  # pixels
MAX_PIXELS = 2**30  # in a whole batch


class Frames(NamedTuple):
    """Pictures of every environment. What was not asked for has no pixels."""

    image: np.ndarray  # [N, H, W, 3] uint8 RGB
    depth: np.ndarray  # [N, H, W] float32, metres along the optical axis
    labels: np.ndarray  # [N, H, W] uint8 Label


class Lens(NamedTuple):
    height: float  # metres above the floor
    focal: float  # pixels
    most_vertices: int  # in any one mesh
    sky: np.ndarray  # [H] tints


class Camera:
    def __init__(
        self,
        simulator: Simulator,
        resolution: int | tuple[int, int] = 64,
        depth: bool = False,
        labels: bool = False,
    ) -> None:
        """`resolution` is a side, or (height, width). The field of view spans the width."""
        sides = tuple(resolution) if isinstance(resolution, tuple | list) else (resolution,) * 2
        if len(sides) != 2:
            raise InputError(f"resolution must be a side or (height, width), not {resolution}")
        for side in sides:
            require_whole("resolution", side, 1, MAX_SIDE)
        shape, nothing = (simulator.count, *sides), (simulator.count, 0, 0)
        if math.prod(shape) > MAX_PIXELS:
            raise InputError(
                f"{shape[0]:,} images of {sides[0]} x {sides[1]} are over the limit of "
                f"{MAX_PIXELS:,} pixels; use fewer environments or a lower resolution"
            )
        self.frames = Frames(
            image=np.zeros((*shape, 3), np.uint8),
            depth=np.zeros(shape if depth else nothing, np.float32),
            labels=np.zeros(shape if labels else nothing, np.uint8),
        )
        self._world, self._assets = simulator.world, simulator.scene.assets
        robot = simulator.scene.robot
        focal = sides[1] / 2 / math.tan(robot.field_of_view / 2)
        most_vertices = int(self._assets.meshes["vertex_count"].max())
        self._lens = Lens(
            float(robot.camera_height), focal, most_vertices, shading.sky_tints(sides[0])
        )

    def capture(self, envs: np.ndarray) -> Frames:
        """Draw the environments with these indices into `frames`, and leave the others."""
        _capture(self._world, self._assets, self._lens, self.frames, envs, worker_count(len(envs)))
        return self.frames


@parallel_kernel
def _capture(
    world: World, assets: Assets, lens: Lens, frames: Frames, envs: np.ndarray, workers: int
) -> None:
    taken = np.zeros(1, np.int64)
    if workers <= 1:
        _work(world, assets, lens, frames, envs, taken)
    else:
        for _ in prange(workers):
            _work(world, assets, lens, frames, envs, taken)


@allocating
def _work(
    world: World,
    assets: Assets,
    lens: Lens,
    frames: Frames,
    envs: np.ndarray,
    taken: np.ndarray,
) -> None:
    canvas = new_canvas(frames.image.shape[1], frames.image.shape[2], lens.most_vertices)
    capacity = len(assets.fixtures) + world.props.shape[1] + world.people.shape[1]
    queue, depths = np.empty(capacity + 1, INSTANCE), np.empty(capacity)
    _draw_share(world, assets, lens, frames, envs, taken, canvas, queue, depths)


@scalar
def _draw_share(
    world: World,
    assets: Assets,
    lens: Lens,
    frames: Frames,
    envs: np.ndarray,
    taken: np.ndarray,
    canvas: Canvas,
    queue: np.ndarray,
    depths: np.ndarray,
) -> None:
    job = claim_job(taken)
    while job < len(envs):
        _draw_frame(world, envs[job], assets, lens, frames, canvas, queue, depths)
        job = claim_job(taken)


@scalar
def _draw_frame(
    world: World,
    env: int,
    assets: Assets,
    lens: Lens,
    frames: Frames,
    canvas: Canvas,
    queue: np.ndarray,
    depths: np.ndarray,
) -> None:
    robot, height, width = world.robots[env], canvas.height, canvas.width
    facing, tilt = direction(robot.yaw), direction(robot.camera_pitch)
    view = View(
        robot.position, lens.height, facing, tilt, lens.focal, width / 2 - 0.5, height / 2 - 0.5
    )
    shading.clear(canvas, lens.sky)
    for instance in queue[: _queue_visible(world, env, assets, view, queue, depths)]:
        draw_instance(canvas, view, instance, assets)
    shading.write_image(canvas, assets.texels, frames.image[env])
    shading.write_depth(canvas, frames.depth[env])
    shading.write_labels(canvas, frames.labels[env])


@scalar
def _queue_visible(
    world: World, env: int, assets: Assets, view: View, queue: np.ndarray, depths: np.ndarray
) -> int:
    """List what is in view, near to far, so that what is hidden can be skipped whole."""
    episode, figure = world.episodes[env], queue[-1]
    fixtures, props = len(assets.fixtures), episode.prop_count
    count = 0
    for index in range(fixtures + props + episode.person_count):
        if index < fixtures:
            instance = assets.fixtures[index]
        elif index < fixtures + props:
            instance = world.props[env, index - fixtures]
        else:
            _pose(figure, world.people[env, index - fixtures - props], view)
            instance = figure
        depth = farthest_depth(view, instance, assets.meshes[instance.mesh])
        if depth > 0:
            count = insert_by_distance(queue[:-1], depths, count, instance, depth)
    return count


@scalar
def _pose(figure: Record, person: Record, view: View) -> None:
    figure.position, figure.facing = person.position, direction(person.yaw)
    figure.scale_x = figure.scale_y = figure.scale_z = person.height
    pixels_high = person.height * view.focal / length(person.position - view.position)
    figure.mesh = pose_mesh(person.strides, length(person.velocity), pixels_high)
    figure.repeats, figure.palette = 1.0, person.palette
