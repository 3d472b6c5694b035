"""A TurtleBot 4 in MuJoCo that speaks the topics of `passerby serve`: a stand-in for a real one.

    MUJOCO_GL=osmesa python examples/mujoco_robot.py --save-map lab.yaml
    passerby drive policy.onnx --map lab.yaml --localhost

Its renderer, textures, lights, wheels, laser and people are its own, and share nothing with
passerby's simulator. It needs `pip install mujoco`, and Debian's libosmesa6 or a display.
"""

import atexit
import json
import math
from dataclasses import dataclass

import mujoco
import numpy as np
import tyro
from mujoco_lab import AISLES, FURNITURE, PERSON_RADIUS, SIZE, WHEEL_RADIUS, WHEEL_TRACK, lab_xml
from scipy import ndimage

from passerby.apps.serve import serve
from passerby.core.grid import FREE, OCCUPIED, OccupancyGrid
from passerby.core.pose import Pose
from passerby.core.presets import PRESETS
from passerby.core.serve_settings import ServeSettings
from passerby.robot.ros.world import Errand

RESOLUTION = 0.05  # metres, of its map
WIDTH, HEIGHT = 160, 120  # pixels
SEEN = np.array([1, 1, 0, 0, 0, 0], np.uint8)  # MuJoCo's groups that the laser meets


@dataclass(frozen=True, kw_only=True)
class Settings(ServeSettings):
    people: int = 4
    seed: int = 0


class Crowd:
    """People walk from one end of an aisle to another, pushed aside by the robot and each other."""

    def __init__(self, count: int, random: np.random.Generator) -> None:
        self._random, self.count = random, count

    def scatter(self, robot: complex) -> None:
        far = [index for index, place in enumerate(AISLES) if abs(place - robot) > 1.5]
        self._aims = self._random.choice(far, self.count, replace=False)
        self.positions, self.velocities = AISLES[self._aims], np.zeros(self.count, complex)
        self._speeds = self._random.uniform(0.5, 1.0, self.count)
        self._turns = self._random.choice([-1, 1], self.count)
        self.facing, self.strides = np.ones(self.count, complex), np.zeros(self.count)

    def step(self, robot: complex, room: np.ndarray, seconds: float) -> None:
        """`room` is each cell's metres to the furniture."""
        arrived = abs(AISLES[self._aims] - self.positions) < 0.7
        self._aims = (self._aims + arrived * self._turns) % len(AISLES)
        ways = AISLES[self._aims] - self.positions
        apart = self.positions[:, None] - np.append(self.positions, robot)
        pushes = apart / (abs(apart) + 1e-9) * np.exp((0.7 - abs(apart)) / 0.2)
        wishes = ways / abs(ways) + (1 + 0.5j) * pushes.sum(axis=1)  # everyone passes on one side
        wishes *= self._speeds / np.maximum(abs(wishes), 1)
        self.velocities += 0.4 * (wishes - self.velocities)
        ahead = self.positions + seconds * self.velocities
        gap, closer = abs(ahead - robot), abs(ahead - robot) < abs(self.positions - robot)
        self.velocities *= (room[cells_of(ahead)] > PERSON_RADIUS) & ~(closer & (gap < 0.55))
        self.positions = self.positions + seconds * self.velocities
        self.facing = np.where(abs(self.velocities) > 0.1, self.velocities, self.facing)
        self.strides += 4.5 * seconds * abs(self.velocities)


def cells_of(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (points.imag / RESOLUTION).astype(int), (points.real / RESOLUTION).astype(int)


class MujocoWorld:
    time_step = 0.1

    def __init__(self, people: int, seed: int) -> None:
        self.robot = PRESETS["turtlebot4"]
        self._model = mujoco.MjModel.from_xml_string(lab_xml(self.robot, people))
        self._data, self._renderer = mujoco.MjData(self._model), None
        self._trips, self._noise = np.random.default_rng(seed).spawn(2)
        self._crowd = Crowd(people, self._trips)
        self._odometry, self._velocity = Pose(), np.zeros(3)

        y, x = (
            np.mgrid[: round(SIZE.imag / RESOLUTION), : round(SIZE.real / RESOLUTION)] + 0.5
        ) * RESOLUTION
        solid = np.zeros(x.shape, bool)
        for thing in FURNITURE:
            solid |= thing.covers(x + 1j * y)
        self.grid = OccupancyGrid(
            np.where(solid, OCCUPIED, FREE).astype(np.uint8), RESOLUTION, (0, 0, 0)
        )
        self._room = ndimage.distance_transform_edt(~solid) * RESOLUTION
        self._spots = (x + 1j * y)[self._room > 0.5]
        self.reset()

    def reset(self) -> Errand:
        start = self._trips.choice(self._spots)
        away = abs(self._spots - start)
        goal, yaw = (
            self._trips.choice(self._spots[(away > 3) & (away < 8)]),
            self._trips.uniform(0, math.tau),
        )
        mujoco.mj_resetData(self._model, self._data)
        self._data.qpos[:7] = start.real, start.imag, 0, math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)
        self._crowd.scatter(start)
        self._pose_people()
        mujoco.mj_forward(self._model, self._data)
        return Errand(complex(goal), 90.0)

    def step(self, command: np.ndarray) -> str | None:
        model, data, hit = self._model, self._data, None
        self._crowd.step(self.pose().position, self._room, self.time_step)
        self._pose_people()
        wanted = (command[0] + np.array([-1, 1]) * command[2] * WHEEL_TRACK / 2) / WHEEL_RADIUS
        angles, bumper = data.qpos[7:9].copy(), model.geom("bumper").id
        for _ in range(5):
            data.ctrl[:] += np.clip(wanted - data.ctrl, -0.5, 0.5)  # 0.9 m/s^2
            mujoco.mj_step(model, data, round(self.time_step / 5 / model.opt.timestep))
            hit = "obstacle" if (data.contact.geom == bumper).any() else hit
        # Its encoders believe that one wheel is 1% larger than it is.
        left, right = (data.qpos[7:9] - angles) * WHEEL_RADIUS * (1, 1.01) / self.time_step
        self._velocity = np.array([(left + right) / 2, 0, (right - left) / WHEEL_TRACK])
        self._odometry = self._odometry.then(Pose.driven(self._velocity, self.time_step))
        gaps = abs(self._crowd.positions - self.pose().position)
        return "person" if (gaps < self.robot.radius + PERSON_RADIUS).any() else hit

    def pose(self) -> Pose:
        x, y, _, w, _, _, z = self._data.qpos[:7]
        return Pose.of(x, y, math.remainder(2 * math.atan2(z, w), math.tau))

    def odometry(self) -> tuple[Pose, np.ndarray]:
        return self._odometry, self._velocity

    def scan(self) -> np.ndarray:
        laser, site = self.robot.laser, self._data.site("laser")
        angles, found = laser.yaw + laser.angles, np.zeros(1, np.int32)
        ways = np.stack([np.cos(angles), np.sin(angles), 0 * angles], 1) @ site.xmat.reshape(3, 3).T
        ranges = np.array(
            [
                mujoco.mj_ray(self._model, self._data, site.xpos, way, SEEN, 1, -1, found)
                for way in ways
            ]
        )
        ranges = np.where(ranges < 0, np.inf, ranges * self._noise.normal(1, 0.01, len(ranges)))
        ranges[self._noise.random(len(ranges)) < 0.03] = np.nan  # dropped returns
        return ranges.astype(np.float32)

    def image(self) -> np.ndarray:
        if self._renderer is None:
            self._renderer = mujoco.Renderer(self._model, HEIGHT, WIDTH)
            atexit.register(self._renderer.close)
        self._renderer.update_scene(self._data, "camera")
        noisy = self._renderer.render() + self._noise.normal(0, 3, (HEIGHT, WIDTH, 3))
        return noisy.clip(0, 255).astype(np.uint8)

    def _pose_people(self) -> None:
        """Each is three bodies that hang from the hips: a trunk, and two legs that swing."""
        crowd = self._crowd
        hips = np.stack([crowd.positions.real, crowd.positions.imag, np.full(crowd.count, 0.9)], 1)
        swing = 0.2 * np.outer(np.sin(crowd.strides) * abs(crowd.velocities), [0, 1, -1]).ravel()
        turn = np.angle(crowd.facing).repeat(3) / 2
        cos, sin = np.cos(turn), np.sin(turn)
        parts = cos * np.cos(swing), -sin * np.sin(swing), cos * np.sin(swing), sin * np.cos(swing)
        self._data.mocap_pos[:], self._data.mocap_quat[:] = hips.repeat(3, 0), np.stack(parts, 1)


if __name__ == "__main__":
    settings = tyro.cli(Settings, description=__doc__)
    print(json.dumps(serve(MujocoWorld(settings.people, settings.seed), settings)))
