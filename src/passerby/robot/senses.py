"""The latest scan and image: whether they fit the policy, and whether they can be trusted."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from passerby.core.cropping import Intrinsics, cropped, usable_field_of_view
from passerby.core.drive_settings import DriveSettings
from passerby.core.errors import InputError
from passerby.core.scans import Scan, fill_gaps
from passerby.formats.calibration import is_same_shape
from passerby.robot.policy_file import Card
from passerby.robot.safety import is_unknown

_CLOCK_DRIFT = 1e-3  # the most seconds a second by which two machines' clocks part
_SET_BACK = 0.05  # seconds
_MISFITS = 5  # scans in a row: a laser's first may be partial
_DARKEST = 12  # of 255: an image with nothing brighter is of a covered lens
_HEIGHT_SLACK = 0.35  # metres; a base's frame may lie well above the floor


class Feed:
    """One sensor's health. The sensor's clock need not be ours, so a reading counts as late by how
    much longer it took than the quickest one."""

    def __init__(self, name: str, stale_after: float) -> None:
        self._name, self._stale_after = name, stale_after
        self._stamp, self._arrived, self._lag = 0.0, -math.inf, math.inf
        self.measured = -math.inf
        """When the last reading was taken, by our clock."""
        self._flaw: str | None = None

    def got(self, stamp: float, now: float, flaw: str | None = None) -> None:
        """A stamp of 0 is unset."""
        if stamp < self._stamp - _SET_BACK or now < self._arrived:  # a clock was set back
            self._lag = math.inf
        self._lag = min(self._lag + _CLOCK_DRIFT * abs(now - self._arrived), now - stamp)
        self.measured = stamp + self._lag if stamp else now
        self._stamp, self._arrived, self._flaw = stamp, now, flaw

    def own_time(self, now: float) -> float | None:
        """By the sensor's clock, if it has one."""
        return now - self._lag if self._stamp else None

    def fault(self, now: float) -> str | None:
        if self.measured == -math.inf:
            return f"no {self._name} has arrived; check its topic and --namespace"
        if not -self._stale_after <= now - self.measured <= self._stale_after:
            return f"the {self._name} is stale"
        return self._flaw


class Snapshot(NamedTuple):
    taken: float
    picture: Image.Image
    lens: Intrinsics
    depth: np.ndarray | None  # metres


class Senses:
    """A sensor that does not fit the policy raises InputError."""

    def __init__(self, card: Card, settings: DriveSettings) -> None:
        self._robot, self._task, self._settings = card.wheeled, card.task, settings
        if settings.no_laser and card.task != "camera":
            raise InputError(f"a policy of task {card.task} needs scans; leave out --no-laser")
        names = ["image"] * (card.task == "camera") + ["scan"] * (not settings.no_laser)
        self.feeds = {name: Feed(name, settings.stale_after) for name in names}
        self.lead = self.feeds[names[0]]
        """The sensor that the policy steers by."""
        self.observation: dict[str, np.ndarray] = {}
        self.obstacles = np.zeros(0, complex)
        self.lens: Intrinsics | None = None
        self.needs_lens = settings.fov is None
        self.scan: Scan | None = None
        self._pictures, self.is_camera_as_described = Feed("image", settings.stale_after), True
        self.snapshot: Snapshot | None = None
        """The last whole picture."""
        self.depth: tuple[float, np.ndarray | None] = -math.inf, None
        """When it came, and its metres."""
        self._misfits: int | None = 0  # None once the laser has been seen to fit

    def take_scan(self, scan: Scan, stamp: float, now: float) -> Scan:
        """Returns it as it was understood."""
        if self._settings.zero_is_clear:
            scan = scan._replace(ranges=np.where(scan.ranges == 0, np.float32(np.inf), scan.ranges))
        flaw = "the scan shows nothing known ahead" if is_unknown(scan) else None
        if len(scan.ranges) and self._misfits is not None:
            misfit = self._laser_misfit(scan)
            flaw, self._misfits = misfit or flaw, self._misfits + 1 if misfit else None
            if self._misfits == _MISFITS:
                raise InputError(misfit)
        if self._task == "lidar" and self._robot.laser is not None:
            rays = self.observation["rays"] = scan.rays(self._robot.laser)
            flaw = flaw or ("most of the scan is unknown" if np.isnan(rays).mean() > 0.5 else None)
            fill_gaps(rays)
        self.scan, self.obstacles = scan, scan.points(too_near=True)
        self.feeds["scan"].got(stamp, now, flaw)
        return scan

    def take_image(self, picture: Image.Image, stamp: float, now: float) -> None:
        lens, camera = self.lens, self._robot.camera
        if self._settings.fov is not None:
            lens = Intrinsics.of_angle(picture.size, math.radians(self._settings.fov))
        if lens is not None:
            is_paired = now - self.depth[0] < self._settings.stale_after
            self._pictures.got(stamp, now)
            depth = self.depth[1] if is_paired else None
            if depth is not None and not is_same_shape(depth.shape[::-1], picture.size):
                raise InputError("--depth-topic is not aligned with the images; choose one that is")
            self.snapshot = Snapshot(self._pictures.measured, picture, lens, depth)
        if "image" not in self.feeds:
            return
        if lens is None:
            self.feeds["image"].got(stamp, now, "no CameraInfo has arrived; or give --fov")
            return
        if (usable := usable_field_of_view(lens, camera)) < 0.95 * camera.field_of_view:
            raise InputError(
                f"the camera fills only {math.degrees(usable):.0f} of the "
                f"{math.degrees(camera.field_of_view):.0f} degrees that the policy knows, in its "
                f"image of {camera.width} x {camera.height}; train with a robot file that has the "
                "real camera's field_of_view, width and height"
            )
        image = self.observation["image"] = cropped(picture, lens, camera)
        self.feeds["image"].got(
            stamp, now, "the image is black" if image.max() < _DARKEST else None
        )

    def check_camera_height(self, height: float) -> None:
        self.is_camera_as_described = abs(height / self._robot.camera.z - 1) < 0.1
        if abs(height - self._robot.camera.z) > _HEIGHT_SLACK:
            raise InputError(
                f"the camera is {height:.2f} m above the base, and the policy's "
                f"{self._robot.camera.z:.2f} m; train with a robot file that has the real camera.z"
            )

    def _laser_misfit(self, scan: Scan) -> str | None:
        clear, laser = scan._replace(ranges=np.full_like(scan.ranges, np.inf)), self._robot.laser
        if is_unknown(clear):
            return "the laser does not cover the 60 degrees ahead; check its frame in tf"
        if self._task != "lidar" or laser is None:
            return None
        if np.isnan(clear.rays(laser)).any():
            return (
                f"the laser does not cover the {math.degrees(laser.ray_span):.0f} degrees of "
                "the policy's rays; train with a smaller laser.ray_span in a robot file"
            )
        if scan.beams.max_range < 0.95 * min(laser.ray_range, laser.max_range):
            return (
                f"the laser reaches {scan.beams.max_range:g} m, and the policy's rays "
                f"{laser.ray_range:g}; train with the real laser.max_range in a robot file"
            )
        return None
