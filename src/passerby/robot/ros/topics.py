"""The topics that `drive` and `serve` speak."""

from dataclasses import dataclass

from passerby.core.errors import InputError

TWIST, TWIST_STAMPED = "geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"

# Each with its type.
TF, TF_STATIC = ("tf", "tf2_msgs/msg/TFMessage"), ("tf_static", "tf2_msgs/msg/TFMessage")
GOAL = "goal_pose", "geometry_msgs/msg/PoseStamped"
INITIAL_POSE = "initialpose", "geometry_msgs/msg/PoseWithCovarianceStamped"
STOP, STATUS = ("passerby/stop", "std_msgs/msg/Empty"), ("passerby/status", "std_msgs/msg/String")
ALERT, BEEP = ("passerby/alert", "std_msgs/msg/String"), ("passerby/beep", "std_msgs/msg/Empty")
GRID, CLOCK = ("map", "nav_msgs/msg/OccupancyGrid"), ("/clock", "rosgraph_msgs/msg/Clock")


@dataclass(frozen=True, kw_only=True)
class TopicNames:
    namespace: str = ""
    """Of every topic whose name does not start with a slash, tf too."""
    scan_topic: str | None = None
    """Default: scan; in a bag, the only one."""
    odometry_topic: str | None = None
    """Default: odom; in a bag, the only one."""
    image_topic: str | None = None
    """Raw or compressed. Default: that of the only colour camera."""
    camera_info_topic: str | None = None
    """Default: the one beside the image topic."""
    depth_topic: str | None = None
    """For a patrol: raw depth images that are aligned with the colour ones."""
    command_topic: str = "cmd_vel"
    """It carries Twist or TwistStamped, whichever the base listens to."""


def choose_image(offered: set[tuple[str, str]], within: str) -> tuple[str, str] | None:
    """Of topics and their types: the one camera's, compressed if that is offered."""
    images = {
        name: kind
        for name, kind in offered
        if kind.endswith(("msg/Image", "msg/CompressedImage"))
        and name.startswith(within)
        and "depth" not in name.lower()
        and not name.endswith("/zstd")
    }
    cameras = sorted({name.removesuffix("/compressed") for name in images})
    if len(cameras) > 1:
        raise InputError(
            f"there are several cameras; give --image-topic: {', '.join(sorted(images))}"
        )
    return max(images.items(), default=None)
