"""What a world model should come to believe, measured on the simulator's own device."""

from typing import NamedTuple

import numpy as np

from passerby.core.jit import scalar
from passerby.core.plane import direction, length, unit
from passerby.scenes.rules import has_paths
from passerby.scenes.stage import Stage, ground_of
from passerby.sim.sensors.ranges import PEOPLE, SOLID, to_people, to_solids
from passerby.sim.simulator import Simulator
from passerby.sim.state import World
from passerby.sim.terrain import follow_path

FORESIGHT = 1.0  # seconds
_WAY_AHEAD = 1.5  # metres along the shortest path


class Surveyed(NamedTuple):
    """Float32. The first three are metres, as `measure_ranges` gives them."""

    sight: np.ndarray  # [N, 2, beams] along rays across the image
    room: np.ndarray  # [N, 2, beams] for the whole robot, all round
    soon: np.ndarray  # [N, beams]: the room among people who have walked on for FORESIGHT
    way: np.ndarray  # [N, 3]: the shortest path's direction, forward and left, and its metres


class _Fans(NamedTuple):
    sight: np.ndarray  # [beams] complex, in the robot's frame
    room: np.ndarray
    radius: float
    share: int  # beams per job


class _Idle(NamedTuple):
    """Scratch, which only says how many workers there are."""

    workers: np.ndarray


class Surveyor:
    def __init__(self, simulator: Simulator, view: np.ndarray, room: np.ndarray) -> None:
        """Given equally many angles to the left of the heading."""
        self._simulator, device, count = simulator, simulator.device, simulator.count
        self._parts = len(view) if device.splits_frames else 1
        radius, share = float(simulator.scene.robot.radius), len(view) // self._parts
        self._fans = device.put(_Fans(np.exp(1j * view), np.exp(1j * room), radius, share))
        shapes = (2, len(view)), (2, len(room)), (len(room),), (3,)
        self._found = device.put(Surveyed(*(np.zeros((count, *s), np.float32) for s in shapes)))
        self._idle = device.scratch(count * self._parts, lambda new: _Idle(new((1,), np.uint8)))

    def measure(self) -> Surveyed:
        """Into the same arrays each time."""
        simulator = self._simulator
        given = simulator.state, simulator.device_stage, self._fans, self._found, 0, self._idle
        simulator.device.run(survey, np.arange(simulator.count), self._parts, given, 4)
        return self._found


@scalar
def survey(
    env: int,
    part: int,
    worker: int,
    world: World,
    stage: Stage,
    fans: _Fans,
    found: Surveyed,
    unused: int,
    idle: _Idle,
) -> None:
    episode, robot = world.episodes[env], world.robots[env]
    place, own = stage.places[episode.place], slice(part * fans.share, (part + 1) * fans.share)
    ground, reach = ground_of(stage, place.ground), fans.radius + place.contact_radius
    rays, walls = fans.sight[own], found.sight[env, SOLID, own]
    to_solids(world, env, ground, rays, 0.0, walls)
    to_people(world, env, rays, place.contact_radius, 0.0, walls, found.sight[env, PEOPLE, own])
    rays, walls = fans.room[own], found.room[env, SOLID, own]
    to_solids(world, env, ground, rays, fans.radius, walls)
    to_people(world, env, rays, reach, 0.0, walls, found.room[env, PEOPLE, own])
    to_people(world, env, rays, reach, FORESIGHT, walls, found.soon[env, own])
    if part == 0:
        ahead = episode.goal
        if has_paths(place.layout):
            ahead = follow_path(ground, episode.destination, robot.position, _WAY_AHEAD)
        way = (ahead - robot.position) * direction(-robot.yaw)
        way = unit(way) if length(way) > 0 else 0j
        found.way[env, 0], found.way[env, 1] = way.real, way.imag
        found.way[env, 2] = episode.remaining
