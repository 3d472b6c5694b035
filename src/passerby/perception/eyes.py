"""A real camera's pictures for a patrol. The networks are slow, so they run beside the driver."""

import math
from concurrent.futures import Future, ThreadPoolExecutor

from passerby.core.robot import CameraSpec
from passerby.core.sight import View
from passerby.estimation.locating import Locator
from passerby.perception.finder import Finder
from passerby.robot.patrol import Sighting
from passerby.robot.senses import Senses, Snapshot


class CameraEyes:
    def __init__(self, finder: Finder, senses: Senses, camera: CameraSpec) -> None:
        self._finder, self._senses, self._camera = finder, senses, camera
        self.locator: Locator = finder.locator
        self._worker, self._taken = ThreadPoolExecutor(1), -math.inf
        self._job: Future[Sighting] | None = None

    def look(self, after: float) -> Sighting | None:
        job, latest = self._job, self._senses.snapshot
        if job is not None and job.done():
            self._job = None
            if self._taken > after:
                return job.result()
        if self._job is None and latest is not None and latest.taken > max(after, self._taken):
            self._job, self._taken = self._worker.submit(self._see, latest), latest.taken
        return None

    def _see(self, shot: Snapshot) -> Sighting:
        height = self._camera.z if self._senses.is_camera_as_described else None
        view = View(shot.lens, shot.picture.size, self._camera.pitch, height)
        return Sighting(view, self._finder(shot.picture), shot.depth)
