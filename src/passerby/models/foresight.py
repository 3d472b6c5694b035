"""What each command would lead to in one step, worked out from an observation of task `crowd`.

People are expected to keep their velocities, and to be pushed by a beep. Shapes are of N
environments, A commands and K discs; a vector is a pair of tensors, x and y.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from passerby.core.crowd_settings import SARLSettings
from passerby.core.robot import Robot
from passerby.sim.crowd import BEEP_PUSH, BEEP_REACH
from passerby.tasks import crowd_judge
from passerby.tasks.crowd_judge import COMFORTABLE_GAP, GOAL_RADIUS, TIME_STEP

OWN_SIZE, DISC_SIZE = 6, 7

_OWN_MIRROR, _DISC_MIRROR = (1, 1, -1, 1, 1, -1), (1, -1, 1, -1, 1, 1, 1)
_WALL_RADIUS = 0.25  # metres: a piece of wall is a standing disc behind its nearest point
_SARL_SPEEDS = np.expm1(np.arange(1, 6) / 5) / np.expm1(1)


class Discs(NamedTuple):
    """The nearest people and pieces of wall, [N, K] each, in the robot's frame."""

    x: Tensor
    y: Tensor
    vx: Tensor
    vy: Tensor
    radius: Tensor
    present: Tensor
    is_person: Tensor
    row: Tensor  # in the observation's people, and then its walls


class Outlook(NamedTuple):
    """The state after a command, seen from the robot with x towards its goal."""

    own: Tensor  # [..., OWN_SIZE]: goal distance, top speed, heading, radius, vx, vy
    discs: Tensor  # [..., K, DISC_SIZE]: x, y, vx, vy, radius, distance, sum of radii
    present: Tensor  # [..., K]
    reward: Tensor  # [...]: on the way there, with training's additions
    goes_on: Tensor

    def mirrored(self) -> "Outlook":
        own, discs = self.own.new_tensor(_OWN_MIRROR), self.own.new_tensor(_DISC_MIRROR)
        return self._replace(own=self.own * own, discs=self.discs * discs)


def action_table(robot: Robot, beeps: bool) -> np.ndarray:
    """[A, 4] (forward, sideways, turn, beep). A holonomic robot's forward is towards its goal."""
    headings, speeds = (8, np.ones(1)) if beeps else (16, _SARL_SPEEDS)
    if robot.kinematics == "holonomic":
        ways = np.append(
            0, np.outer(speeds, np.exp(1j * math.tau * np.arange(headings) / headings))
        )
        shares = [(way.real, way.imag, 0.0, 0.0) for way in ways]
    else:
        turns = np.linspace(-1, 1, headings // 2 + 1)
        shares = [(speed, 0.0, turn, 0.0) for speed in (0.0, *speeds) for turn in turns]
    shares += [(x, y, turn, 1.0) for x, y, turn, _ in shares if beeps and (x or y)]
    return (np.array(shares) * np.append(robot.limits, 1)).astype(np.float32)


def nearest_discs(observation: dict[str, Tensor], count: int) -> Discs:
    rows, present = observation["people"], observation["people_mask"]
    if not rows.shape[1]:
        rows, present = rows.new_zeros(len(rows), 1, 5), present.new_zeros(len(rows), 1)
    people = rows.shape[1]
    if (walls := observation.get("walls")) is not None:
        centres = walls * (1 + _WALL_RADIUS / walls.norm(dim=-1, keepdim=True).clamp(min=1e-6))
        rest = walls.new_tensor([0.0, 0.0, _WALL_RADIUS]).expand(*walls.shape[:2], 3)
        rows = torch.cat([rows, torch.cat([centres, rest], -1)], 1)
        present = torch.cat([present, observation["walls_mask"]], 1)
    distances = rows[..., :2].norm(dim=-1).masked_fill(~present, math.inf)
    nearest = distances.topk(min(count, rows.shape[1]), largest=False).indices
    present = present.gather(1, nearest)
    kept = rows.take_along_dim(nearest[..., None], 1).masked_fill(~present[..., None], 0)
    x, y, vx, vy, radius = kept.unbind(-1)
    return Discs(x, y, vx, vy, radius, present, nearest < people, nearest)


def look_ahead(
    goal: Tensor, discs: Discs, commands: Tensor, robot: Robot, settings: SARLSettings
) -> Outlook:
    """[N, A, ...] from a goal [N, 2] and commands [N, A, 4]."""
    forward, sideways, turn, beep = commands[..., None].unbind(-2)  # [N, A, 1]
    x, y, vx, vy, radius, present, is_person, _ = (part[:, None] for part in discs)  # [N, 1, K]
    half_turn = turn * TIME_STEP / 2
    own_x, own_y = turned(forward, sideways, half_turn.cos(), half_turn.sin())
    closest = _closest(x, y, (vx - own_x) * TIME_STEP, (vy - own_y) * TIME_STEP)
    closest = closest.masked_fill(~present, math.inf)

    if torch.compiler.is_exporting() or beep.any():
        distance = _length(x, y).clamp(min=1e-6)
        cosine = (
            (x * forward + y * sideways) / _length(forward, sideways).clamp(min=1e-6) / distance
        )
        heeds = is_person & (distance < BEEP_REACH)
        heeds = heeds & (cosine >= math.cos(math.radians(settings.beep_angle) / 2) - 1e-6)
        push = beep * heeds * (BEEP_PUSH / distance)
        vx, vy = vx + push * x, vy + push * y
    x, y = x + (vx - own_x) * TIME_STEP, y + (vy - own_y) * TIME_STEP
    goal_x, goal_y = goal[:, None, :1] - own_x * TIME_STEP, goal[:, None, 1:] - own_y * TIME_STEP
    to_goal = _length(goal_x, goal_y).clamp(min=1e-6)
    cos, sin = goal_x / to_goal, -goal_y / to_goal

    heading = (2 * half_turn + torch.atan2(sin, cos) + math.pi) % math.tau - math.pi
    own = (
        to_goal.log1p() * 1.5 - 2,
        torch.full_like(to_goal, robot.max_speed - 1),
        heading * (robot.kinematics == "differential"),
        torch.full_like(to_goal, robot.radius - 0.3),
        *turned(own_x, own_y, cos, sin),
    )
    distance = _length(x, y)
    zoom = 3 / (1 + distance)  # what is close matters most
    nearness = 2 * torch.exp(2 * (radius + robot.radius - distance))
    sizes = radius - 0.3, nearness, radius + robot.radius - 0.6
    each = torch.broadcast_tensors(
        *turned(x * zoom, y * zoom, cos, sin), *turned(vx, vy, cos, sin), *sizes
    )

    gained = goal.norm(dim=-1, keepdim=True) - to_goal[..., 0]
    gap = (closest - radius - robot.radius).amin(-1)
    nearest_person = closest.masked_fill(~is_person, math.inf).amin(-1)
    reward, goes_on = _reward(gap, nearest_person, to_goal[..., 0], beep[..., 0] > 0, settings)
    return Outlook(
        torch.cat(own, -1),
        torch.stack(each, -1),
        present.expand_as(distance),
        reward + settings.progress_bonus * gained,
        goes_on,
    )


def turned(x: Tensor, y: Tensor, cos: Tensor, sin: Tensor) -> tuple[Tensor, Tensor]:
    return x * cos - y * sin, x * sin + y * cos


def _length(x: Tensor, y: Tensor) -> Tensor:
    """ONNX has no hypot."""
    return (x * x + y * y).sqrt()


def _closest(x: Tensor, y: Tensor, drift_x: Tensor, drift_y: Tensor) -> Tensor:
    """The least length of a vector while it moves by a drift."""
    share = -(x * drift_x + y * drift_y) / (drift_x.square() + drift_y.square()).clamp(min=1e-12)
    return _length(x + share.clamp_(0, 1) * drift_x, y + share * drift_y)


def _reward(
    gap: Tensor, nearest_person: Tensor, to_goal: Tensor, beeps: Tensor, settings: SARLSettings
) -> tuple[Tensor, Tensor]:
    """By the task's table, and whether the episode goes on."""
    social = torch.where(
        beeps & (nearest_person < BEEP_REACH),
        settings.beta * (nearest_person - BEEP_REACH).clamp(max=0),
        settings.eta * (gap - COMFORTABLE_GAP).clamp(max=0),
    )
    collides, arrives = gap < 0, to_goal < GOAL_RADIUS
    reward = (social * TIME_STEP).masked_fill(arrives, crowd_judge.GOAL_REWARD)
    cost = crowd_judge.COLLISION_REWARD - settings.collision_penalty
    return reward.masked_fill(collides, cost), ~(collides | arrives)
