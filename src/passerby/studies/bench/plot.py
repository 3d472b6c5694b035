"""A picture of a benchmark's results."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from passerby.core.files import replacing
from passerby.studies.bench.training import OURS, THEIRS
from passerby.studies.colours import PERSON, ROBOT, SOLID


def write_plot(path: Path, results: dict[str, Any]) -> None:
    growth = results.get("growth", {})
    layout = [["scenes", "scenes", "scenes", "training"]] + [list(growth)] * bool(growth)
    figure = Figure(figsize=(13, 3.8 * len(layout)), dpi=100, layout="constrained")
    axes = figure.subplot_mosaic(layout)  # type: ignore[arg-type]
    scenes = {name: row["steps_per_second"] for name, row in results.get("scenes", {}).items()}
    _bars(
        axes["scenes"],
        f"Steps per second, {results.get('scenes_on')}",
        scenes,
        results.get("peers", {}),
    )
    training = results.get("training", {})
    ours, theirs = (
        {n: training[n]["steps_per_second"]} if n in training else {} for n in (OURS, THEIRS)
    )
    _bars(axes["training"], "Controller steps per second", ours, theirs)
    for name, rows in growth.items():
        _growth(axes[name], name, rows)
    with replacing(path) as partial:
        figure.savefig(partial)


def _bars(axes: Axes, title: str, ours: dict[str, float], theirs: dict[str, float]) -> None:
    for rates, colour in ((ours, ROBOT), (theirs, SOLID)):
        names = [Path(name).name.replace("$", r"\$") for name in rates]
        axes.bar_label(axes.bar(names, list(rates.values()), color=colour), fmt="{:,.0f}")
    axes.set(title=title, visible=bool(ours), ymargin=0.1)


def _growth(axes: Axes, name: str, rows: list[dict[str, float]]) -> None:
    amounts = np.array([row["amount"] for row in rows])
    axes.loglog(amounts, amounts / amounts[0], ":", color=SOLID, label="in proportion")
    for key, label, colour in (("seconds", "time", ROBOT), ("bytes", "memory", PERSON)):
        axes.loglog(
            amounts, [row[key] / rows[0][key] for row in rows], "o-", color=colour, label=label
        )
    axes.set(xlabel=name, ylabel="times the smallest")
    axes.legend()
