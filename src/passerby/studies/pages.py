"""HTML pages that need no file beside them."""

import base64
import io
import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from passerby.core.files import write_text
from passerby.studies.encoding import write_video


def write_page(
    path: Path, template: str, title: str, config: dict[str, Any], **values: Any
) -> None:
    loader = PackageLoader("passerby.studies")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    page = templates.get_template(template)
    write_text(path, page.render(title=title, config=json.dumps(config, indent=2), **values))


def png_url(content: bytes) -> str:
    return _data_url("image/png", content)


def picture_url(picture: np.ndarray) -> str:
    Image.fromarray(picture).save(file := io.BytesIO(), "png", compress_level=3)
    return png_url(file.getvalue())


def video_url(frames: Iterable[np.ndarray]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        write_video(path := Path(folder) / "video.mp4", frames)
        return _data_url("video/mp4", path.read_bytes())


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
