"""How to read pictures of people."""

from dataclasses import dataclass
from pathlib import Path

from passerby.core.errors import InputError, require_between

USUAL_FPS = 5.0


@dataclass(frozen=True, kw_only=True)
class ShotSettings:
    calib: Path | None = None
    """A ROS camera YAML, a saved CameraInfo, a KITTI file, or fx, fy, cx and cy as YAML or JSON; or
    a folder with one for each photo. Default for a bag: its CameraInfo."""
    fov: float | None = None
    """Degrees across the upright picture, in place of a calibration."""
    pitch: float = 0.0
    """Degrees that the camera looks up, or if negative down."""
    height: float | None = None
    """Metres from a level floor up to the camera. With a pitch that is right to a degree, it makes
    far people's distances much surer."""
    depth: Path | None = None
    """A photo's depth image or .npy array, aligned with it; or a folder with one for each."""
    depth_scale: float | None = None
    """Metres per unit of that. Default: metres or millimetres, whichever its values suggest."""
    fps: float | None = None
    """Frames a second to take of a video or bag (default 5); or of photos, which are then followed
    as one sequence."""
    image_topic: str | None = None
    """Of a bag that has several."""
    camera_info_topic: str | None = None
    """Default: the one beside the image topic."""
    depth_topic: str | None = None
    """Default: the one in the colour camera's frame."""
    odometry_topic: str | None = None
    """Of a bag that has several."""

    def check(self) -> None:
        if self.calib is not None and self.fov is not None:
            raise InputError("give either --calib or --fov, not both")
        ranges = {"fov": (5, 150), "pitch": (-60, 60), "height": (0.02, 50)}
        for name, (low, high) in (
            ranges | {"depth_scale": (1e-6, 10), "fps": (0.01, 1000)}
        ).items():
            if (value := getattr(self, name)) is not None:
                require_between("--" + name.replace("_", "-"), value, low, high)
