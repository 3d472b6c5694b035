"""What the tasks of a robot among people share: their episodes, actions and state."""

import math
from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from passerby.core.crowd_settings import HALF_CIRCLE
from passerby.core.errors import InputError, require_between
from passerby.core.odometry import faults_of
from passerby.core.seeding import hashed_uniform
from passerby.scenes.scene import Levels, Scene
from passerby.sim.sensors.laser import Laser
from passerby.sim.simulator import Simulator
from passerby.sim.state import Manner, World
from passerby.sim.step import ORDER, RESET, WAIT, Readings
from passerby.tasks.base import BatchedTask, Observation, checked_commands, plain_fields
from passerby.tasks.judge import SCORE, Limits, judge


class Task(BatchedTask):
    """`observation` holds `goal` [N, 2] (metres forward and left), `velocity` [N, 3] (forward,
    sideways, turn), the task's own sensors, with `laser` a `scan` [N, beams], and with `odometry`
    the rest of the `Readings`. Its arrays are on the `device`; all else is on the host.
    """

    usual_levels: Levels
    sees_bodies, needs_laser = True, False
    scoring: np.ndarray
    """SCORING for each place."""

    def __init__(
        self,
        scene: Scene,
        count: int,
        *,
        level: Levels | None = None,
        curriculum: bool = True,
        people: int | None = None,
        invisible: bool = False,
        beep: bool = False,
        beep_angle: float = HALF_CIRCLE,
        laser: bool = False,
        odometry: str | None = None,
        route: float | None = None,
        split: str = "train",
        seed: int = 0,
        device: str = "cpu",
        reuse_arrays: bool = True,
    ) -> None:
        """Without `curriculum`, episodes take the levels of a range in turn. `beep_angle` is in
        degrees. `odometry` names its faults, and `route` is the metres to each goal."""
        super().__init__(count, split, reuse_arrays)
        require_between("the beep's angle", beep_angle, 0, 360)
        self.scene = scene = self._adapted(scene.for_split(split))
        self.robot, self.beep = scene.robot, beep
        self.level_ranges = scene.level_ranges(self.usual_levels if level is None else level)
        faults = None if odometry is None else faults_of(odometry)
        meeting = not invisible, math.radians(beep_angle), self.sees_bodies or laser
        manner = Manner(self.time_step, *meeting, faults)
        self.simulator = Simulator(scene, count, people, device, manner, route)
        self.laser = Laser(self.simulator) if laser or self.needs_laser else None
        self._shows_scan = laser
        speeds = float(self.robot.max_speed), float(self.robot.max_turn_rate)
        self.limits = Limits(*speeds, int(self.level_ranges.min()), int(self.level_ranges.max()))
        self._members = np.array([(member.start, len(member)) for member in scene.members])
        self.largest_command = np.append(self.robot.largest_command, np.ones(int(beep), np.float32))
        self._curriculum = curriculum
        self.scores = np.zeros(count, SCORE)
        self.orders = np.zeros(count, ORDER)
        self.restart(seed)

    def _adapted(self, scene: Scene) -> Scene:
        """With the task's own rules, where it has any."""
        return scene

    @abstractmethod
    def _sensed(self) -> Observation: ...

    @abstractmethod
    def _renew_arrays(self) -> None:
        """Give the sensors new arrays to write into."""

    @abstractmethod
    def _sense(self, envs: np.ndarray) -> None: ...

    def _judge(self) -> None:
        """Update `scores` once the simulator has carried out `orders`."""
        episodes, robots = self.simulator.episodes, self.simulator.robots
        judge(episodes, robots, self.orders, self.scoring, self.limits, self.scores)

    @property
    def episodes(self) -> np.ndarray:
        return self.simulator.episodes

    @property
    def observation(self) -> Observation:
        readings = self.simulator.readings._asdict()
        scan = {"scan": self.laser.scan} if self.laser and self._shows_scan else {}
        return self._sensed() | scan | {name: each for name, each in readings.items() if each.size}

    @property
    def host_observation(self) -> Observation:
        return {name: self.simulator.device.get(each) for name, each in self.observation.items()}

    def restart(self, seed: int) -> None:
        """And to the lowest level."""
        super().restart(seed)
        self.scores["next_level"] = self.limits.lowest_level

    def commands(self, actions: ArrayLike) -> np.ndarray:
        """[N, 3] float32 (forward, sideways, turn), from [N] of LEFT, FORWARD and RIGHT, or from
        [N, 3] commands within the robot's limits. Where the robot may `beep` there is a fourth
        column, in which over 0.5 does so, and actions 3 to 5 are the first three with a beep."""
        actions, limits, moves = np.asarray(actions), self.largest_command, self.robot.moves
        shapes = (self.count,), (self.count, 3), (self.count, len(limits))
        if actions.dtype.kind not in "iuf" or actions.shape not in shapes:
            raise InputError(
                f"expected {self.count} actions, each one number or {len(limits)}; "
                f"got shape {actions.shape} of {actions.dtype}"
            )
        commands = np.zeros((self.count, len(limits)), np.float32)
        if actions.ndim == 1:
            valid = (
                (actions >= 0)
                & (actions < len(moves) * (1 + self.beep))
                & (actions.round() == actions)
            )
            if not valid.all():
                raise InputError(
                    f"action {actions[~valid][0]} is not 0 (left), 1 (forward) or 2 (right)"
                    + ", or 3 more than one of those for a beep" * self.beep
                )
            beeps, move = np.divmod(actions.astype(np.intp), len(moves))
            commands[:, :3], commands[:, 3:] = moves[move], beeps[:, None]
            return commands
        width = len(actions[0])
        commands[:, :width] = checked_commands(actions, limits[:width], "forward, sideways, turn")
        commands[:, 3:] = commands[:, 3:] > 0.5
        return commands

    def _obey(self, orders: np.ndarray, commands: np.ndarray) -> None:
        if len(starting := (orders == RESET).nonzero()[0]):
            self._number_episodes(starting)
        self.orders["kind"], self.orders["command"] = orders, commands[:, :3]
        self.orders["beep"] = commands[:, 3:].any(axis=1)
        self._advance((orders != WAIT).nonzero()[0])

    def state(self) -> dict[str, np.ndarray]:
        """Everything that decides the future, as plain arrays by name."""
        fields = {name: array.copy() for name, array in self._fields(self.simulator.world).items()}
        return fields | {"next_episode": np.array(self.next_episode)}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        world = self.simulator.world
        for name, array in self._fields(world).items():
            array[...] = state.get(name, 0) if array.size else 0  # older checkpoints lack some
        self.simulator.load(world)
        self.next_episode = int(state["next_episode"])
        self.orders["kind"] = WAIT
        self._advance(np.arange(self.count))

    def _number_episodes(self, envs: np.ndarray) -> None:
        orders, numbers = self.orders, self.next_episode + np.arange(len(envs))
        turn, member = np.divmod(numbers, len(self._members))
        first, layouts = self._members[member].T
        places = first + (hashed_uniform(self.key, numbers) * layouts).astype(int)
        lowest, highest = self.level_ranges[places].T
        if self._curriculum:
            orders["level"][envs] = self.scores["next_level"][envs].clip(lowest, highest)
        else:
            orders["level"][envs] = lowest + turn % (highest - lowest + 1)
        orders["place"][envs] = places
        orders["number"][envs] = numbers
        orders["key"] = self.key
        self.next_episode += len(envs)

    def _advance(self, changed: np.ndarray) -> None:
        simulator = self.simulator
        if not self.reuse_arrays:  # sensing into new arrays is quicker than copying the old
            simulator.readings = Readings(*map(simulator.device.empty_like, simulator.readings))
            if self.laser is not None:
                self.laser.scan = simulator.device.empty_like(self.laser.scan)
            self._renew_arrays()
            changed = np.arange(self.count)
        simulator.advance(self.orders)
        self._judge()
        if self.laser is not None:
            self.laser.measure(changed)
        self._sense(changed)

    def _fields(self, world: World) -> dict[str, np.ndarray]:
        return plain_fields(world._asdict() | {"scores": self.scores})
