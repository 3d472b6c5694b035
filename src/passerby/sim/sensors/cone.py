"""A batch of cars' view cones, in either form."""

from typing import Any

import numpy as np

from passerby.core.imitation_settings import Cone
from passerby.sim.launch import find_device
from passerby.sim.sensors.cone_image import ROAD_COLOURS, USER_COLOURS, canvas_of, draw_cone
from passerby.sim.sensors.cone_lists import Lists, list_cone, new_lists
from passerby.sim.sensors.sightlines import new_sight
from passerby.sim.traffic.replay import Roads

_ENVS_PER_JOB = 4


class ConeSensor:
    def __init__(self, cone: Cone, count: int) -> None:
        cone.check()
        self._cone, self._canvas = cone, canvas_of(cone.size, cone.range)
        self._device = find_device("cpu")
        self._sight = self._device.scratch(count, new_sight)
        self.seen: dict[str, np.ndarray] = (
            {"image": np.zeros((count, cone.size, cone.size, 3), np.uint8)}
            if cone.form != "vector"
            else new_lists(count)._asdict()
        )

    def look(self, envs: np.ndarray, roads: Roads) -> None:
        job: Any = draw_cone
        if "image" in self.seen:
            given: tuple = self._canvas, self.seen["image"], ROAD_COLOURS, USER_COLOURS
        else:
            job, given = (
                list_cone,
                (self._canvas.ends, Lists(**self.seen), float(self._cone.range), 0),
            )
        self._device.run(job, envs, 1, (roads, *given, self._sight), _ENVS_PER_JOB)
