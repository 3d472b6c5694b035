"""A finished study's results and its report."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from passerby.store.run import Run
from passerby.store.versions import write_document
from passerby.studies.curves import Metrics, plot_dream_errors, plot_learning
from passerby.studies.dream_error import headline
from passerby.studies.experiments.design import Curve, Entry, Study
from passerby.studies.experiments.findings import Scores, judged, summary
from passerby.studies.pages import png_url, write_page

_BOUNDS = {"last frame": "last_frame", "grey": "constant"}


class Finished(NamedTuple):
    entry: Entry
    seed: int | None  # None for a shared run
    run: Run
    results: dict[str, Any]  # the run's own


def conclude(
    study: Study, finished: list[Finished], folder: Path, asked: dict[str, Any]
) -> dict[str, Any]:
    """Write results.json and report.html, and return the former."""
    seeded = [each for each in finished if each.seed is not None]
    tested = seeded + [
        each._replace(entry=replace(each.entry, row=row), results={"policies": summaries})
        for each in seeded
        for row, summaries in each.results.get("stacks", {}).items()
    ]
    scores = {"success": _scores(tested)}
    scores |= {name: _measured(tested, name) for name in study.measures}
    tables = {
        measure: {
            row: {name: summary(values) for name, values in cells.items()}
            for row, cells in rows.items()
        }
        for measure, rows in scores.items()
    }
    results = {
        "seconds": sum(each.results["seconds"] for each in finished),
        "findings": [
            judged(claim, scores[claim.measure]) | {"measure": claim.measure}
            for claim in study.claims
        ],
        "table": tables.pop("success"),
        "measures": tables,
        "runs": [
            {
                "folder": each.run.folder.name,
                **{key: each.results[key] for key in ("steps", "seconds")},
            }
            for each in finished
        ],
    }
    write_document(folder / "results.json", "results", {"study": asked} | results)
    write_page(
        folder / "report.html",
        "study.html",
        study.title,
        asked,
        method=study.method,
        shared=bool(study.shared),
        episodes=asked["episodes"],
        are_rates="policies" in seeded[0].results,
        columns=list(dict.fromkeys(name for cells in scores["success"].values() for name in cells)),
        figures=_figures(seeded, study.curve),
        **results,
    )
    return results


def _scores(seeded: list[Finished]) -> Scores:
    scores: Scores = defaultdict(lambda: defaultdict(list))
    for entry, _, _, results in seeded:
        cells = {name: own["success"] for name, own in results.get("policies", {}).items()}
        cells |= {
            name.replace("_", " "): value
            for name, value in results.get("probe", {}).items()
            if name != "frames"
        }
        if "dreams" in results:
            at = headline(results["dreams"])["error_at"]
            cells = {f"step {n}": errors["dream"] for n, errors in at.items()}
        for column, value in cells.items():
            scores[entry.row][column].append(value)
    if "dreams" in seeded[0].results:  # every run met the same episodes
        at = headline(seeded[0].results["dreams"])["error_at"]
        seeds = len({each.seed for each in seeded})
        for row, key in _BOUNDS.items():
            scores[row] = {f"step {n}": [errors[key]] * seeds for n, errors in at.items()}
    return scores


def _measured(seeded: list[Finished], measure: str) -> Scores:
    """Without the cells in which some seed has no figure, such as a time without a success."""
    scores: Scores = defaultdict(lambda: defaultdict(list))
    for entry, _, _, results in seeded:
        for column, own in results["policies"].items():
            scores[entry.row][column].append(own[measure])
    return {
        row: {column: values for column, values in cells.items() if None not in values}
        for row, cells in scores.items()
    }


def _figures(seeded: list[Finished], curve: Curve) -> list[tuple[str, str, str]]:
    """Headings, notes and pictures."""
    if "dreams" in seeded[0].results:
        rows = dict.fromkeys(each.entry.row for each in seeded)
        means = {
            row: _mean_errors([e.results["dreams"] for e in seeded if e.entry.row == row])
            for row in rows
        }
        return [
            ("Error by steps dreamed", "Means over the seeds.", png_url(plot_dream_errors(means)))
        ]
    levels: dict[str, dict[str, list[Metrics]]] = defaultdict(lambda: defaultdict(list))
    for entry, _, run, _ in seeded:
        if run.metrics.exists() and (
            logged := [row for row in run.read_metrics() if curve.key in row]
        ):
            levels[entry.scene][entry.row].append(logged)
    note = f"{curve.note} Bands span the seeds."
    return [(curve.heading, note, png_url(plot_learning(levels, curve.key)))] if levels else []


def _mean_errors(seeds: list[dict[str, Any]]) -> dict[str, Any]:
    return seeds[0] | {
        kind: {
            name: np.mean([each[kind][name] for each in seeds], axis=0) for name in seeds[0][kind]
        }
        for kind in ("image", "goal")
    }
