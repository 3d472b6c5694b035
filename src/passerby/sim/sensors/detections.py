"""What a detector and a depth camera would make of the people in view: the simulator's own visible
boxes and joints, with noise and misses. No network is involved."""

from typing import NamedTuple

import numpy as np

from passerby.core.cropping import Intrinsics
from passerby.core.pose import Pose
from passerby.core.sight import Detections, View
from passerby.estimation.locating import DEPTH_NOISE
from passerby.scenes.figure import pose_mesh
from passerby.scenes.model import Label
from passerby.scenes.skeleton import placed, pose_angles, skeletons
from passerby.sim.sensors.camera import Camera
from passerby.sim.simulator import Simulator
from passerby.sim.state import World

SIZE = 640, 480

_PIXEL_NOISE, _MISS_RATE, _LEAST_VISIBLE = 1.5, 0.1, 0.3
_DEPTH_REACH = 6.0  # metres
_PATCH = 32  # pixels that share one error of depth, so that a median cannot average it away
_FLESH = 0.35  # metres that a body's surface may lie in front of its joint


class Glimpse(NamedTuple):
    """One moment, without noise. Its pictures are overwritten by the next."""

    seen: Detections
    rows: np.ndarray  # each one's among the environment's people
    image: np.ndarray
    depth: np.ndarray

    def detected(self, random: np.random.Generator) -> tuple[Detections, np.ndarray]:
        """And the `rows` of those who were not missed."""
        kept = random.random(len(self.rows)) >= _MISS_RATE
        boxes, joints = (each + random.normal(0, _PIXEL_NOISE, each.shape) for each in self.seen)
        boxes[:, 2:] = np.maximum(boxes[:, 2:], boxes[:, :2] + 1)
        return Detections(boxes[kept], joints[kept]), self.rows[kept]

    def measured_depth(self, random: np.random.Generator) -> np.ndarray:
        """At half the size, and 0 where too far."""
        depth = self.depth[::2, ::2]
        patches = random.standard_normal((SIZE[1] // _PATCH, SIZE[0] // _PATCH), np.float32)
        error = patches.repeat(_PATCH // 2, 0).repeat(_PATCH // 2, 1) * DEPTH_NOISE * depth**2
        return np.where(depth < _DEPTH_REACH, depth + error, np.float32(0))


class PeopleCamera:
    """The robot's camera at 640 x 480, for one environment at a time."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator, self._one = simulator, simulator.only(0)
        self._camera = Camera(self._one, SIZE[::-1], depth=True, labels=True)
        spec, self._skeletons = simulator.scene.robot.camera, skeletons(pose_angles())
        self.mount = Pose.of(spec.x, spec.y, spec.yaw)
        self.view = View(Intrinsics.of_angle(SIZE, spec.field_of_view), SIZE, spec.pitch, spec.z)
        self._z = spec.z

    def glimpse(self, env: int) -> Glimpse:
        self._one.load(world := World(*(table[env : env + 1] for table in self._simulator.world)))
        frames = self._one.device.get(self._camera.capture(np.zeros(1, int)))
        image, depth, labels = (each[0] for each in frames)
        people, robot = world.people[0, : world.episodes["person_count"][0]], world.robots[0]
        camera = Pose(complex(robot["position"]), float(robot["yaw"])).then(self.mount)
        places = camera.inward(people["position"])
        poses = [pose_mesh(p["strides"], abs(p["velocity"]), p["talking"]) for p in people]
        joints = placed(
            self._skeletons[poses], places, people["yaw"] - camera.yaw, people["height"]
        )
        x, y, away = np.moveaxis(self.view.pixels(joints - (0, 0, self._z)), -1, 0)
        is_shown = (away > 0.1) & (x >= 0) & (x < SIZE[0]) & (y >= 0) & (y < SIZE[1])
        is_shown[is_shown] = (
            depth[y[is_shown].astype(int), x[is_shown].astype(int)] > away[is_shown] - _FLESH
        )

        pixels = np.stack(np.divmod(np.flatnonzero(labels == Label.PERSON), SIZE[0])[::-1], -1)
        surface = self.view.rays(pixels + 0.5)[:, :2] @ [1, 1j] * depth[pixels[:, 1], pixels[:, 0]]
        (rows,), boxes = np.nonzero(is_shown.any(1)), []
        owners = abs(surface[:, None] - places[rows]).argmin(1) if len(rows) else np.zeros(0)
        for index, row in enumerate(rows):
            own = pixels[(owners == index) & (abs(surface - places[row]) < 0.9)]
            if len(own) and is_shown[row, 4:].mean() >= _LEAST_VISIBLE:  # the head counts once
                boxes.append((row, *own.min(0), *own.max(0) + 1))
        table = np.array(boxes, int).reshape(-1, 5)
        found = np.where(is_shown[..., None], np.stack([x, y], -1), np.nan)[table[:, 0]]
        return Glimpse(Detections(table[:, 1:].astype(float), found), table[:, 0], image, depth)
