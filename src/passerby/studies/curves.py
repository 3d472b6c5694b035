"""A run's learning curves."""

import io
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from passerby.studies.top_view import ROBOT

_CURVES = {
    "success": "Success in training",
    "level": "Curriculum level",
    "entropy": "Policy entropy, nats",
    "view": "Error: nearness in view",
    "image": "Error: reconstructed image",
    "room": "Error: nearness all round",
}
_LOSSES = ("view", "image", "room")
_POINTS = 60


def plot_curves(rows: list[dict[str, Any]]) -> bytes:
    """A PNG with one panel for each curve that the run logged."""
    names = [name for name in _CURVES if any(name in row for row in rows)]
    lines = max(-(-len(names) // 3), 1)
    figure = Figure(figsize=(10.5, 2.5 * lines), dpi=130, layout="constrained")
    for place, name in enumerate(names, 1):
        axes = figure.add_subplot(lines, 3, place)
        points = np.array([(row["seconds"] / 60, row[name]) for row in rows if name in row])
        means = [chunk.mean(axis=0) for chunk in np.array_split(points, min(len(points), _POINTS))]
        axes.plot(*np.transpose(means), color=ROBOT, marker="." if len(means) < 10 else "")
        axes.set_title(_CURVES[name], loc="left", fontsize=10)
        axes.set_xlabel("minutes into the run")
        axes.set_ylim(0, 1 if name == "success" else None)
        if name in _LOSSES:  # the first moments would flatten the rest
            axes.set_ylim(0, 3 * np.median(points[:, 1]))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.2)
    file = io.BytesIO()
    figure.savefig(file, format="png")
    return file.getvalue()
