"""Setting up a trip: its town, route and traffic, and the world that shows them."""

from functools import lru_cache

import numpy as np

from passerby.core.route import HARDEST, LENGTH, WIDTH
from passerby.core.seeding import derive_seed
from passerby.formats.traffic_log import LIGHT, POSE, Road, TrafficLog
from passerby.scenes.town.layout import lay_out_town
from passerby.scenes.town.routes import draw_route, kerb_detours
from passerby.scenes.town.scenery import Scenery, build_scenery
from passerby.sim.sensors.street_camera import peopled
from passerby.sim.state import World
from passerby.sim.traffic.flow import DRIVER, PLANNED, Rules, light_colour
from passerby.sim.traffic.town_log import populate
from passerby.sim.traffic.trip import Streets, Trip

TRIPS_PER_TOWN = 8
TOWNS_AT_ONCE = 8  # packing the shared models costs more than a town does

_CLEAR = 14.0  # metres round the start in which no other driver is put


@lru_cache(4)
def _district(key: int, number: int) -> tuple[Scenery, list[Streets], list[np.ndarray]]:
    randoms = [np.random.default_rng(derive_seed(key, number, n)) for n in range(TOWNS_AT_ONCE)]
    towns, streets = list(map(lay_out_town, randoms)), []
    for town in towns:
        edges = (segments := town.segments())[segments["kind"] == Road.ROAD_EDGE]
        streets.append(Streets(edges, town.stop_lines("has_lights"), len(town.parked)))
    return build_scenery(towns, randoms), streets, list(map(kerb_detours, towns))


def new_trip(
    key: int, number: int, level: int, busy: bool, random: np.random.Generator
) -> tuple[Trip, World]:
    """Episode `number` of a series, with a world of one row. Everyone starts at rest."""
    district, place = divmod(number // TRIPS_PER_TOWN, TOWNS_AT_ONCE)
    scenery, streets, detours = _district(key, district)
    town = scenery.towns[place]
    route = draw_route(town.network, detours[place], level, random)
    flow, users = populate(town, random, busy)

    own = np.zeros(1, DRIVER)
    own["position"], own["plan"] = complex(*route.points[0, :2]), route.ways[:PLANNED]
    own["length"], own["width"], own["is_steered"] = LENGTH, WIDTH, True
    drives = (abs(flow.drivers["position"] - own["position"]) > _CLEAR) & (level == HARDEST)
    walks = np.full(len(flow.walkers), level == HARDEST)
    drivers, walkers = (
        np.concatenate([own, flow.drivers[drives]], dtype=DRIVER),
        flow.walkers[walks],
    )
    users = users[np.concatenate([drives, walks, np.ones(len(town.parked), bool)])]

    poses, links = np.zeros((1, len(users)), POSE), town.network.ways[streets[place].lights]
    others = drivers[1:]
    poses["position"] = np.concatenate([others["position"], walkers["position"], town.parked[:, 0]])
    poses["facing"] = np.concatenate(
        [np.exp(1j * others["yaw"]), walkers["facing"], town.parked[:, 1]]
    )
    lights = np.zeros((1, len(links)), LIGHT)
    lights["colour"] = [light_colour(town.cycles, way["junction"], way["axis"], 0) for way in links]
    log = TrafficLog("", users, poses, streets[place].edges, lights)
    flow = flow._replace(drivers=drivers, walkers=walkers)
    rules = Rules(town.network, town.crossings, town.cycles)
    trip = Trip(scenery, place, route, flow, rules, streets[place])
    return trip, peopled(scenery, place, log, np.zeros(1, int))
