"""The simulator as a ROS 2 robot."""

from dataclasses import replace
from typing import Any

import numpy as np

from passerby.core.errors import InputError
from passerby.core.pose import Pose
from passerby.core.progress import console
from passerby.core.serve_settings import ServeSettings
from passerby.core.signals import ENDING, deferred
from passerby.formats.ros_map import require_new_map, write_map
from passerby.robot.ros.world import Errand, World
from passerby.scenes.rules import has_floor
from passerby.scenes.scene import Scene
from passerby.sim.state import TIME_STEP
from passerby.tasks.camera import CameraTask
from passerby.tasks.maps import place_map


def serve(world: World, settings: ServeSettings) -> dict[str, Any]:
    from passerby.robot.ros.base import Base  # it needs the extra `ros`

    if settings.save_map is not None:
        require_new_map("--save-map", settings.save_map)
        if world.grid is None:
            raise InputError("--save-map needs a robot with a laser, in a scene with fixed walls")
    base = Base(world, settings)
    if settings.save_map is not None and world.grid is not None:
        write_map(world.grid, settings.save_map)
    x, y, yaw = world.pose().numbers()
    console.print(f"Serving {world.robot.name}, which stands at {x:.2f} {y:.2f} {yaw:.2f}.")
    with deferred(*ENDING) as must_end:
        return base.run(must_end)


class _QuickTask(CameraTask):
    time_step = TIME_STEP / 2


class SimulatedWorld:
    """One place of a scene. Walls block the robot, and nothing ends an episode."""

    def __init__(self, scene: Scene, **options: Any) -> None:
        if len(scene.members) > 1:
            raise InputError("a served robot stays in one scene; give --scene without commas")
        scene = replace(scene, members=(range(1),), rebuild=None)  # of a pool, the first layout
        self.robot, place = scene.robot, scene.places[0]
        kind = (
            _QuickTask if self.robot.action_delay <= TIME_STEP else CameraTask
        )  # two steps' worth
        self._task = kind(scene, 1, curriculum=False, laser=bool(self.robot.laser), **options)
        self.time_step, self._robot = kind.time_step, self._task.simulator.robots[0]
        self.simulator, self.scene = self._task.simulator, self._task.scene
        self.grid, self.frame = place.grid, Pose()
        if place.grid is not None:
            self.frame = place.grid.frame.then(Pose(place.origin))
        elif has_floor(place.rules.layout) and self.robot.laser:
            self.grid = place_map(scene, 0)
        self._odometry, self._reckoned = Pose(), Pose()
        self.reset()

    def reset(self) -> Errand:
        self._reckoned = Pose.of(*self._task.reset()["odometry"][0])
        goal = self.frame.outward(complex(self._task.simulator.episodes["goal"][0]))
        return Errand(goal, float(self._task.scores["time_limit"][0]) * TIME_STEP)

    def step(self, command: np.ndarray) -> str | None:
        task, robot = self._task, self._robot
        before = robot.copy()
        task.step(command[None])
        hit = "person" if robot["drives_into_person"] else None
        if robot["touches_obstacle"]:
            hit = "obstacle"
            for name in ("position", "reckoned_position"):
                robot[name] = before[name]
            robot["final_velocity"] = robot["reckoned_velocity"] = 0
            task.restore(task.state())
        reckoned = Pose(complex(robot["reckoned_position"]), float(robot["reckoned_yaw"]))
        self._odometry = self._odometry.then(self._reckoned.motion_to(reckoned))
        self._reckoned = reckoned
        return hit

    def pose(self) -> Pose:
        return self.frame.then(Pose(complex(self._robot["position"]), float(self._robot["yaw"])))

    def odometry(self) -> tuple[Pose, np.ndarray]:
        return self._odometry, self._task.observation["velocity"][0]

    def scan(self) -> np.ndarray:
        assert self.robot.laser is not None
        ranges = self._task.observation["scan"][0]
        return np.where(ranges < np.float32(self.robot.laser.max_range), ranges, np.float32(np.inf))

    def image(self) -> np.ndarray:
        return self._task.observation["image"][0]
