"""Daylight and fog, laid over a town's pictures. Each split has conditions of its own."""

import numpy as np

from passerby.core.jit import kernel, record
from passerby.scenes.town.models import Seen

WEATHER = record(
    light=(np.float32, 3),  # multiplies every surface's colour
    zenith=(np.float32, 3),  # this and the next: RGB from 0 to 255
    horizon=(np.float32, 3),  # which is also the fog's colour
    visibility=np.float32,  # metres over which a surface fades to 1 / e
)

CONDITIONS = {
    "train": {
        "noon": ((1.1, 1.1, 1.05), (105, 155, 220), (200, 220, 240), 600),
        "overcast": ((0.75, 0.77, 0.8), (150, 155, 165), (185, 188, 192), 250),
        "morning": ((1.1, 0.95, 0.75), (130, 160, 205), (245, 215, 175), 300),
        "dusk": ((0.55, 0.48, 0.55), (55, 60, 110), (170, 120, 115), 300),
        "haze": ((0.95, 0.93, 0.88), (190, 195, 200), (215, 212, 205), 80),
    },
    "validation": {
        "storm": ((0.5, 0.54, 0.56), (70, 78, 88), (115, 122, 128), 110),
        "dust": ((1.0, 0.85, 0.62), (185, 165, 130), (215, 185, 140), 70),
    },
    "test": {
        "sunset": ((1.05, 0.72, 0.52), (115, 105, 160), (250, 150, 90), 350),
        "fog": ((0.82, 0.84, 0.86), (195, 198, 202), (200, 203, 206), 50),
        "blue hour": ((0.42, 0.5, 0.7), (30, 50, 115), (95, 125, 175), 300),
    },
}
NOON = np.array([CONDITIONS["train"]["noon"]], WEATHER)

_VARIETY = 0.12  # the most by which a draw's numbers differ from its condition's, as a share


def draw_weather(split: str, random: np.random.Generator, count: int) -> np.ndarray:
    weather = random.choice(np.array(list(CONDITIONS[split].values()), WEATHER), count)
    for name in WEATHER.names or ():
        weather[name] *= random.uniform(1 - _VARIETY, 1 + _VARIETY, weather[name].shape)
    return weather


@kernel
def apply_weather(
    images: np.ndarray, depth: np.ndarray, labels: np.ndarray, weather: np.ndarray, envs: np.ndarray
) -> None:
    """In place, in `envs`, with one WEATHER for each image. The horizon is the middle row."""
    for env in envs:
        own = weather[env]
        for row in range(images.shape[1]):
            low = min(np.float32(2 * row / images.shape[1]), np.float32(1))
            for column in range(images.shape[2]):
                pixel, is_sky = images[env, row, column], labels[env, row, column] == Seen.SKY.value
                # Close to exp(-x), and several times as quick.
                fading = min(depth[env, row, column] / own.visibility, np.float32(4))
                clear = (np.float32(1) - fading / np.float32(4)) ** 4
                for channel in range(3):
                    haze = own.horizon[channel]
                    value = haze + clear * (pixel[channel] * own.light[channel] - haze)
                    sky = own.zenith[channel] + low * (haze - own.zenith[channel])
                    pixel[channel] = min(sky if is_sky else value, np.float32(255))
