"""Task `crowd`: cross a crowd, knowing where everyone is and how they move."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from passerby.core.crowd_settings import BETA, ETA, PERSON_RADIUS
from passerby.core.errors import require_between
from passerby.scenes.rules import ARENA, CROSSING, Rules, has_floor, has_paths
from passerby.scenes.scene import Scene
from passerby.sim.sensors.surroundings import Lookout, Surroundings
from passerby.tasks import crowd_judge
from passerby.tasks.crowd_judge import GOAL_RADIUS, Costs, judge_crossing
from passerby.tasks.judge import SCORING
from passerby.tasks.task import Observation, Task

USUAL_ROBOT = "classic"

_SCORING = {
    "goal_reward": crowd_judge.GOAL_REWARD,
    "collision_reward": crowd_judge.COLLISION_REWARD,
    "goal_radius": GOAL_RADIUS,
    "time_limit": crowd_judge.LAST_STEP,
    "path_allowance": 3.0,
}


class CrowdTask(Task):
    """It senses `people` and `people_mask`, and where there are any, `walls` and `walls_mask`;
    see `Surroundings`."""

    name, time_step, usual_levels = "crowd", crowd_judge.TIME_STEP, "crowded"
    sees_bodies = False

    def __init__(
        self, scene: Scene, count: int, *, beta: float = BETA, eta: float = ETA, **options: Any
    ) -> None:
        super().__init__(scene, count, **options)
        require_between("beta", beta, 0, 100)
        require_between("eta", eta, 0, 100)
        self._costs = Costs(self.robot.radius + PERSON_RADIUS, float(beta), float(eta))
        self.scoring = np.zeros(len(self.scene.places), SCORING)
        for name, value in _SCORING.items():
            self.scoring[name] = value
        crowds = zip(self.simulator.stage.levels["people"], self.level_ranges, strict=True)
        most = max(people[lowest : highest + 1].max() for people, (lowest, highest) in crowds)
        self._lookout = Lookout(self.simulator, max(int(most), 1))
        layouts = [place.rules.layout for place in self.scene.places]
        self._has_walls = any(layout == ARENA or has_floor(layout) for layout in layouts)

    def commands(self, actions: ArrayLike) -> np.ndarray:
        """A diagonal command is cut to the robot's top speed."""
        commands = super().commands(actions)
        excess = np.hypot(commands[:, :1], commands[:, 1:2]) / self.robot.max_speed
        commands[:, :2] /= np.maximum(excess, 1)
        return commands

    def _adapted(self, scene: Scene) -> Scene:
        return scene.with_rules(_as_in_crowdnav)

    def _sensed(self) -> Observation:
        seen = self._lookout.seen._asdict()
        return {name: each for name, each in seen.items() if self._has_walls or "people" in name}

    def _renew_arrays(self) -> None:
        self._lookout.seen = Surroundings(
            *map(self.simulator.device.empty_like, self._lookout.seen)
        )

    def _sense(self, envs: np.ndarray) -> None:
        self._lookout.look(envs)

    def _judge(self) -> None:
        state = self.simulator.episodes, self.simulator.robots, self.orders
        judge_crossing(*state, self.scoring, self._costs, self.limits, self.scores)


def _as_in_crowdnav(rules: Rules) -> Rules:
    """People keep their ways, but have CrowdNav's size and give the robot its berth."""
    margin = CROSSING.steering_radius + CROSSING.driving_margin - rules.steering_radius
    return rules._replace(
        goal_radius=GOAL_RADIUS,
        guided=has_paths(rules.layout),
        strict=True,
        contact_radius=PERSON_RADIUS,
        driving_margin=margin,
        standing_margin=margin,
    )
