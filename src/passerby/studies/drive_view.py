"""What a driver sees and wants, as a frame of video."""

import textwrap

import numpy as np
from PIL import Image, ImageDraw

from passerby.core.grid import OCCUPIED
from passerby.core.plane import to_xy
from passerby.core.pose import Pose
from passerby.robot.driver import Driver
from passerby.studies.colours import FLOOR, GOAL, PERSON, RAY, ROBOT, SOLID
from passerby.studies.encoding import SIDE, panel

_FORESIGHT = 2.0  # seconds of the command that are drawn


def drive_frame(
    driver: Driver, seconds: float, image: np.ndarray | None = None, doing: str = ""
) -> np.ndarray:
    """An image, the policy's own or else a close-up, beside a wide view. The robot faces up."""
    forward, _, turn = driver.command
    image = driver.senses.observation.get("image") if image is None else image
    near = _from_above(driver, 4.0) if image is None else image
    said = f"{seconds:.1f} s   {forward:.2f} m/s   {turn:+.2f} rad/s"
    status = textwrap.fill(doing or str(driver.status), 44)
    return np.hstack([panel(near, said), panel(_from_above(driver, 12.0), status)])


def _from_above(driver: Driver, span: float) -> np.ndarray:
    picture, scale = Image.new("RGB", (2 * SIDE, 2 * SIDE), FLOOR), 2 * SIDE / span
    draw, robot, where = ImageDraw.Draw(picture, "RGBA"), driver.policy.card.wheeled, driver.where

    def pixels(points: np.ndarray | complex) -> list[float]:
        return (to_xy((np.asarray(points) * 1j * scale).conj()) + SIDE).ravel().tolist()

    if where.chart is not None and where.frame is not None:
        grid, y, x = where.chart.field.grid, *np.mgrid[-SIDE:SIDE:2, -SIDE:SIDE:2] / scale
        pose = grid.frame.motion_to(where.pose)
        cells = pose.outward(-y - 1j * x) / grid.resolution
        rows = cells.imag.astype(int).clip(0, grid.cells.shape[0] - 1)
        columns = cells.real.astype(int).clip(0, grid.cells.shape[1] - 1)
        walls = Image.fromarray(grid.cells[rows, columns] == OCCUPIED).resize(picture.size)
        picture.paste("#c4c2bc", mask=walls)
    if robot.laser is not None and (rays := driver.senses.observation.get("rays")) is not None:
        for end in rays.clip(max=span) * np.exp(1j * robot.laser.ray_angles):
            draw.line(pixels(np.array([0, end])), RAY + "60", 2)
    for point in driver.senses.obstacles:
        draw.circle(pixels(point), 2, SOLID)
    for x, y, *_, radius in driver.senses.observation.get("people", ()):
        draw.circle(pixels(complex(x, y)), radius * scale, outline=PERSON, width=3)
    if driver.heading_for is not None:
        draw.circle(pixels(driver.heading_for), 8, GOAL)
    draw.circle(pixels(0j), robot.radius * scale, ROBOT)
    way = [Pose()]
    for _ in range(20):
        way.append(way[-1].then(Pose.driven(driver.command, _FORESIGHT / 20)))
    draw.line(pixels(np.array([pose.position for pose in way])), PERSON, 6)
    return np.asarray(picture.reduce(2))
