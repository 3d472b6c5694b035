"""Plots of learning and of dream error, as PNG."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from passerby.core.car import ACCELERATIONS, STEERINGS
from passerby.studies.colours import ROBOT

Metrics = list[dict[str, Any]]

_RATES = {"success": "Success in training", "validation": "Success in validation"}
_LOSSES = {
    "view": "Error: geometry, from one frame",
    "image": "Error: reconstructed image",
    "room": "Error: nearness all round",
    "geometry": "Error: geometry, with memory",
    "prior": "Surprise at each frame, nats",
    "depth": "Error: depth",
    "labels": "Error: labels",
}
_CURVES = _RATES | {"level": "Curriculum level", "entropy": "Policy entropy, nats"} | _LOSSES
_CURVES |= {"beep_rate": "Share of steps with a beep", "return": "Reward of an episode"}
_CURVES |= {"distance": "Loss: distance", "heading": "Loss: heading"}
_CURVES |= {
    "cloning": "Surprise at the teacher's action, nats",
    "likeness": "DITTO's reward in dreams",
}
_CURVES |= {
    "contrast": "Loss: telling places apart",
    "offset": "Error: from one view to the other",
    "step": "Error: a step",
    "path": "Error: the mean of 100 steps",
}
_POINTS = 60


def plot_curves(rows: Metrics) -> bytes:
    """One panel for each curve that the run logged."""
    names = [name for name in _CURVES if any(name in row for row in rows)]
    figure, panels = new_figure([_CURVES[name] for name in names], "minutes into the run", 3, 2.5)
    for axes, name in zip(panels, names, strict=True):
        points = np.array([(row["seconds"] / 60, row[name]) for row in rows if name in row])
        means = [chunk.mean(axis=0) for chunk in np.array_split(points, min(len(points), _POINTS))]
        axes.plot(*np.transpose(means), color=ROBOT, marker="." if len(means) < 10 else "")
        if name in _RATES:
            axes.set_ylim(0, 1)
        elif name in _LOSSES:  # the first moments would flatten the rest
            axes.set_ylim(0, 3 * np.median(points[:, 1]))
    return as_png(figure)


def plot_learning(runs: Mapping[str, Mapping[str, Sequence[Metrics]]], key: str) -> bytes:
    """A logged number of runs by panel, line and seed; a band spans the seeds."""
    figure, panels = new_figure(
        list(runs), "thousands of the controller's steps", min(len(runs), 3), 3
    )
    for axes, lines in zip(panels, runs.values(), strict=True):
        for name, seeds in lines.items():
            curves = [np.array([(r["steps"], r[key]) for r in rows]) for rows in seeds]
            steps = np.linspace(0, min(curve[-1, 0] for curve in curves), _POINTS)
            levels = np.array([np.interp(steps, *curve.T) for curve in curves])
            (line,) = axes.plot(steps / 1000, levels.mean(axis=0), label=name)
            axes.fill_between(
                steps / 1000, levels.min(0), levels.max(0), color=line.get_color(), alpha=0.15, lw=0
            )
    panels[0].legend(frameon=False, fontsize=9)
    return as_png(figure)


def plot_dream_errors(models: Mapping[str, dict[str, Any]]) -> bytes:
    """`dream_errors` of models on the same episodes."""
    figure, panels = new_figure(
        ["Image: mean squared error", "Goal: mean squared error, square metres"],
        "steps dreamed",
        2,
        3.6,
    )
    for axes, kind in zip(panels, ("image", "goal"), strict=True):
        for name, errors in models.items():
            steps = 1 + np.arange(len(errors["counts"]))
            (line,) = axes.plot(steps, errors[kind]["dream"], label=name)
            axes.plot(
                steps,
                errors[kind]["wrong_actions"],
                ":",
                color=line.get_color(),
                label=f"{name}, wrong actions",
            )
        axes.plot(
            steps, errors[kind]["last_frame"], "--", color="black", label="the last frame, repeated"
        )
        axes.plot(
            steps,
            errors[kind]["constant"],
            "--",
            color="grey",
            label="a grey image; a goal of zero",
        )
    panels[0].set_ylim(bottom=0)
    panels[1].set_yscale("log", nonpositive="mask")
    figure.legend(
        *panels[0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=4,
        frameon=False,
        fontsize=9,
    )
    return as_png(figure)


def plot_race(runs: Sequence[dict[str, Any]]) -> bytes:
    """Each run's `checks` as a line, and its final `success` as a dot."""
    figure, panels = new_figure(["Success by steps", "Success by time"], "", 2, 3.6)
    scenes_differ = len({run["scene"] for run in runs}) > 1
    for axes, column, (unit, label) in zip(
        panels, (0, 1), ((1e6, "millions of steps"), (60, "minutes")), strict=True
    ):
        for run in runs:
            points = np.array([*run["checks"], [run["steps"], run["seconds"], run["success"]]])
            name = run["name"] + (f", in {run['scene']}" if scenes_differ else "")
            name = name.replace("$", r"\$")
            axes.plot(points[:, column] / unit, points[:, 2], "o-", markevery=[-1], label=name)
        axes.set(xlabel=label, xlim=(0, None), ylim=(0, 1))
    panels[1].legend(
        title="lines: validation; dots: test",
        frameon=False,
        fontsize=9,
        title_fontsize=9,
        loc="lower right",
    )
    return as_png(figure)


def plot_positions(true: np.ndarray, found: Mapping[str, np.ndarray]) -> bytes:
    """Complex [distances, sideways] places, and by camera their [..., repeats] estimates."""
    titles = [*(f"{name}: true and estimated places" for name in found), "Mean error, metres"]
    figure, (*maps, curve) = new_figure(titles, "metres forward", 2, 3)
    for axes, (name, estimates) in zip(maps, found.items(), strict=True):
        errors = abs(estimates - true[..., None]).reshape(len(true), -1)
        means, counts = np.nanmean(errors, 1), np.isfinite(errors).sum(1)
        (line,) = curve.plot(true.real[:, 0], means, label=name)
        margin, colour = 1.96 * np.nanstd(errors, 1) / np.sqrt(counts), line.get_color()
        curve.fill_between(
            true.real[:, 0], means - margin, means + margin, color=colour, alpha=0.15, lw=0
        )
        axes.plot(
            estimates.real.ravel(),
            estimates.imag.ravel(),
            ".",
            color=colour,
            markersize=2,
            alpha=0.4,
        )
        axes.plot(true.real.ravel(), true.imag.ravel(), "o", color="red", fillstyle="none")
        axes.set(ylabel="metres left", xlim=(0, 25), ylim=(-1.3, 1.3))
    curve.legend(frameon=False, fontsize=9)
    return as_png(figure)


def plot_actions(counts: np.ndarray) -> bytes:
    """How often each of a car's actions was taken, [accelerations, steerings]."""
    titles = "Acceleration, m/s^2", "Steering, radians to the left", "Both, on a log scale"
    figure, (*bars, both) = new_figure(titles, "", 3, 3)
    for axes, levels, own in zip(
        bars, (ACCELERATIONS, STEERINGS), (counts.sum(1), counts.sum(0)), strict=True
    ):
        axes.bar(levels, own / counts.sum(), 0.8 * (levels[1] - levels[0]), color=ROBOT)
    bars[0].set_ylabel("share of steps")
    both.pcolormesh(STEERINGS, ACCELERATIONS, np.log1p(counts), cmap="Blues")
    both.set(xlabel="steering", ylabel="acceleration")
    return as_png(figure)


def new_figure(
    titles: Sequence[str], x_label: str, across: int, height: float
) -> tuple[Figure, list[Axes]]:
    lines = max(-(-len(titles) // across), 1)
    figure = Figure(figsize=(10.5, height * lines), dpi=130, layout="constrained")
    for place, title in enumerate(titles, 1):
        axes = figure.add_subplot(lines, across, place, xlabel=x_label)
        axes.set_title(title, loc="left", fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.2)
    return figure, figure.axes


def as_png(figure: Figure) -> bytes:
    figure.savefig(file := io.BytesIO(), format="png")
    return file.getvalue()
