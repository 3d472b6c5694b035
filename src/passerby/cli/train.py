"""`passerby train`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from tyro.conf import Positional, arg

from passerby.cli.options import SceneCommand
from passerby.core.crowd_settings import SARLSettings
from passerby.core.errors import InputError
from passerby.core.imitation_settings import Cone, ImitationSettings
from passerby.core.off_policy_settings import OffPolicySettings
from passerby.core.perception_settings import PerceptionSettings
from passerby.core.rddrl_settings import RDDRLSettings
from passerby.core.settings import (
    GROUPS,
    Budget,
    DreamerSettings,
    Method,
    PPOSettings,
    Size,
    TaskName,
    WorldModelSettings,
)


@dataclass(frozen=True, kw_only=True)
class Train(SceneCommand):
    """Train a policy or a world model, evaluate it and write a report."""

    method: Positional[Method | None] = None
    """wm-ppo: PPO on what a world model believes. ppo: end to end from images. dreamer:
    an actor and a critic that learn inside a world model. world-model: only the model. probe:
    a decoder of depth and labels. sarl: a value network that attends to people. l2b: the same,
    with a beep that asks them to make room. sac and ddpg: an actor on a few laser rays.
    locator: the network that finds far people's distances from their joints. bc: copy a teacher's
    actions from each frame. d-bc: the same from a world model's state. ditto: learn to stay like
    the teacher inside that model. place, segmenter and odometry: networks that recognise places,
    label pixels, and follow a camera's and an IMU's motion. rddrl: those three fused, under a
    model that remembers and an actor that thinks ahead. Default with --from or --resume:
    that run's."""
    task: TaskName | None = None
    """What the robot senses and must do: crowd for sarl and l2b, lidar for sac and ddpg, and
    otherwise camera. bc, d-bc and ditto take any but route; by default that of their --data, or
    driving. rddrl takes route, its default, or camera; sac and ddpg also take route."""
    scene: str | None = None
    """simple, city, office, modern, cathedral, gallery, replica, interiors[:N],
    interiors-restyled[:N], interiors-mapped[:N], circle, square, room-empty, room-static,
    room-dynamic, a map, floor-plan image, mesh or file of recorded pedestrians, or several
    separated by commas. Default: simple; room-dynamic for task lidar; circle for task crowd; with
    --model or --from, that run's. Task driving takes town, its default, or a folder of traffic
    logs."""
    people: int | None = None
    """For sarl, l2b, sac, ddpg and imitation: how many there are, in place of the levels' own."""
    invisible: bool = False
    """For the same: people take no notice of the robot."""
    minutes: float | None = None
    """Wall time for all phases, without compilation and the final evaluation. Default: 10."""
    steps: int | None = None
    """Simulator steps, in place of --minutes. Such a run repeats exactly."""
    seed: int | None = None
    """Decides the first weights and the training episodes. Default: 0."""
    out: Path | None = None
    """The run's folder. Default: a new one under runs/."""
    resume: bool = False
    """Go on with the run in --out."""
    episodes: int | None = None
    """Test episodes in the final evaluation. Default: as for `eval` for a policy, 100 for a world
    model or a probe; in towns, 1,000 frames for place and segmenter, and 30 clips for odometry; in
    task route, 100 of each level."""
    device: Literal["cpu", "cuda"] = "cpu"
    """Where the simulator and the learner run."""
    size: Size | None = None
    """small (the default) suits two cores. paper: the published networks and their training.
    paper-large: the same with the 1024-wide transformer."""
    data: tuple[Path, ...] = ()
    """Folders of episodes for the world model to learn from, less the last tenth of each.
    world-model then collects none of its own unless --scene is given. For bc, d-bc and ditto they
    are the demonstrations, and --scene is only where the policy is tested. For place, segmenter
    and odometry, a folder of pictures in place of the town's."""
    model: Path | None = None
    """For wm-ppo, rddrl, d-bc and ditto: a run whose world model to take, in place of a new one.
    For probe: the run whose encoder to probe; without one it trains its own. In task route: a
    run whose three senses to take, or a folder with a run each of place, segmenter and odometry."""
    start: Annotated[Path | None, arg(name="from")] = None
    """A policy to fine-tune: pretrained:camera, or any run of wm-ppo, ppo, sac, ddpg, sarl or l2b.
    The new run takes its weights and, by default, its robot and scene."""
    checks: int | None = None
    """Score the policy on 100 validation episodes so many times while it learns. Default: 0."""
    world_model: WorldModelSettings = field(default_factory=WorldModelSettings)
    ppo: PPOSettings = field(default_factory=PPOSettings)
    dreamer: DreamerSettings = field(default_factory=DreamerSettings)
    sarl: SARLSettings = field(default_factory=SARLSettings)
    off_policy: OffPolicySettings = field(default_factory=OffPolicySettings)
    imitation: ImitationSettings = field(default_factory=ImitationSettings)
    cone: Cone = field(default_factory=Cone)
    perception: PerceptionSettings = field(default_factory=PerceptionSettings)
    rddrl: RDDRLSettings = field(default_factory=RDDRLSettings)

    def run(self) -> dict[str, Any] | None:
        has_budget = self.minutes is not None or self.steps is not None
        budget = Budget(self.minutes, self.steps) if has_budget else None
        from passerby.apps.request import Request
        from passerby.apps.train import train

        request = Request(
            method=self.method or self._inherited_method(),
            task=self.task,
            scene=self.scene,
            people=self.people,
            invisible=self.invisible,
            robot=self.robot,
            budget=budget,
            seed=self.seed,
            scene_options=self.scene_options(),
            size=self.size,
            data=self.data,
            model=self.model,
            start=self.start,
            checks=self.checks,
            settings={group: self.given(group) for group in GROUPS},
        )
        return train(request, self.out, self.resume, self.episodes, self.device)

    def _inherited_method(self) -> str:
        from passerby.apps.fine_tuning import starting_config
        from passerby.store.run import Run

        if self.resume and self.out is not None:
            return str(Run(self.out).read_config().get("method"))
        if self.start is None:
            raise InputError("name a method, such as `passerby train wm-ppo`, or give --from")
        return starting_config(self.start, None).method
