"""A car's camera in a town, on the robots' renderer."""

import math

import numpy as np

from passerby.core.robot import CameraSpec
from passerby.formats.traffic_log import Road, TrafficLog, User
from passerby.scenes.figure import stride_length
from passerby.scenes.palettes import PALETTES
from passerby.scenes.town.models import mesh_of
from passerby.scenes.town.scenery import Scenery, instances, posts
from passerby.sim.launch import find_device
from passerby.sim.sensors.camera import lens_of, new_frames
from passerby.sim.sensors.frame import Frames, draw_frame, new_easel
from passerby.sim.sensors.weather import apply_weather
from passerby.sim.state import World, new_world

CAMERA = CameraSpec(x=0.6, z=1.5, field_of_view=math.radians(90), width=128, height=64)

_AWAY = 1e5  # metres: where what must not be seen is put


def film_street(
    scenery: Scenery,
    place: int,
    position: np.ndarray,
    yaw: np.ndarray,
    weather: np.ndarray,
    looks: np.ndarray,
    traffic: tuple[TrafficLog, np.ndarray, np.ndarray] | None = None,
) -> Frames:
    """One frame for each of N poses in a town. `looks` seed the sun's bearing and the noise.
    `traffic` is a log, and for each frame its step and the user who carries the camera."""
    count = len(yaw)
    world = new_world(count, 0, 0, 0) if traffic is None else peopled(scenery, place, *traffic)
    world.robots["position"], world.robots["yaw"] = position, yaw
    world.episodes["place"], world.episodes["look"] = place, looks
    world.episodes["steps"] = np.arange(count)
    frames = new_street_frames(count)
    draw_street(scenery, world, np.arange(count), np.resize(weather, count), frames)
    return frames


def new_street_frames(count: int) -> Frames:
    return new_frames(*[(count, CAMERA.height, CAMERA.width)] * 3)


def draw_street(
    scenery: Scenery, world: World, envs: np.ndarray, weather: np.ndarray, frames: Frames
) -> None:
    """The frames of these rows of the world, each of which has a weather."""
    sides, assets, device = (CAMERA.height, CAMERA.width), scenery.assets, find_device("cpu")
    fixtures = scenery.places["fixture_count"].max()
    meshes = fixtures + world.props.shape[1] + 2 * world.people.shape[1]
    vertices = int(assets.meshes["vertex_count"].max())
    easel = device.scratch(len(envs), lambda new: new_easel(new, *sides, vertices, meshes))
    arguments = world, scenery.places, assets, lens_of(CAMERA, sides, 1, 1.0), frames, easel
    device.run(draw_frame, envs, 1, arguments)
    apply_weather(*frames, weather, envs)


def peopled(
    scenery: Scenery, place: int, log: TrafficLog, steps: np.ndarray, own: np.ndarray | None = None
) -> World:
    """A row for each of these steps of a log, without that row's `own` user."""
    users, poses, numbers = log.users, log.poses[steps], np.arange(len(log.users))
    if own is not None:
        poses["position"][np.arange(len(steps)), own] = _AWAY
    walks, palettes = users["kind"] == User.PEDESTRIAN, (numbers * 37 + place * 11) % PALETTES
    meshes = np.where(
        users["kind"] == User.CYCLIST, mesh_of("bicycle"), mesh_of("car", 0) + numbers % 3
    )
    size = users["length"], users["width"], np.where(numbers % 3 == 2, 2.0, 1.5)
    cars = instances(poses["position"], poses["facing"], size, meshes, palettes)[:, ~walks]
    colours = mesh_of("light", 0) + log.lights["colour"][steps] - Road.GREEN
    lights = instances(*posts(scenery.towns[place], "has_lights"), (1, 1, 1), colours, 0)

    world = new_world(len(steps), walks.sum(), cars.shape[1] + lights.shape[1], 0)
    world.props[:, : cars.shape[1]], world.props[:, cars.shape[1] :] = cars, lights
    world.episodes["prop_count"], world.episodes["person_count"] = world.props.shape[1], walks.sum()
    people, walkers = world.people, poses[:, walks]
    people["position"], people["velocity"] = walkers["position"], walkers["velocity"]
    people["yaw"], people["palette"] = np.angle(walkers["facing"]), palettes[walks]
    people["height"] = 1.55 + 0.35 * palettes[walks] / PALETTES
    walked = abs(np.diff(log.poses["position"][:, walks], axis=0, prepend=0)).cumsum(axis=0)
    people["strides"] = walked[steps] / stride_length(1.7, 1.4)
    return world
