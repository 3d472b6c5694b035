"""sensor_msgs' Image and CompressedImage as RGB pictures."""

import io
import re
from typing import Any

import numpy as np
from PIL import Image

from passerby.core.cropping import Intrinsics

IMAGE_TYPES = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"

_ORDERS = {  # where red, green and blue are among a pixel's values, and how many those are
    **dict.fromkeys(("rgb8", "rgb16"), ((0, 1, 2), 3)),
    **dict.fromkeys(("bgr8", "bgr16", "8uc3"), ((2, 1, 0), 3)),
    **dict.fromkeys(("rgba8", "rgba16"), ((0, 1, 2), 4)),
    **dict.fromkeys(("bgra8", "bgra16", "8uc4"), ((2, 1, 0), 4)),
    **dict.fromkeys(("mono8", "mono16", "8uc1"), ((0, 0, 0), 1)),
}
_FILE_FORMATS = "JPEG", "PNG", "TIFF", "WEBP"
_YUV_ORDERS = {"yuv422": "uyvy", "uyvy": "uyvy", "yuv422_yuy2": "yuyv", "yuyv": "yuyv"}


class UnreadableImage(ValueError):
    pass


def is_depth(message: Any) -> bool:
    kind = getattr(message, "encoding", None) or getattr(message, "format", "")
    return kind.lower().startswith(("16uc1", "32fc1")) or "compresseddepth" in kind.lower()


def lens_of(info: Any, is_rectified: bool) -> Intrinsics | None:
    """From a CameraInfo, unless that is not calibrated."""
    raw, projection = (info.K, info.P) if hasattr(info, "K") else (info.k, info.p)
    matrix = projection.reshape(3, 4)[:, :3] if is_rectified and projection[0] else raw
    focal_x, _, x, _, focal_y, y, *_ = matrix.flat
    lens = Intrinsics.of_pixels((info.width, info.height), focal_x, focal_y, x, y)
    distortion = () if is_rectified else tuple(info.D if hasattr(info, "D") else info.d)
    return lens and lens._replace(distortion=distortion)


def depth_of(message: Any, scale: float | None = None) -> np.ndarray:
    """[H, W] float32 metres. By default whole numbers are millimetres."""
    kind = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4"}.get(
        getattr(message, "encoding", "").lower()
    )
    try:
        if hasattr(message, "format") and message.format.lower().startswith("16uc1"):
            content = bytes(message.data)  # image_transport puts a header before the PNG
            file = io.BytesIO(content[max(content.find(b"\x89PNG"), 0) :])
            return np.asarray(Image.open(file, formats=["PNG"]), np.float32) * (scale or 0.001)
        if kind is None:
            raise ValueError("depth must be 16UC1, raw or as PNG, or raw 32FC1")
        rows = message.data.reshape(message.height, message.step)[:, : message.width * int(kind[1])]
        values = rows.copy().view((">" if message.is_bigendian else "<") + kind)
    except (OSError, ValueError) as error:
        raise UnreadableImage(str(error)) from error
    return values.astype(np.float32) * (scale or (0.001 if kind == "u2" else 1))


def picture_of(message: Any) -> Image.Image:
    try:
        return _decompress(message) if hasattr(message, "format") else _unpack(message)
    except Image.UnidentifiedImageError as error:
        raise UnreadableImage(f"its {message.format!r} data are not a picture") from error
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise UnreadableImage(str(error)) from error


def _decompress(message: Any) -> Image.Image:
    """image_transport's formats read like `bayer_rggb8; jpeg compressed mono8`."""
    picture: Image.Image = Image.open(io.BytesIO(message.data), formats=_FILE_FORMATS)
    form = message.format.lower()
    if picture.mode.startswith("I"):  # 16 bits of grey, which Pillow would clip
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if form.startswith("bayer_") and picture.mode == "L":
        return _from_bayer(np.asarray(picture), form)
    colours = picture.convert("RGB")
    if "compressed rgb" in form:  # OpenCV wrote these as if they were BGR
        return Image.merge("RGB", colours.split()[::-1])
    return colours


def _from_bayer(mosaic: np.ndarray, encoding: str) -> Image.Image:
    """Each cell of four becomes one pixel."""
    height, width = (side // 2 * 2 for side in mosaic.shape)
    cells = [divmod(encoding[6:10].index(colour), 2) for colour in "rgb"]
    return Image.fromarray(np.stack([mosaic[r:height:2, c:width:2] for r, c in cells], -1))


def _unpack(message: Any) -> Image.Image:
    encoding, height, width = message.encoding.lower(), message.height, message.width
    rows = message.data.reshape(height, message.step)
    if encoding.endswith("16"):
        rows = rows[:, 0 if message.is_bigendian else 1 :: 2]  # the high bytes
    if encoding in _ORDERS:
        order, values = _ORDERS[encoding]
        return Image.fromarray(rows[:, : width * values].reshape(height, width, values)[..., order])
    if encoding in _YUV_ORDERS:
        pairs, letters = rows[:, : 2 * width].reshape(height, width // 2, 4), _YUV_ORDERS[encoding]
        y, u, v = map(letters.index, "yuv")
        pixels = pairs[..., [y, u, v, y + 2, u, v]].reshape(height, width, 3)
        return Image.frombytes("YCbCr", (width, height), pixels.tobytes()).convert("RGB")
    if encoding.startswith("bayer_"):
        return _from_bayer(rows[:, :width], encoding)
    raise ValueError(f"encoding {message.encoding!r} is not one that passerby reads")


def is_rectified(topic: str) -> bool:
    """As in `image_rect` and `rectified`, but not in `directional`."""
    return re.search("(?<![a-z])rect", topic) is not None
