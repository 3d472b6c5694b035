"""The robot's laser: it cuts the triangles that the camera draws with a level plane."""

import math
from typing import NamedTuple

import numpy as np

from passerby.core.errors import InputError
from passerby.core.jit import Record, inlined, scalar
from passerby.core.plane import bearing, cross, direction, length
from passerby.core.scans import Beams
from passerby.core.seeding import hashed_share
from passerby.scenes.assets import INSTANCE, Assets
from passerby.scenes.model import Label
from passerby.sim.sensors.instances import instance_at, instance_count, most_meshes
from passerby.sim.simulator import Simulator
from passerby.sim.state import World

_NOISE = 0.02  # the most metres that noise adds or takes
_NOISE_DRAWS = 2**48  # counters of `episode.look`


class Fan(NamedTuple):
    offset: complex  # this and the next four are the `Beams`
    first_angle: float
    spacing: float
    min_range: float
    max_range: float
    z: float
    directions: np.ndarray  # [beams] complex, in the first beam's frame


class Scratch(NamedTuple):
    stack: np.ndarray  # [workers, most meshes] that wait to be cut
    figure: np.ndarray  # [workers, 1] INSTANCE


class Laser:
    """`scan` is [N, beams] float32 metres, held within the laser's range."""

    def __init__(self, simulator: Simulator) -> None:
        robot, self._simulator = simulator.scene.robot, simulator
        if (spec := robot.laser) is None:
            raise InputError(f"robot {robot.name} has no laser; give it one in a robot file")
        device, meshes = simulator.device, most_meshes(simulator)
        self.spec, self.beams = spec, Beams.of(spec)
        fan = Fan(*self.beams, float(spec.z), np.exp(1j * spec.spacing * np.arange(spec.beams)))
        self._fan, self.scan = (
            device.put(fan),
            device.put(np.zeros((simulator.count, spec.beams), np.float32)),
        )
        self._scratch = device.scratch(
            simulator.count, lambda new: Scratch(new((meshes,), np.int32), new((1,), INSTANCE))
        )

    def measure(self, envs: np.ndarray) -> np.ndarray:
        """Scan in the environments with these indices, and leave the others."""
        simulator = self._simulator
        scene = simulator.state, simulator.device_stage.places, simulator.device_assets
        simulator.device.run(sweep, envs, 1, (*scene, self._fan, self.scan, self._scratch))
        return self.scan


@scalar
def sweep(
    env: int,
    part: int,
    worker: int,
    world: World,
    places: np.ndarray,
    assets: Assets,
    fan: Fan,
    scans: np.ndarray,
    scratch: Scratch,
) -> None:
    scan, stack, figure = scans[env], scratch.stack[worker], scratch.figure[worker, 0]
    episode, robot = world.episodes[env], world.robots[env]
    place, inward = places[episode.place], direction(-robot.yaw - fan.first_angle)
    origin = robot.position + fan.offset * direction(robot.yaw)
    for beam in range(len(scan)):
        scan[beam] = fan.max_range
    for index in range(instance_count(episode, place)):
        instance = instance_at(world, env, assets, place, index, figure)
        turn, z = instance.facing * inward, fan.z / instance.scale_z
        axes = (
            (instance.position - origin) * inward,
            turn * instance.scale_x,
            turn * 1j * instance.scale_y,
        )
        stack[0], waiting = instance.mesh, 1
        while waiting:
            waiting -= 1
            mesh = assets.meshes[stack[waiting]]
            if _is_within_reach(mesh, axes, z, fan.max_range):
                for finer in range(mesh.first_finer, mesh.first_finer + mesh.finer_count):
                    stack[waiting], waiting = finer, waiting + 1
                if mesh.finer_count == 0:
                    _cut(mesh, assets, axes, z, fan, scan)
    for beam in range(len(scan)):
        if place.noise and scan[beam] < fan.max_range:
            draw = hashed_share(episode.look, _NOISE_DRAWS + episode.steps * len(scan) + beam)
            scan[beam] += _NOISE * (2 * draw - 1)
        scan[beam] = min(max(scan[beam], fan.min_range), fan.max_range)


@inlined
def _is_within_reach(mesh: Record, axes: tuple[complex, ...], z: float, reach: float) -> bool:
    if abs(z - mesh.centre[2]) > mesh.half_size[2]:
        return False
    radius = length(mesh.half_size[0] * axes[1] + mesh.half_size[1] * axes[2])
    return length(axes[0] + mesh.centre[0] * axes[1] + mesh.centre[1] * axes[2]) - radius < reach


@scalar
def _cut(
    mesh: Record, assets: Assets, axes: tuple[complex, ...], z: float, fan: Fan, scan: np.ndarray
) -> None:
    """`axes` are the mesh's origin, x axis and y axis in the first beam's frame."""
    points = assets.vertices[mesh.first_vertex :]
    for triangle in assets.triangles[mesh.first_triangle :][: mesh.triangle_count]:
        a, b, c = triangle.corners[0], triangle.corners[1], triangle.corners[2]
        above = int(points[a, 2] > z) + int(points[b, 2] > z) + int(points[c, 2] > z)
        if above % 3 == 0 or assets.materials[triangle.material].label == Label.GOAL.value:
            continue
        while (points[a, 2] > z) != (above == 1):  # until `a` is alone on its side
            a, b, c = b, c, a
        _hit(
            _crossing(points[a], points[b], axes, z),
            _crossing(points[a], points[c], axes, z),
            fan,
            scan,
        )


@inlined
def _crossing(a: np.ndarray, b: np.ndarray, axes: tuple[complex, ...], z: float) -> complex:
    share = (z - a[2]) / (float(b[2]) - a[2])
    x, y = a[0] + share * (float(b[0]) - a[0]), a[1] + share * (float(b[1]) - a[1])
    return axes[0] + x * axes[1] + y * axes[2]


@inlined
def _hit(start: complex, end: complex, fan: Fan, scan: np.ndarray) -> None:
    """Shorten the beams that meet a segment."""
    if cross(start, end) < 0:
        start, end = end, start
    area, low = cross(start, end), bearing(start) % math.tau
    high = low + (bearing(end) - low) % math.tau
    if area < 1e-12:
        return
    for lap in range(2):  # the segment may lie across the first beam
        first = max(int(math.ceil((low - lap * math.tau) / fan.spacing - 1e-6)), 0)
        last = min(int(math.floor((high - lap * math.tau) / fan.spacing + 1e-6)) + 1, len(scan))
        for beam in range(first, last):
            distance = area / cross(fan.directions[beam], end - start)
            if 0 < distance < scan[beam]:
                scan[beam] = distance
