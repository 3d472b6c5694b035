"""The patrol in the simulator, through the same driver as on a robot."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from passerby.apps.serve import SimulatedWorld
from passerby.core.drive_settings import DriveSettings
from passerby.core.errors import InputError, require_whole
from passerby.core.files import require_new_file
from passerby.core.people_settings import PatrolSettings
from passerby.core.progress import progress_bar
from passerby.core.scans import Beams, Scan
from passerby.core.seeding import derive_seed
from passerby.estimation.locating import Locator
from passerby.perception.locator import load_locator
from passerby.robot.driver import Driver
from passerby.robot.patrol import Patrol, Sighting
from passerby.robot.policy_file import PolicyFile
from passerby.rollout.evaluate import mean_or_none, rates
from passerby.scenes.scene import Scene
from passerby.sim.sensors.detections import PeopleCamera
from passerby.studies.drive_view import drive_frame
from passerby.studies.encoding import write_video
from passerby.studies.video import MOST_FILMED
from passerby.tasks.gatherings import MOST_PEOPLE, stand_about

OUTCOMES = "success", "wrong_group", "collision", "stopped", "timeout"

_LONGEST = 300.0  # seconds
_RIGHT_PLACE, _NEAR_ENOUGH = 1.0, 1.0  # metres from the group's middle; beyond the polite distance
_STEPS_PER_FRAME, _STARTS = 5, 100


class SimulatedEyes:
    def __init__(self, world: SimulatedWorld) -> None:
        self.locator: Locator = load_locator().locate
        self._camera, self.random = PeopleCamera(world.simulator), np.random.default_rng(0)
        self.now, self.pitch_error, self._taken = 0.0, 0.0, -math.inf
        self.image: np.ndarray | None = None

    def look(self, after: float) -> Sighting | None:
        if self.now <= max(after, self._taken):
            return None
        glimpse, self._taken = self._camera.glimpse(0), self.now
        view = self._camera.view._replace(pitch=self._camera.view.pitch + self.pitch_error)
        self.image, seen = glimpse.image, glimpse.detected(self.random)[0]
        return Sighting(view, seen, glimpse.measured_depth(self.random))


class _Episodes:
    def __init__(
        self, policy: PolicyFile, scene: Scene, settings: PatrolSettings, **terms: Any
    ) -> None:
        if scene.max_people < MOST_PEOPLE:
            raise InputError(f"{scene.name} has no room for {MOST_PEOPLE} people; choose another")
        self._world = world = SimulatedWorld(scene, people=MOST_PEOPLE, **terms)
        if world.grid is None or world.robot.laser is None:
            raise InputError("a patrol needs a robot with a laser, in a scene with fixed walls")
        fov = math.degrees(world.robot.camera.field_of_view)
        self.driver = Driver(policy, DriveSettings(fov=fov), world.grid)
        self.eyes, self._settings, self._beams = (
            SimulatedEyes(world),
            settings,
            Beams.of(world.robot.laser),
        )
        self._key, self.outcomes = (terms["split"], terms["seed"]), list[tuple[str, float]]()

    def play(self, number: int) -> Iterator[tuple[float, str]]:
        """Yields the seconds and what the patrol does, at each step."""
        world, driver, eyes = self._world, self.driver, self.eyes
        eyes.random = np.random.default_rng(derive_seed(*self._key, "patrol", number))
        eyes.pitch_error = eyes.random.normal(0, math.radians(0.5))
        group, began = self._staged(), eyes.now
        driver.stop("a new episode begins")
        driver.place(world.pose())
        patrol = Patrol(driver, eyes, self._settings)
        patrol.add_post(world.pose().position)
        outcome = None
        while outcome is None:
            eyes.now = now = eyes.now + world.time_step
            driver.where.take_odometry(*world.odometry(), now, now)
            driver.take_scan(Scan(world.scan(), self._beams), now, now)
            if "image" in driver.senses.feeds:
                driver.senses.take_image(Image.fromarray(world.image()), now, now)
            patrol.update(now)
            hit = world.step(driver.tick(now))
            yield now - began, patrol.doing
            if patrol.alerts:
                is_right = abs(patrol.alerts[0].members.mean() - group.mean()) < _RIGHT_PLACE
                is_near = (
                    abs(group - world.pose().position).min() < self._settings.polite + _NEAR_ENOUGH
                )
                outcome = "success" if is_right and is_near else "wrong_group"
            elif hit or not patrol.doing or now - began > _LONGEST:
                outcome = "collision" if hit else "timeout" if patrol.doing else "stopped"
        self.outcomes.append((outcome, now - began))

    def _staged(self) -> np.ndarray:
        for _ in range(_STARTS):
            self._world.reset()
            if (group := stand_about(self._world.simulator, self.eyes.random)) is not None:
                self._world.step(np.zeros(3))
                return self._world.frame.outward(group)
        raise InputError(
            f"{self._world.scene.name} has no room for four parties in sight; choose another"
        )


def patrol(
    policy: PolicyFile,
    scene: Scene,
    settings: PatrolSettings,
    episodes: int,
    out: Path | None,
    **terms: Any,
) -> dict[str, Any]:
    require_whole("--episodes", episodes, 1, MOST_FILMED[".mp4"] if out else 100_000)
    require_new_file("--out", out, (".mp4",))
    run = _Episodes(policy, scene, settings, **terms)

    def frames() -> Iterator[np.ndarray]:
        with progress_bar("patrol") as show:
            for number in range(episodes):
                for step, (seconds, doing) in enumerate(run.play(number)):
                    if out is not None and step % _STEPS_PER_FRAME == 0:
                        yield drive_frame(run.driver, seconds, run.eyes.image, doing)
                show((number + 1) / episodes, run.outcomes[-1][0])

    if out is None:
        list(frames())
    else:
        write_video(out, frames())
    outcomes, seconds = map(np.array, zip(*run.outcomes, strict=True))
    return {
        "scene": scene.name,
        "detections": "simulated",
        "episodes": episodes,
        **rates({name: outcomes == name for name in OUTCOMES}),
        "time": mean_or_none(seconds[outcomes == "success"]),
    } | ({"out": str(out)} if out else {})
