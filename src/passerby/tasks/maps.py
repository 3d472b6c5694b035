"""The map that a robot would have of a place: the user's own, or one made with its laser."""

from dataclasses import replace

import numpy as np
import shapely

from passerby.core.grid import FREE, OCCUPIED, UNKNOWN, OccupancyGrid
from passerby.core.plane import to_xy
from passerby.core.robot import LaserSpec
from passerby.scenes.ground import CELL, edge_rings
from passerby.scenes.scene import Scene
from passerby.sim.sensors.laser import Laser
from passerby.sim.simulator import Simulator

_RESOLUTION = 0.04  # metres
_STRIDE = 4  # cells of the path grid between two scans
_SCANS_AT_ONCE = 256


def place_map(scene: Scene, index: int) -> OccupancyGrid:
    """In the scene's frame, of a place that has fixed walls."""
    place, ground = scene.places[index], scene.ground(index)
    if place.grid is not None:
        return replace(place.grid, origin=(-place.origin.real, -place.origin.imag, 0.0))
    rows, columns = (round(count * CELL / _RESOLUTION) for count in (ground.rows, ground.columns))
    y, x = (np.mgrid[:rows, :columns] + 0.5) * _RESOLUTION
    outlines = [
        shapely.linearrings(to_xy(ring - ground.corner)) for ring in edge_rings(ground.edges)
    ]
    floor = shapely.build_area(shapely.multilinestrings(outlines))
    cells = np.where(shapely.contains_xy(floor, x, y), np.uint8(FREE), np.uint8(UNKNOWN))
    met = (_surfaces(scene, index) - ground.corner) / _RESOLUTION
    met = met[(met.real >= 0) & (met.real < columns) & (met.imag >= 0) & (met.imag < rows)]
    cells[met.imag.astype(int), met.real.astype(int)] = OCCUPIED
    return OccupancyGrid(cells, _RESOLUTION, (ground.corner.real, ground.corner.imag, 0.0))


def _surfaces(scene: Scene, index: int) -> np.ndarray:
    """What the laser meets from all over the floor, with nothing there that moves or is loose."""
    assert scene.robot.laser is not None
    spec, ground = LaserSpec(z=scene.robot.laser.z), scene.ground(index)
    simulator = Simulator(replace(scene, robot=replace(scene.robot, laser=spec)), _SCANS_AT_ONCE)
    laser, ways, met = Laser(simulator), np.exp(1j * spec.angles), []
    simulator.episodes["place"] = index
    rows, columns = np.nonzero(ground.walkable()[::_STRIDE, ::_STRIDE])
    spots = ground.corner + (_STRIDE * (columns + 1j * rows) + 0.5 + 0.5j) * CELL
    for batch in np.array_split(spots, len(spots) // _SCANS_AT_ONCE + 1):
        simulator.robots["position"][: len(batch)] = batch
        ranges = laser.measure(np.arange(len(batch)))[: len(batch)]
        met.append((batch[:, None] + ranges * ways)[ranges < spec.max_range])
    return np.concatenate(met)
