"""How networks see a car's goal, and the RSSM that reckons a car's own motion."""

import torch
from torch import Tensor

from passerby.core.car import TIME_STEP, Car
from passerby.core.settings import WorldModelSettings
from passerby.models.distributions import symlog
from passerby.models.state_space import RSSM
from passerby.models.vectors import moved
from passerby.models.world_model import Belief
from passerby.sim.sensors import road_ranges
from passerby.sim.sensors.ranges import MAX_RANGE

CAR_SITUATION_SIZE = 16

_USUAL_LENGTH = 4.65  # metres


def car_situation(goal: Tensor, velocity: Tensor, car: Car) -> Tensor:
    """[..., 16], each about -1 to 1. Beside the goal from both ends, it has the first acceleration
    and bend of the smoothest way there, which keep their meaning at any speed."""
    (ahead, left, turn, last_speed, seconds), speed = goal.unbind(-1), velocity[..., 0]
    cos, sin, time = turn.cos(), turn.sin(), seconds.clamp(min=0.5)
    distance = (ahead.square() + left.square() + 1).sqrt()
    before, beside = cos * ahead + sin * left, cos * left - sin * ahead  # in the goal's frame
    way = (ahead + before) / 2 * (1 + turn.square() / 6)
    speeding = 6 * way / time.square() - (4 * speed + 2 * last_speed) / time
    bend = (6 * left - 2 * distance * sin) / (distance.square() + 16)
    metres = torch.stack([ahead / 4, left, before / 4, beside], -1)
    rates = torch.stack([speed / 5, last_speed / 5, way / time - speed, speeding, 30 * bend], -1)
    angles = left / distance, beside / distance, sin, cos, symlog(5 * turn) / 2
    rest = torch.stack([*angles, seconds / 4 - 1, (2 * speed).tanh()], -1)
    return torch.cat([symlog(metres) / 2, symlog(rates), rest], -1) * (car.cone.form != "bare")


class CarRSSM(RSSM):
    """It knows the bicycle model, for a car of the usual length, so it never mistakes what an
    action does to the car itself. It learns only what the car will see."""

    kinds, vector_sizes, situation_size = road_ranges.KINDS, (5, 1, 2), CAR_SITUATION_SIZE
    step_size, mirrors = CAR_SITUATION_SIZE + 2, False
    own_scales = 0.25, 0.12, 0.03, 0.25

    def __init__(self, settings: WorldModelSettings, car: Car, senses: tuple[str, ...]) -> None:
        super().__init__(settings, car, senses, TIME_STEP)
        self._car, self.range_unit = car, car.cone.range / MAX_RANGE
        del self.motion_head

    def situation(self, goal: Tensor, velocity: Tensor) -> Tensor:
        return car_situation(goal, velocity, self._car)

    def daring(self, belief: Belief, action: Tensor) -> Tensor:
        """Empty: a driver's margins are wide enough to be kept by keeping to the driver's way."""
        return action[..., :0]

    def shift(self, before: Tensor, action: Tensor, after: Tensor) -> Tensor:
        metres = (before[..., 0] + action[..., 0] * TIME_STEP / 2) * TIME_STEP
        slip = (action[..., 1].tan() / 2).atan()
        left = metres * slip.sin()
        return torch.stack([metres * slip.cos(), left, 2 * left / _USUAL_LENGTH], -1)

    def motion(
        self, goal: Tensor, velocity: Tensor, action: Tensor, history: Tensor
    ) -> tuple[Tensor, Tensor]:
        after = velocity + action[..., :1] * TIME_STEP
        shift = self.shift(velocity, action, after)
        rest = goal[..., 2:3] - shift[..., 2:], goal[..., 3:4], goal[..., 4:] - TIME_STEP
        return torch.cat([moved(goal[..., :2], shift), *rest], -1), after

    def _situation(self, goal: Tensor, velocity: Tensor, action: Tensor) -> Tensor:
        pedal, wheel = action.unbind(-1)
        felt = torch.stack([pedal / 3, symlog(5 * wheel)], -1)
        return torch.cat([self.situation(goal, velocity), felt], -1)
