"""Finding a bag's camera, odometry and goal among its topics."""

from dataclasses import dataclass, replace

from passerby.core.errors import InputError
from passerby.formats.bag import Bag
from passerby.formats.ros_images import IMAGE_TYPES, is_depth

ODOMETRY, CAMERA_INFO = "nav_msgs/msg/Odometry", "sensor_msgs/msg/CameraInfo"
POSE = "geometry_msgs/msg/PoseStamped"


@dataclass(frozen=True, kw_only=True)
class Topics:
    image_topic: str | None = None
    """Of a bag. This and the other topics are found by type, unless there are several."""
    odometry_topic: str | None = None
    """nav_msgs/Odometry."""
    camera_info_topic: str | None = None
    """Default: the one beside the image topic, or else the one in its frame."""
    goal_topic: str | None = None
    """geometry_msgs/PoseStamped. Default: one with `goal` in its name."""


def find_topics(bag: Bag, asked: Topics) -> Topics:
    """All that are not optional are then named."""
    images = _colour_topics(bag)
    odometry = bag.topics_of(ODOMETRY)
    needs = {"camera images (sensor_msgs/Image or CompressedImage)": images}
    needs["odometry (nav_msgs/Odometry)"] = odometry
    if missing := [what for what, found in needs.items() if not found]:
        raise InputError(
            f"{bag.path} has no {' and no '.join(missing)}; record both to make episodes. "
            f"Its topics: {', '.join(bag.topics) or 'none'}"
        )
    (image, info), poses = find_camera(bag, asked), bag.topics_of(POSE)
    goals = [name for name in poses if "goal" in name.lower()]
    return replace(
        asked,
        image_topic=image,
        odometry_topic=choose_topic(
            bag, "--odometry-topic", asked.odometry_topic, odometry, odometry
        ),
        camera_info_topic=info,
        goal_topic=choose_topic(bag, "--goal-topic", asked.goal_topic, poses, goals),
    )


def find_camera(bag: Bag, asked: Topics, needs_lens: bool = True) -> tuple[str, str | None]:
    """The topics of its images and, if it has one, of their CameraInfo."""
    images, infos = _colour_topics(bag), bag.topics_of(CAMERA_INFO)
    if (image := choose_topic(bag, "--image-topic", asked.image_topic, images, images)) is None:
        raise InputError(
            f"{bag.path} has no camera images (sensor_msgs/Image or CompressedImage); record them. "
            f"Its topics: {', '.join(bag.topics) or 'none'}"
        )
    if not needs_lens:
        return image, None
    own = _calibrations_of(bag, image, infos)
    return image, choose_topic(bag, "--camera-info-topic", asked.camera_info_topic, infos, own)


def _colour_topics(bag: Bag) -> list[str]:
    return [name for name in bag.topics_of(*IMAGE_TYPES) if not is_depth(bag.first(name))]


def _calibrations_of(bag: Bag, image: str, infos: list[str]) -> list[str]:
    """One camera's must not be taken for another's, nor a depth lens's for the colour one's."""
    own = _namespace(image.removesuffix("/compressed"))
    beside = [name for name in infos if _namespace(name) == own]
    frame = bag.first(image).header.frame_id
    in_frame = [name for name in infos if frame and bag.first(name).header.frame_id == frame]
    return [name for name in beside if name in in_frame] or beside or in_frame


def _namespace(topic: str) -> str:
    return topic.strip("/").rpartition("/")[0]


def choose_topic(
    bag: Bag, option: str, asked: str | None, possible: list[str], likely: list[str]
) -> str | None:
    def listed(names: list[str]) -> str:
        return ", ".join(f"{name} ({bag.topics[name].messages:,} messages)" for name in names)

    if asked is None:
        if len(likely) > 1:
            raise InputError(
                f"{bag.path} has several such topics; give {option}, one of {listed(likely)}"
            )
        return likely[0] if likely else None
    for name in possible:
        if name.strip("/") == asked.strip("/"):
            return name
    mend = f"choose from {listed(possible)}" if possible else "leave it out"
    raise InputError(f"{bag.path} has no {option} {asked} of the right type; {mend}")
