"""A picture of what passerby makes of a map, a mesh, recorded pedestrians or a laser log."""

from pathlib import Path

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from passerby.core.files import replacing
from passerby.core.grid import OccupancyGrid
from passerby.core.plane import to_xy
from passerby.core.pose import Pose
from passerby.formats.pedestrians import Pedestrians
from passerby.formats.ros_map import map_greys
from passerby.scenes.ground import CELL, edge_rings
from passerby.scenes.scene import Scene
from passerby.sim.sensors.camera import Camera
from passerby.studies.colours import GOAL, PERSON, ROBOT
from passerby.tasks.camera import CameraTask

_VIEWS = 5


def write_preview(path: Path, grid: OccupancyGrid, scene: Scene) -> None:
    """The map, with the scene's walls and walkable area over it and camera views below."""
    figure = Figure(figsize=(12, 9), dpi=120, layout="constrained")
    layout = figure.add_gridspec(2, _VIEWS, height_ratios=(3, 1))
    plan = figure.add_subplot(layout[0, :])
    height, width = np.array(grid.cells.shape) * grid.resolution
    plan.imshow(
        map_greys(grid), "gray", vmin=0, vmax=255, origin="lower", extent=(0, width, 0, height)
    )
    plan.set_xlabel("metres from the lower-left corner")
    ground, origin = scene.ground(), scene.places[0].origin
    low = origin + ground.corner
    high = low + complex(ground.columns, ground.rows) * CELL
    green = ground.walkable()[..., None] * to_rgba(GOAL, 0.4)
    plan.imshow(green, origin="lower", extent=(low.real, high.real, low.imag, high.imag))
    for ring in edge_rings(ground.edges):
        plan.fill(*to_xy(ring + origin).T, fill=False, edgecolor=ROBOT, linewidth=0.8)
    plan.set(xlim=(low.real - 1, high.real + 2), ylim=(low.imag - 1, high.imag + 2))
    plan.set_title("Blue: what blocks the robot. Green: where the robot's centre can go.")
    for column, image in enumerate(_views(scene)):
        figure.add_subplot(layout[1, column], xticks=[], yticks=[]).imshow(image)
    with replacing(path) as partial:
        figure.savefig(partial)


def write_walks(path: Path, people: Pedestrians) -> None:
    figure = Figure(figsize=(10, 8), dpi=120, layout="constrained")
    axes = figure.add_subplot(aspect="equal", xlabel="x, metres", ylabel="y, metres")
    walks = np.split(to_xy(people.position), np.flatnonzero(np.diff(people.person)) + 1)
    axes.add_collection(LineCollection(walks, colors=PERSON, linewidths=0.7, alpha=0.5))
    axes.autoscale()
    axes.set_title(f"{len(walks):,} people in {people.time.max():,.0f} seconds")
    with replacing(path) as partial:
        figure.savefig(partial)


def write_path(
    path: Path, grid: OccupancyGrid, poses: list[Pose], odometry: list[Pose], lost: np.ndarray
) -> None:
    """The poses on the map, beside where odometry alone leads from the first that is sure."""
    figure = Figure(figsize=(10, 9), dpi=120, layout="constrained")
    axes = figure.add_subplot(xlabel="x, metres", ylabel="y, metres", facecolor="#cdcdcd")
    height, width = np.array(grid.cells.shape) * grid.resolution
    placed = Affine2D().rotate(grid.origin[2]).translate(*grid.origin[:2]) + axes.transData
    extent = 0, width, 0, height
    axes.imshow(map_greys(grid), "gray", vmin=0, origin="lower", extent=extent, transform=placed)
    first, found = int(lost.argmin()), np.array([pose.position for pose in poses])
    alone = poses[first].outward(odometry[first].inward(np.array([p.position for p in odometry])))
    axes.plot(*to_xy(alone).T, "--", color=PERSON, linewidth=0.9, label="odometry alone")
    axes.plot(*to_xy(np.where(lost, np.nan, found)).T, color=ROBOT, label="AMCL")
    axes.plot(*to_xy(found[first]), "o", color=GOAL, label="start")
    if lost.any():
        axes.plot(*to_xy(found[lost]).T, "x", color="red", markersize=4, label="lost")
    (left, bottom), (right, top) = to_xy(found).min(0) - 5, to_xy(found).max(0) + 5
    axes.set(xlim=(left, right), ylim=(bottom, top))
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    with replacing(path) as partial:
        figure.savefig(partial)


def _views(scene: Scene) -> np.ndarray:
    """From the start of a few episodes, looking along the way."""
    task = CameraTask(scene, _VIEWS, level="test")
    ahead, left = task.reset()["goal"].T
    task.simulator.world.robots["yaw"] += np.arctan2(left, ahead)
    return Camera(task.simulator, 256).capture(np.arange(_VIEWS)).image
