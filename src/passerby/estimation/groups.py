"""Who stands too close to whom, who talks with whom, and how dense the crowd is.

Positions are complex metres."""

import numpy as np
from scipy.sparse.csgraph import connected_components

_DRAWS, _ENOUGH = 100, 0.25
_STEPS = 0.3, 0.5, 1.0  # metres
_NEIGHBOURHOOD = 2.0  # metres


def breach_odds(sights: np.ndarray, covariance: np.ndarray, limit: float) -> np.ndarray:
    """[N, N] shares of draws in which two are nearer than `limit`, given their positions from the
    camera and the covariance of those positions' scales."""
    root = np.linalg.cholesky(covariance + 1e-12 * np.eye(len(sights)))
    draws = np.random.default_rng(0).standard_normal((_DRAWS // 2, len(sights))) @ root.T
    drawn = (1 + np.concatenate([draws, -draws])) * sights
    odds = (abs(drawn[:, :, None] - drawn[:, None]) < limit).mean(0)
    return odds * ~np.eye(len(sights), dtype=bool)


def in_breach(odds: np.ndarray) -> np.ndarray:
    return odds >= _ENOUGH


def groups_of(linked: np.ndarray) -> list[list[int]]:
    """The connected sets of two or more, largest first."""
    if not linked.any():
        return []
    count, labels = connected_components(linked, directed=False)
    members = (np.flatnonzero(labels == label).tolist() for label in range(count))
    return sorted((each for each in members if len(each) > 1), key=len, reverse=True)


def conversing(positions: np.ndarray, facings: np.ndarray) -> np.ndarray:
    """[N, N] F-formations: a step forward brings two nearer to each other than either now is to
    the middle of where they would be, and nobody stands in that space."""
    count = len(positions)
    found, others = np.zeros((count, count), bool), ~np.eye(count, dtype=bool)
    for step in _STEPS:
        ahead = positions + step * np.exp(1j * facings)
        for one, other in np.argwhere(np.triu(abs(ahead[:, None] - ahead) < 2, 1)):
            away = abs(positions - (ahead[one] + ahead[other]) / 2)
            radius = min(away[one], away[other])
            is_empty = (away[others[one] & others[other]] > 0.7 * radius).all()
            found[one, other] |= abs(ahead[one] - ahead[other]) < radius and is_empty
    return found | found.T


def density(positions: np.ndarray) -> float:
    """People per square metre, within 2 m of whoever has the most there."""
    most = (abs(positions[:, None] - positions) < _NEIGHBOURHOOD).sum(1).max(initial=0)
    return float(most / (np.pi * _NEIGHBOURHOOD**2))
