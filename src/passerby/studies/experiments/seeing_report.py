"""The results and the report of the study `people`."""

from pathlib import Path
from typing import Any

import numpy as np

from passerby.store.versions import write_document
from passerby.studies.curves import plot_positions
from passerby.studies.experiments import seeing
from passerby.studies.pages import png_url, write_page

_NEAR = 5  # metres


def study_people(folder: Path, asked: dict[str, Any]) -> dict[str, Any]:
    pairs, bench = asked["episodes"], seeing.Bench(0)
    true = np.add.outer(seeing.DISTANCES, 1j * np.array(seeing.SIDEWAYS))
    found = seeing.positions(bench, max(pairs // 20, 2))
    errors = {name: abs(each - true[..., None]) for name, each in found.items()}
    results = {
        "detections": "simulated",
        "near_error": {name: np.nanmean(each[true.real <= _NEAR]) for name, each in errors.items()},
        "error_by_distance": {
            name: dict(
                zip(map(str, seeing.DISTANCES), np.nanmean(each, (1, 2)).tolist(), strict=True)
            )
            for name, each in errors.items()
        },
        "breaches": seeing.breaches(bench, pairs),
        "stages": seeing.stages(bench),
    }
    write_document(folder / "results.json", "results", {"study": asked} | results)
    title, figure = (
        "Seeing people (Covy's Figs. 6, 7 and 9, Tables 2 and 3)",
        plot_positions(true, found),
    )
    write_page(
        folder / "report.html",
        "people.html",
        title,
        asked,
        pairs=pairs,
        figure=png_url(figure),
        **results,
    )
    return results
