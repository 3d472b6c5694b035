"""Plots of matched places, of labels and of paths, as PNG."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from PIL import Image
from scipy.spatial.transform import Rotation

from passerby.core.footage import Traversals
from passerby.estimation.scores import Lookups, precision_recall
from passerby.studies.colours import GOAL, RAY, ROBOT, SOLID
from passerby.studies.curves import as_png, new_figure

_SHOWN = 6


def palette(classes: int) -> np.ndarray:
    """[256, 3] uint8 by label. What is no class is black."""
    colours = np.zeros((256, 3), np.uint8)
    order = np.arange(classes) * 2 % 20 + np.arange(classes) // 10 % 2  # the strong colours first
    colours[:classes] = colormaps["tab20"](order, bytes=True)[:, :3]
    return colours


def plot_places(found: Lookups, shown: Traversals, own: Lookups) -> bytes:
    """`own` are the lookups of the `shown` traversals, and `found` those of all."""
    figure = Figure(figsize=(10.5, 6), dpi=130, layout="constrained")
    top, bottom = figure.subfigures(2, squeeze=False).flat
    left, right = top.subplots(1, 2)
    left.plot(own.best[:, 0], ".", color=ROBOT, markersize=3)
    left.set(xlabel="query", ylabel="the reference most like it")
    if found.is_right is None:
        right.hist(found.likeness, color=ROBOT)
        right.set(xlabel="cosine with that reference", ylabel="queries")
    else:
        right.plot(*precision_recall(found)[::-1], color=ROBOT)
        right.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
    picks = np.unique(np.linspace(0, len(own.best) - 1, _SHOWN, dtype=int))
    for (asked, answer), query in zip(
        bottom.subplots(2, len(picks), squeeze=False).T, picks, strict=True
    ):
        asked.imshow(shown.queries[query])
        answer.imshow(shown.references[own.best[query, 0]])
        is_right = None if own.is_right is None else bool(own.is_right[query, 0])
        word, colour = {None: ("match", SOLID), True: ("right", GOAL), False: ("wrong", RAY)}[
            is_right
        ]
        asked.set_title(f"query {query}", fontsize=9)
        answer.set_title(word, color=colour, fontsize=9)
        asked.axis("off"), answer.axis("off")
    return as_png(figure)


def plot_labels(
    shown: list[tuple[np.ndarray, np.ndarray | None, np.ndarray]],
    names: list[str],
    iou: dict[str, float | None] | None,
) -> bytes:
    """`shown` are pictures, with their masks and the network's labels."""
    colours, columns = palette(len(names)), []
    for picture, mask, labels in shown:
        true = (
            []
            if mask is None
            else [Image.fromarray(mask).resize(labels.shape[::-1], Image.Resampling.NEAREST)]
        )
        columns.append(
            np.vstack([picture, *(colours[np.asarray(each)] for each in (*true, labels))])
        )
    title = "Pictures, " + "their masks, " * (iou is not None) + "and the network's labels"
    figure, (sheet, bars) = new_figure([title, "IoU" if iou else "Classes"], "", 1, 3.4)
    sheet.imshow(np.hstack(columns))
    sheet.axis("off")
    heights = [each or 0 for each in iou.values()] if iou else np.ones(len(names))
    bars.bar(names, heights, color=colours[: len(names)] / 255)
    bars.set_ylim(0, 1)
    return as_png(figure)


def plot_path(estimate: np.ndarray, truth: np.ndarray | None) -> bytes:
    """From above, and each axis frame by frame. The axes are those of the first pose."""
    titles = ["Ahead, m", "Left, m", "Up, m", "Roll, rad", "Pitch, rad", "Yaw, rad", "From above"]
    figure, (*series, above) = new_figure(titles, "frame", 3, 2.6)
    inward = np.linalg.inv((estimate if truth is None else truth)[0])
    for poses, name, colour in (truth, "truth", SOLID), (estimate, "estimate", ROBOT):
        if poses is not None:
            poses = inward @ poses
            angles = np.unwrap(Rotation.from_matrix(poses[:, :3, :3]).as_euler("xyz"), axis=0)
            for axes, values in zip(series, np.hstack([poses[:, :3, 3], angles]).T, strict=True):
                axes.plot(values, color=colour)
            above.plot(poses[:, 0, 3], poses[:, 1, 3], color=colour, label=name)
    above.set(xlabel="ahead, m", ylabel="left, m")
    above.axis("equal")
    figure.legend(frameon=False, loc="lower center")
    return as_png(figure)
