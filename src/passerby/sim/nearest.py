"""Short lists kept in order of distance, without allocating."""

import numpy as np

from passerby.core.jit import Record, scalar


@scalar
def insert_by_distance(
    items: np.ndarray, distances: np.ndarray, count: int, item: Record, distance: float
) -> int:
    """Keep the nearest `len(items)` in order, and return how many are held."""
    place = count
    while place > 0 and distance < distances[place - 1]:
        if place < len(items):
            items[place], distances[place] = items[place - 1], distances[place - 1]
        place -= 1
    if place < len(items):
        items[place], distances[place] = item, distance
    return min(count + 1, len(items))
