"""Writing bags of every format for the tests."""

import io
from dataclasses import dataclass, field

import numpy as np
from PIL import Image
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from passerby.formats.ros_messages import build, point, turned

FORMATS = "ros1", "sqlite", "mcap"
EPOCH = 1_700_000_000


@dataclass
class Recording:
    """Messages as nested dicts; what is left out is zero."""

    messages: list = field(default_factory=list)

    def add(self, topic, kind, time, /, stamp=None, frame="odom", **values):
        self.messages.append(
            (
                time,
                topic,
                kind,
                {"header": header(time if stamp is None else stamp, frame)} | values,
            )
        )

    def image(self, time, pixels, topic="/camera/image_raw", encoding="rgb8", padding=0, **more):
        rows = np.pad(pixels.reshape(len(pixels), -1).view(np.uint8), [(0, 0), (0, padding)])
        sizes = {"height": pixels.shape[0], "width": pixels.shape[1], "step": rows.shape[1]}
        self.add(
            topic,
            "sensor_msgs/msg/Image",
            time,
            **sizes,
            encoding=encoding,
            data=rows.ravel(),
            **more,
        )

    def compressed(self, time, content, topic="/camera/image_raw/compressed"):
        if isinstance(content, np.ndarray):
            Image.fromarray(content).save(file := io.BytesIO(), "png")
            content = file.getvalue()
        self.add(
            topic,
            "sensor_msgs/msg/CompressedImage",
            time,
            format="jpg",
            data=np.frombuffer(content, np.uint8),
        )

    def camera_info(self, width, height, focal, centre, topic="/camera/camera_info", **more):
        k = np.array([focal, 0, centre[0], 0, focal, centre[1], 0, 0, 1.0])
        self.add(topic, "sensor_msgs/msg/CameraInfo", 0, width=width, height=height, k=k, **more)

    def odometry(self, time, position, yaw, velocity, topic="/odom", **more):
        twist = {"linear": {"x": velocity[0], "y": velocity[1]}, "angular": {"z": velocity[2]}}
        pose = {"position": point(position), "orientation": turned(yaw)}
        self.add(
            topic,
            "nav_msgs/msg/Odometry",
            time,
            pose={"pose": pose},
            twist={"twist": twist},
            **more,
        )

    def write(self, folder, form="ros1", packing=None):
        types = get_typestore(Stores.ROS1_NOETIC if form == "ros1" else Stores.ROS2_HUMBLE)
        if form == "ros1":
            types.register(
                get_types_from_msg(
                    "geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage"
                )
            )
            writer, pack = rosbag1.Writer(path := folder / "drive.bag"), types.serialize_ros1
        else:
            plugin = rosbag2.StoragePlugin.MCAP if form == "mcap" else rosbag2.StoragePlugin.SQLITE3
            writer = rosbag2.Writer(path := folder / form, version=8, storage_plugin=plugin)
            pack = types.serialize_cdr
        if packing and form == "ros1":
            writer.set_compression(rosbag1.Writer.CompressionFormat[packing])
        elif packing:
            writer.set_compression(rosbag2.CompressionMode[packing], rosbag2.CompressionFormat.ZSTD)
        with writer:
            topics = {}
            for time, topic, kind, values in sorted(self.messages, key=lambda row: row[0]):
                if topic not in topics:
                    topics[topic] = writer.add_connection(topic, kind, typestore=types)
                writer.write(
                    topics[topic],
                    EPOCH * 10**9 + round(time * 1e9),
                    pack(build(types, kind, values), kind),
                )
        return path


def header(time, frame):
    seconds, nanoseconds = divmod(EPOCH * 10**9 + round(time * 1e9), 10**9)
    return {"stamp": {"sec": seconds, "nanosec": nanoseconds}, "frame_id": frame}
