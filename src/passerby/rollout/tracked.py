"""A crowd policy that is told only of the people whom the robot's own sensors have tracked."""

from functools import lru_cache

import numpy as np

from passerby.core.errors import InputError
from passerby.core.pose import Pose
from passerby.core.scans import Scan
from passerby.core.seeding import derive_seed
from passerby.estimation.ground_tracks import GroundTracks
from passerby.estimation.legs import LegTracker
from passerby.estimation.locating import Locator, locate
from passerby.robot.navigator import Chart
from passerby.rollout.policy import Policy
from passerby.scenes.rules import has_floor
from passerby.sim.sensors.detections import PeopleCamera
from passerby.tasks.judge import Outcome
from passerby.tasks.maps import place_map
from passerby.tasks.task import Observation, Task

_ROWS = 32  # the nearest so many are listed
_LEAST_ERROR = 0.08  # metres


class Tracked:
    """`sight` is `laser`, or `camera`: simulated detections, with walls from the laser."""

    def __init__(self, policy: Policy, task: Task, sight: str) -> None:
        if task.name != "crowd":
            raise InputError(f"--sight is for task crowd, not {task.name}; leave it out")
        self._policy, self._task, self._camera = policy, task, None
        self._chart = lru_cache(128)(lambda place: Chart(place_map(task.scene, place), 0.2))
        self._trackers: dict[int, tuple[LegTracker, GroundTracks]] = {}
        if sight == "camera":
            from passerby.perception.locator import load_locator  # torch is slow to import

            self._camera = PeopleCamera(task.simulator)
            self._locator: Locator = load_locator().locate

    def reset(self, where: np.ndarray) -> None:
        self._policy.reset(where)
        self._trackers |= {
            env: (LegTracker(), GroundTracks()) for env in np.flatnonzero(where).tolist()
        }

    def act(self, observation: Observation) -> np.ndarray:
        task, rows = self._task, []
        scans, poses = (
            np.array(task.simulator.device.get(observation[n])) for n in ("scan", "odometry")
        )
        for env in range(task.count):
            is_playing = env in self._trackers and task.scores["outcome"][env] == Outcome.RUNNING
            rows.append(self._seen(env, scans[env] if is_playing else None, Pose.of(*poses[env])))
        own = {name: np.stack([row[name] for row in rows]) for name in rows[0]}
        return self._policy.act({name: observation[name] for name in ("goal", "velocity")} | own)

    def _seen(self, env: int, ranges: np.ndarray | None, pose: Pose) -> Observation:
        task, place = self._task, int(self._task.simulator.episodes["place"][env])
        assert task.laser is not None
        points = (
            np.zeros(0, complex) if ranges is None else Scan(ranges, task.laser.beams).points(True)
        )
        is_mapped = np.zeros(len(points), bool)
        if len(points) and has_floor(task.scene.places[place].rules.layout):
            is_mapped = self._chart(place).explains(pose.outward(points))
        legs, tracks = self._trackers.get(env) or (LegTracker(), GroundTracks())
        seen = legs.update(points, is_mapped, pose, task.time_step)
        people = seen["people"]
        if self._camera is not None and ranges is not None:
            tracks.update(*self._sighted(env, self._camera, pose), task.time_step)
            people = tracks.rows(pose)
        people = people[np.argsort(np.hypot(people[:, 0], people[:, 1]))[:_ROWS]]
        padded = np.pad(people, [(0, _ROWS - len(people)), (0, 0)])
        return seen | {"people": padded, "people_mask": np.arange(_ROWS) < len(people)}

    def _sighted(self, env: int, camera: PeopleCamera, pose: Pose) -> tuple[np.ndarray, np.ndarray]:
        episode, glimpse = self._task.simulator.episodes[env], camera.glimpse(env)
        random = np.random.default_rng(
            derive_seed(self._task.key, episode["number"], episode["steps"])
        )
        found = locate(
            camera.view, glimpse.detected(random)[0], glimpse.measured_depth(random), self._locator
        )
        errors = np.hypot(
            found.spread * abs(found.position) / 2, _LEAST_ERROR
        )  # half of it persists
        return pose.then(camera.mount).outward(found.position), errors
