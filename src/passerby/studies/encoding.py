"""Frames of two square panels, and the files that they make."""

import subprocess
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from imageio_ffmpeg import get_ffmpeg_exe
from PIL import Image, ImageDraw, ImageFont, ImageOps

from passerby.core.files import replacing

SIDE = 320  # pixels: each of a video's two panels
FRAMES_PER_SECOND = 10

_FONT = ImageFont.load_default(14)


def write_video(path: Path, frames: Iterable[np.ndarray]) -> None:
    with replacing(path) as partial:
        if path.suffix.lower() == ".gif":
            quick = Image.Quantize.FASTOCTREE
            pictures = (Image.fromarray(frame).quantize(method=quick) for frame in frames)
            timing = {"duration": 1000 / FRAMES_PER_SECOND, "loop": 0, "optimize": False}
            next(pictures).save(partial, "gif", save_all=True, append_images=pictures, **timing)
        else:
            _encode_mp4(partial, frames)


def _encode_mp4(path: Path, frames: Iterable[np.ndarray]) -> None:
    """Runs ffmpeg itself, since imageio's writer does not notice when it fails on a full disk."""
    source = f"-f rawvideo -pix_fmt rgb24 -s {2 * SIDE}x{SIDE} -r {FRAMES_PER_SECOND} -i -"
    options = f"-v quiet -xerror {source} -c:v libx264 -crf 25 -pix_fmt yuv420p"
    command = [get_ffmpeg_exe(), *options.split(), str(path.absolute())]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as encoder:
        assert encoder.stdin is not None
        encoder.stdin.writelines(frame.tobytes() for frame in frames)
    if encoder.returncode != 0:
        raise OSError(f"ffmpeg stopped with status {encoder.returncode}")


def panel(image: np.ndarray, caption: str) -> np.ndarray:
    panel = ImageOps.pad(Image.fromarray(image), (SIDE, SIDE), Image.Resampling.NEAREST)
    ImageDraw.Draw(panel).text((6, 4), caption, "white", _FONT, stroke_width=2, stroke_fill="black")
    return np.asarray(panel)
