"""How good matches of places, and labels of pixels, are."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from passerby.core.footage import UNLABELLED

RECALL_AT = 1, 5, 10


class Lookups(NamedTuple):
    """[queries, ...] each."""

    best: np.ndarray  # [queries, up to 10] references, from the most alike down
    likeness: np.ndarray  # the cosine with the first of those
    is_right: np.ndarray | None  # like `best`
    has_match: np.ndarray | None  # whether any reference would be right


def likeness(queries: np.ndarray, references: np.ndarray) -> np.ndarray:
    """[queries, references] cosines of [N, size] descriptors, or the means of those of [N, rows,
    columns, size] regions. A region may match its neighbour to either side, since a second pass
    seldom keeps to the very line of the first. What all references share is taken out."""
    if queries.ndim == 2:
        queries, references = queries[:, None, None], references[:, None, None]
    (rows, columns), total = queries.shape[1:3], np.zeros((len(queries), len(references)), "f4")
    for row in range(rows):
        usual = references[:, row].mean(axis=0, dtype=np.float32) * (len(references) > 2)
        own, known = (_unit(each[:, row] - usual) for each in (queries, references))
        for column in range(columns):
            beside = range(max(column - 1, 0), min(column + 2, columns))
            total += reduce(np.maximum, (own[:, column] @ known[:, other].T for other in beside))
    return total / (rows * columns)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)


def look_up(queries: np.ndarray, references: np.ndarray, matches: np.ndarray | None) -> Lookups:
    """From descriptors. Each query is looked up alone."""
    cosines = likeness(queries, references)
    best = np.argsort(-cosines, axis=1, kind="stable")[:, : max(RECALL_AT)]
    if matches is None:
        return Lookups(best, cosines.max(axis=1), None, None)
    return Lookups(
        best, cosines.max(axis=1), np.take_along_axis(matches, best, 1), matches.sum(1) > 0
    )


def precision_recall(found: Lookups) -> tuple[np.ndarray, np.ndarray]:
    """As ever less alike first matches are accepted. Recall is of the queries that have a match."""
    assert found.is_right is not None and found.has_match is not None
    right = found.is_right[np.argsort(-found.likeness, kind="stable"), 0].cumsum()
    return right / np.arange(1, len(right) + 1), right / max(found.has_match.sum(), 1)


def place_scores(found: Lookups) -> dict[str, float]:
    assert found.is_right is not None
    precision, recall = precision_recall(found)
    right = found.is_right[found.has_match]
    return {f"recall_at_{n}": float(right[:, :n].any(axis=1).mean()) for n in RECALL_AT} | {
        "average_precision": float(precision @ np.diff(recall, prepend=0))
    }


def confusion(predicted: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """[true class, predicted class] pixels."""
    known = labels != UNLABELLED
    pairs = labels[known].astype(int) * classes + predicted[known]
    return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)


def segment_scores(counts: np.ndarray) -> dict[str, Any]:
    """The mean is over the classes that the labels have; the others' IoU is None."""
    true, hits = counts.sum(axis=1), counts.diagonal()
    each = hits / np.maximum(true + counts.sum(axis=0) - hits, 1)
    return {
        "mean_iou": float(each[true > 0].mean()) if true.any() else None,
        "accuracy": float(hits.sum() / max(true.sum(), 1)),
        "iou": [float(iou) if count else None for iou, count in zip(each, true, strict=True)],
    }
