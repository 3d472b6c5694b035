"""Task `driving`: take one vehicle's place in a traffic log, and get to where it got."""

from collections import deque
from collections.abc import Iterator
from itertools import chain, count, islice

import numpy as np
from numpy.typing import ArrayLike

from passerby.core.car import GOAL_RADIUS, GRID, LARGEST_COMMAND, TIME_STEP, Car
from passerby.core.errors import InputError
from passerby.core.imitation_settings import Cone
from passerby.core.jit import record
from passerby.core.plane import to_xy
from passerby.core.seeding import derive_seed
from passerby.formats.traffic_log import User
from passerby.sim.sensors.cone import ConeSensor
from passerby.sim.step import RESET, STEP, WAIT
from passerby.sim.traffic.contact import NOBODY
from passerby.sim.traffic.replay import Drive, LogReplay, signed_speed
from passerby.tasks.base import BatchedTask, Observation, checked_commands
from passerby.tasks.judge import Outcome
from passerby.tasks.traffic import Traffic

_STRICT = 1.0, 1.0, 0.3  # metres, m/s and radians from the log's last state

SCORE = record(
    reward=np.float64,  # of the last step: 1 for reaching the goal, -1 for the first collision
    outcome=np.int64,
    time_limit=np.int64,
    arrival=np.float64,  # seconds until it reached the goal
    reached=np.bool_,  # this and the rest: at any step so far
    matched=np.bool_,  # Nocturne's goal
    mishap=np.int64,  # the Outcome of the first collision, or RUNNING
    off_road=np.bool_,
    total_error=np.float64,  # metres from the log, summed over the steps
)

_USUAL_CONE = Cone()


class DrivingTask(BatchedTask):
    """It senses its cone, as an `image` or as `Lists`; `goal` [N, 5]: the log's last state as
    metres ahead and left, radians to turn, m/s, and the seconds until then; `velocity` [N, 1]: its
    speed; and `size` [N, 2]: its length and width."""

    name, time_step, largest_command = "driving", TIME_STEP, LARGEST_COMMAND

    def __init__(
        self,
        scene: Traffic,
        count: int,
        *,
        cone: Cone = _USUAL_CONE,
        runs_on: bool = False,
        repeats: bool = True,
        split: str = "train",
        seed: int = 0,
        reuse_arrays: bool = True,
    ) -> None:
        """With `runs_on`, an episode lasts to the log's end whatever happens. With `repeats`,
        files are played again once all have been."""
        super().__init__(count, split, reuse_arrays)
        self.scene, self.robot, self._runs_on, self._repeats = scene, Car(cone), runs_on, repeats
        self.replay, self._sensor = LogReplay(count), ConeSensor(cone, count)
        self.scores = np.zeros(count, SCORE)
        widths = {"goal": 5, "velocity": 1, "size": 2}
        self._vectors = {name: np.zeros((count, each), np.float32) for name, each in widths.items()}
        self.restart(seed)

    @property
    def episodes(self) -> np.ndarray:
        return self.replay.roads.cars

    @property
    def observation(self) -> Observation:
        return self._sensor.seen | self._vectors

    def restart(self, seed: int) -> None:
        super().restart(seed)
        self._waiting, self._stream, self._streamed = deque[Drive](), self._drives(), 0

    def startable(self, wanted: int) -> int:
        if self._streamed != self.next_episode + len(self._waiting):  # it was set from outside
            self._waiting, self._stream, self._streamed = deque(), self._drives(), self.next_episode
        for drive in islice(self._stream, max(wanted - len(self._waiting), 0)):
            self._waiting.append(drive)
            self._streamed += 1
        return min(wanted, len(self._waiting))

    def commands(self, actions: ArrayLike) -> np.ndarray:
        """[N, 2] (acceleration, steering), from those or from [N] places in the grid."""
        actions = np.asarray(actions)
        if actions.dtype.kind not in "iuf" or actions.shape not in ((self.count,), (self.count, 2)):
            raise InputError(
                f"expected {self.count} actions, each one number or 2; "
                f"got shape {actions.shape} of {actions.dtype}"
            )
        if actions.ndim == 1:
            if not (valid := np.isin(actions, np.arange(len(GRID)))).all():
                raise InputError(f"action {actions[~valid][0]} is not one of 0 to {len(GRID) - 1}")
            return GRID[actions.astype(np.intp)]
        return checked_commands(actions, LARGEST_COMMAND, "acceleration, steering")

    def _drives(self) -> Iterator[Drive]:
        if self.scene.is_endless or not self._repeats:
            return self.scene.drives(self.split, self.seed, self.next_episode)
        rounds = (self.scene.drives(self.split, derive_seed(self.seed, each)) for each in count())
        return islice(chain.from_iterable(rounds), self.next_episode, None)

    def _obey(self, orders: np.ndarray, commands: np.ndarray) -> None:
        (starting,), (stepping,) = (orders == RESET).nonzero(), (orders == STEP).nonzero()
        if self.scores["outcome"][stepping].any():
            raise InputError("an episode that has ended must be reset before its next step")
        if self.startable(len(starting)) < len(starting):
            raise InputError(f"{self.scene.name} has no more episodes; give repeats=True")
        for env in starting.tolist():
            self.replay.start(env, self.next_episode, self._waiting.popleft())
            self.next_episode += 1
        self.scores[starting] = 0
        self.scores["time_limit"] = self.episodes["last_step"]
        self.replay.step(stepping, commands)

        if not self.reuse_arrays:
            waits = (orders == WAIT).any()
            renewed = np.copy if waits else np.empty_like
            self._sensor.seen = {name: renewed(each) for name, each in self._sensor.seen.items()}
            self._vectors = {name: renewed(each) for name, each in self._vectors.items()}
        if len(changed := (orders != WAIT).nonzero()[0]):
            self._sensor.look(changed, self.replay.roads)
            self._read(changed)
            self._judge(stepping)

    def _read(self, envs: np.ndarray) -> None:
        cars, roads = self.episodes[envs], self.replay.roads
        last, inward = roads.poses[envs, cars["last_step"], cars["user"]], np.exp(-1j * cars["yaw"])
        self._vectors["goal"][envs] = np.column_stack(
            [
                to_xy((last["position"] - cars["position"]) * inward),
                np.angle(last["facing"] * inward),
                signed_speed(last),
                (cars["last_step"] - cars["steps"]) * TIME_STEP,
            ]
        )
        own = roads.users[envs, cars["user"]]
        self._vectors["velocity"][envs, 0] = cars["speed"]
        self._vectors["size"][envs] = np.column_stack([own["length"], own["width"]])

    def _judge(self, envs: np.ndarray) -> None:
        cars, scores = self.episodes[envs], self.scores[envs]
        ahead, left, turn, speed, _ = self._vectors["goal"][envs].T
        gaps = np.column_stack([np.hypot(ahead, left), abs(speed - cars["speed"]), abs(turn)])
        mishap = np.select(
            [cars["hit"] == User.PEDESTRIAN, cars["hit"] != NOBODY, cars["off_road"]],
            [Outcome.HIT_PERSON, Outcome.HIT_VEHICLE, Outcome.OFF_ROAD],
        )
        crashes = (mishap > 0) & (scores["mishap"] == 0)
        arrives = (gaps[:, 0] < GOAL_RADIUS) & ~scores["reached"]
        scores["mishap"][crashes] = mishap[crashes]
        scores["reward"] = np.where(crashes, -1, arrives & (scores["mishap"] == 0))
        scores["reached"] |= arrives
        scores["arrival"] += arrives * cars["steps"] * TIME_STEP
        scores["matched"] |= (gaps < _STRICT).all(axis=1)
        scores["off_road"] |= cars["off_road"]
        scores["total_error"] += cars["error"]
        ends = (cars["steps"] == cars["last_step"]) | ((crashes | arrives) & (not self._runs_on))
        unharmed = np.where(scores["reached"], Outcome.SUCCESS, Outcome.TIMEOUT)
        scores["outcome"] = ends * np.where(scores["mishap"], scores["mishap"], unharmed)
        self.scores[envs] = scores
