"""Senses that are no image, as vectors of a fixed size."""

import math

import torch
from torch import Tensor

from passerby.formats.traffic_log import Road

SENSES = {"lidar": ("rays",), "crowd": ("people", "walls"), "driving": ("objects", "roads")}
"""By task. Each but the rays is a list with a mask, whose rows start with a position."""

_SECTORS = 12
_ROAD_GROUPS = (Road.LANE,), (Road.ROAD_EDGE,), (Road.STOP_SIGN, Road.YELLOW, Road.RED)


def fields_of(task: str) -> tuple[str, ...]:
    return tuple(f"{name}{end}" for name in SENSES[task] for end in ("", "_mask"))


def summary_size(task: str, rays: int) -> int:
    return {"lidar": rays, "crowd": 5 * 2 * _SECTORS, "driving": 5 * 4 * _SECTORS}[task]


def summary(seen: dict[str, Tensor]) -> Tensor:
    """[B, summary_size], each about -1 to 1."""
    if "rays" in seen:
        return 0.6 / (seen["rays"].clamp(max=10) + 0.2)
    if "people" in seen:
        people = _nearest(seen["people"], seen["people_mask"], math.pi, 1.0, 1.0)
        if "walls" not in seen:  # open ground
            return torch.cat([people, torch.zeros_like(people)], -1)
        walls = torch.cat([seen["walls"], torch.zeros_like(seen["walls"])], -1)
        return torch.cat([people, _nearest(walls, seen["walls_mask"], math.pi, 1.0, 1.0)], -1)
    parts, roads = [_nearest(seen["objects"], seen["objects_mask"], 1.05, 8.0, 5.0)], seen["roads"]
    for kinds in _ROAD_GROUPS:
        fits = torch.stack([roads[..., 4] == int(kind) for kind in kinds]).any(0)
        parts.append(_nearest(roads, seen["roads_mask"] & fits, 1.05, 8.0, 1.0))
    return torch.cat(parts, -1)


def _nearest(rows: Tensor, mask: Tensor, widest: float, metres: float, scale: float) -> Tensor:
    """Of the nearest row in each sector out to the angle `widest` either side: its nearness, its
    position over `metres`, and its next two columns over `scale`. All are zero without one."""
    ahead, left = rows[..., 0], rows[..., 1]
    sector = ((torch.atan2(left, ahead + 1e-6) / widest + 1) * (_SECTORS / 2)).floor()
    inside = sector.clamp(0, _SECTORS - 1)[:, None] == torch.arange(_SECTORS).to(rows)[:, None]
    nearness = mask / (1 + (ahead.square() + left.square()).sqrt() / metres)
    nearest, which = (inside * nearness[:, None]).max(-1, keepdim=True)
    picked = rows[..., :4].gather(1, which.expand(-1, -1, 4)) * (nearest > 0)
    position = (picked[..., :2] / metres).tanh()
    return torch.cat([2 * nearest, position, picked[..., 2:] / scale], -1).flatten(1)
