"""From plans to a Scene: what blocks this robot, its paths, and everything packed into arrays."""

from collections.abc import Iterable

import numpy as np
import shapely

from passerby.core import realism
from passerby.core.errors import InputError
from passerby.core.robot import Robot
from passerby.scenes import figure
from passerby.scenes.assets import INSTANCE, pack_assets
from passerby.scenes.footprints import PERSON_HEIGHT, envelope, footprint, rings
from passerby.scenes.ground import EDGE, Ground, open_ground, ring_edges
from passerby.scenes.model import Model
from passerby.scenes.palettes import PALETTES
from passerby.scenes.plan import Placement, Plan
from passerby.scenes.recorded import LEG, TRIP
from passerby.scenes.rules import HIGHEST_LEVEL, LEVEL, NEAREST_GOAL, ROAM, has_floor
from passerby.scenes.scene import Place, Scene
from passerby.scenes.stage import LOOSE, PLACE, Stage, join_grounds
from passerby.scenes.survey import Walkable, build_ground, find_walkable, is_roomy

MAX_PEOPLE = 500

_FLOOR_PER_PERSON = 2.5  # square metres
_OVERHANG = 0.1  # metres that may jut out above the robot before people need paths of their own


class NoRoomError(InputError):
    """The robot cannot make even the shortest trip."""

    def __init__(self, name: str, radius: float, mend: str = "") -> None:
        super().__init__(
            f"{name} has no room for a robot of radius {radius} m to drive {NEAREST_GOAL:g} m{mend}"
        )


def assemble(
    name: str, members: Iterable[Iterable[Plan] | int], robot: Robot, changes: str
) -> Scene:
    """Each member is a pool of plans, or the index of an earlier member to repeat. `changes`
    switches realism, as in `realism.switched`."""
    packer, ranges = _Packer(robot), list[range]()
    for pool in members:
        first = len(packer.places)
        if isinstance(pool, int):
            packer.repeat(ranges[pool])
        for plan in () if isinstance(pool, int) else pool:
            plan.check()
            packer.add(plan, realism.switched(plan.effects, changes))
        ranges.append(range(first, len(packer.places)))
    amounts = robot.inertia, robot.camera.shake, robot.action_delay
    own = {effect for effect, amount in zip(realism.OF_ROBOT, amounts, strict=True) if amount}
    return Scene(
        name=name,
        robot=robot,
        radius=robot.radius,
        effects=realism.switched(own, changes).difference(realism.OF_PLACE),
        assets=pack_assets(list(packer.meshes), np.array(packer.fixtures, INSTANCE)),
        stage=packer.stage(),
        places=tuple(packer.places),
        members=tuple(ranges),
    )


class _Packer:
    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self.meshes = {pose: index for index, pose in enumerate(figure.poses())}
        self.places: list[Place] = []
        self.fixtures: list[tuple] = []
        self._rows: list[np.ndarray] = []
        self._levels: list[np.ndarray] = []
        self._routes: list[tuple[int, int]] = []
        self._loose: list[tuple] = []
        self._loose_edges: list[tuple] = []
        self._grounds: list[Ground] = []
        self._legs, self._trips = [np.zeros(0, LEG)], [np.zeros(0, TRIP)]

    def add(self, plan: Plan, effects: frozenset[str]) -> None:
        loose = [thing for thing in plan.placements if thing.loose and "moved" in effects]
        fixed = [thing for thing in plan.placements if not (thing.loose and "moved" in effects)]
        grounds, capacity = _survey(plan, fixed, loose, self._robot)
        capacity = capacity if plan.max_people is None else min(plan.max_people, 2 * capacity)
        row = np.zeros(1, PLACE)
        values = plan.rules._asdict() | {name: name in effects for name in realism.OF_PLACE}
        values |= {
            "indoors": plan.indoors,
            "ground": len(self._grounds),
            "crowd_ground": len(self._grounds) + len(grounds) - 1,
            "first_fixture": len(self.fixtures),
            "fixture_count": len(fixed),
            "first_loose": len(self._loose),
            "loose_count": len(loose),
            "first_route": len(self._routes),
            "route_count": len(plan.routes),
        }
        if plan.arena is not None:
            walls = [self._mesh(wall) for wall in plan.arena.walls]
            values |= {"wall_mesh": walls[0], "wall_kinds": len(walls)}
            values |= {"wall_width": plan.arena.wall_width, "box_mesh": self._mesh(plan.arena.box)}
            values |= {"goal_mesh": self._mesh(plan.arena.goal)}
        if plan.cylinder is not None:
            values["box_mesh"] = self._mesh(plan.cylinder)
        if plan.recorded is not None:
            legs, trips = plan.recorded
            values |= {"first_leg": sum(map(len, self._legs)), "leg_count": len(legs)}
            values |= {"first_trip": sum(map(len, self._trips)), "trip_count": len(trips)}
            self._legs.append(legs)
            self._trips.append(trips)
        for name, value in values.items():
            row[name] = value
        levels = np.zeros(HIGHEST_LEVEL + 1, LEVEL)
        levels[: len(plan.levels)] = plan.levels
        levels["people"] = levels["people"].clip(max=capacity)

        span = plan.lowest_level, len(plan.levels) - 1
        self.places.append(
            Place(plan.name, plan.rules, *span, plan.test_levels, capacity, plan.origin, plan.grid)
        )
        self._rows.append(row)
        self._levels.append(levels)
        self._grounds += grounds
        self._routes += plan.routes
        self.fixtures += map(self._instance, fixed)
        for thing in loose:
            at_home = footprint(thing._replace(at=0j, yaw=0.0), self._robot.height * thing.solid)
            edges = ring_edges(rings(at_home, solid=True))
            self._loose.append((*self._instance(thing), len(self._loose_edges), len(edges)))
            self._loose_edges += edges.tolist()

    def repeat(self, places: range) -> None:
        """The copies share all that is large."""
        self.places += self.places[places.start : places.stop]
        self._rows += self._rows[places.start : places.stop]
        self._levels += self._levels[places.start : places.stop]

    def stage(self) -> Stage:
        return Stage(
            places=np.concatenate(self._rows, dtype=PLACE),
            levels=np.stack(self._levels, dtype=LEVEL),
            routes=np.array(self._routes, np.int64).reshape(-1, 2),
            loose=np.array(self._loose, LOOSE),
            loose_edges=np.array(self._loose_edges, EDGE),
            legs=np.concatenate(self._legs, dtype=LEG),
            trips=np.concatenate(self._trips, dtype=TRIP),
            **join_grounds(self._grounds),
        )

    def _mesh(self, model: Model) -> int:
        return self.meshes.setdefault(model, len(self.meshes))

    def _instance(self, thing: Placement) -> tuple:
        looks = thing.repeats, self._mesh(thing.model), thing.palette % PALETTES
        return thing.at, np.exp(1j * thing.yaw), *thing.scale, *looks


def _survey(
    plan: Plan, fixed: list[Placement], loose: list[Placement], robot: Robot
) -> tuple[list[Ground], int]:
    """The robot's ground, then the people's if theirs differs; and how many people fit.

    Paths keep clear of wherever a loose object could be, so that every episode has one.
    """
    if not has_floor(plan.rules.layout):
        return [open_ground()], MAX_PEOPLE

    def free(floor: shapely.Polygon, height: float) -> tuple[shapely.Geometry, shapely.Geometry]:
        solids = [footprint(thing, height) for thing in fixed if thing.solid]
        unfixed = floor.difference(shapely.union_all([shapely.Polygon(), *solids]))
        sweeps = [envelope(thing, height) for thing in loose if thing.solid]
        return unfixed, unfixed.difference(shapely.union_all([shapely.Polygon(), *sweeps]))

    def ground(area: shapely.Geometry, walkable: Walkable, *passers: Walkable) -> Ground:
        stopping = passers if plan.rules.layout == ROAM else ()
        return build_ground(area, walkable, plan.landmarks, plan.destinations, stopping)

    crowd_floor = plan.floor if plan.crowd_floor is None else plan.crowd_floor
    bounds = shapely.total_bounds([plan.floor, crowd_floor])
    unfixed, clear = free(plan.floor, robot.height)
    drivable = find_walkable(clear, robot.radius, bounds)
    if not is_roomy(drivable):
        raise NoRoomError(plan.name, robot.radius)
    crowd_clear, radius = free(crowd_floor, PERSON_HEIGHT)[1], plan.rules.steering_radius
    alike = abs(robot.radius - radius) < 0.01
    if alike and clear.difference(crowd_clear).buffer(-_OVERHANG / 2).is_empty:
        grounds = [ground(unfixed, drivable, drivable)]
    else:
        walkable = find_walkable(crowd_clear, radius, bounds)
        if not is_roomy(walkable):
            return [ground(unfixed, drivable)], 0
        grounds = [ground(unfixed, drivable), ground(crowd_clear, walkable, walkable, drivable)]
    edges = grounds[-1].edges
    area = (edges["end"].conj() * edges["start"]).imag.sum() / 2
    return grounds, min(int(area / _FLOOR_PER_PERSON), MAX_PEOPLE)
