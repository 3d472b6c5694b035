"""A batch of environments in one scene, on one device."""

import copy

import numpy as np

from passerby.core.errors import InputError, require_whole
from passerby.scenes.ground import edge_rings
from passerby.scenes.rules import ARENA, CYLINDER_SIDES, REPLAY, ROOM
from passerby.scenes.scene import Place, Scene
from passerby.scenes.stage import Stage
from passerby.sim.arena import arena_needs
from passerby.sim.building import require_routes
from passerby.sim.launch import find_device
from passerby.sim.orca.agents import new_workspace
from passerby.sim.robot import describe_body
from passerby.sim.state import Manner, World, new_world
from passerby.sim.step import Readings, carry_out

MAX_ENVIRONMENTS = 65_536
EDGES_PER_AGENT = 48  # the nearest so many are avoided

_ENVS_PER_JOB = 4  # so that two threads seldom write to one cache line
_USUAL = Manner()


class Simulator:
    """`state` and `readings` are on the device. `episodes`, `robots` and `world` are on the host:
    on a CPU they are the state itself, and otherwise copies of it."""

    def __init__(
        self,
        scene: Scene,
        count: int,
        people: int | None = None,
        device: str = "cpu",
        manner: Manner = _USUAL,
        route: float | None = None,
    ) -> None:
        """`people` replaces every level's own number of people, and `route` its distance to the
        goal: the shortest path is then at least so many metres, and at most a tenth more."""
        require_whole("the number of environments", count, 1, MAX_ENVIRONMENTS)
        self.scene, self.count, self.body = scene, count, describe_body(scene, manner)
        self.people, self.manner, self.route = people, manner, route
        self.device = find_device(device)
        self.stage = scene.stage._replace(levels=scene.stage.levels.copy())
        if people is not None:
            if (self.stage.places["layout"] == REPLAY).any():
                raise InputError(
                    f"{scene.name} has the people that were recorded; leave out --people"
                )
            name = f"the number of people that fit in {scene.name}"
            require_whole(name, people, 0, scene.max_people)
            self.stage.levels["people"] = people
        if route is not None:
            require_routes(scene, route)
            self.stage.levels["route"] = route
        crowd = int(self.stage.levels["people"].max())
        self.load(new_world(count, crowd, *_most_placed(self.stage)))
        reckoned = count * self.body.reckons
        shapes = (count, 2), (count, 3), (reckoned, 3), (reckoned, 2)
        self.readings = self.device.put(Readings(*(np.zeros(s, np.float32) for s in shapes)))
        self.device_stage = self.device.put(self.stage)
        self.device_assets = self.device.put(scene.assets)
        self._work = self.device.scratch(
            count, lambda new: new_workspace(new, crowd + 1, EDGES_PER_AGENT)
        )
        self._all = np.arange(count)

    def load(self, world: World) -> None:
        """Replace the state."""
        self.state, self._world = self.device.put(world), world
        self.episodes, self.robots, self._is_current = world.episodes, world.robots, True

    @property
    def world(self) -> World:
        if not self._is_current:
            self._world, self._is_current = self.device.get(self.state), True
        return self._world

    def advance(self, orders: np.ndarray) -> None:
        """Carry out one ORDER in each environment, and write all `readings`."""
        setting = self.device_stage, self.body, self.device.send(orders), self.readings, self._work
        self.device.run(carry_out, self._all, 1, (self.state, *setting), _ENVS_PER_JOB)
        self.episodes, self.robots = map(self.device.get, self.state[:2])
        self._is_current = self.device.name == "cpu"

    def only(self, env: int) -> "Simulator":
        """One environment as a batch of its own."""
        one = copy.copy(self)
        one.count, one._all = 1, self._all[:1]
        one.load(World(*(table[env : env + 1] for table in self.world)))
        return one

    def place(self, env: int) -> Place:
        return self.scene.places[self.episodes["place"][env]]

    def outlines(self, env: int) -> list[np.ndarray]:
        """Rings of complex points, anticlockwise round solids and clockwise round the floor.
        What moves is left out."""
        episode, stands = self.episodes[env], self.place(env).rules.layout != ROOM
        placed = self.world.edges[env, : episode["edge_count"] * stands]
        return edge_rings(self.scene.ground(episode["place"]).edges) + edge_rings(placed)


def _most_placed(stage: Stage) -> np.ndarray:
    """The most props and edges that an episode can have."""
    needs = []
    for place, levels in zip(stage.places, stage.levels, strict=True):
        loose = stage.loose[place["first_loose"] :][: place["loose_count"]]
        needs.append((len(loose), loose["edge_count"].sum()))
        if place["layout"] == ARENA:
            needs.append(arena_needs(place, levels["boxes"].max()))
        elif place["layout"] == ROOM:
            needs.append(levels["boxes"].max() * np.array([1, CYLINDER_SIDES]))
    return np.max(needs, axis=0)
