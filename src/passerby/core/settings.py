"""Everything that decides a training run. One definition gives the flags, help and saved config."""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from passerby.core.car import Car
from passerby.core.crowd_settings import SARLSettings
from passerby.core.errors import (
    InputError,
    require_between,
    require_choice,
    require_ranges,
    require_whole,
)
from passerby.core.imitation_settings import Cone, ImitationSettings
from passerby.core.off_policy_settings import OffPolicySettings
from passerby.core.perception_settings import PerceptionSettings
from passerby.core.rddrl_settings import RDDRLSettings
from passerby.core.realism import switched
from passerby.core.robot import Robot

Method = Literal[
    "wm-ppo",
    "ppo",
    "dreamer",
    "world-model",
    "probe",
    "sarl",
    "l2b",
    "sac",
    "ddpg",
    "locator",
    "bc",
    "d-bc",
    "ditto",
    "place",
    "segmenter",
    "odometry",
    "rddrl",
]
TaskName = Literal["camera", "lidar", "crowd", "driving", "route"]
Architecture = Literal["transformer", "rssm", "tssm", "gru"]
Size = Literal["small", "paper", "paper-large"]

DEFAULT_SCENES = {"camera": "simple", "lidar": "room-dynamic", "crowd": "circle", "driving": "town"}
CROWD_METHODS, LIDAR_METHODS = ("sarl", "l2b"), ("sac", "ddpg")
IMITATION_METHODS = "bc", "d-bc", "ditto"
PERCEPTION_METHODS = "place", "segmenter", "odometry"
AXES = ("x", "y", "z", "-x", "-y", "-z")
MAX_SEED = 2**63 - 1
REPLAY_SEGMENT = 64  # steps of each environment that a replay drops at a time

_REWARD_RANGES = {"learning_rate": 1, "discount": 1, "trace_decay": 1, "entropy": 1}
_REWARD_RANGES |= {"progress_bonus": 1000, "collision_penalty": 1000}


_TASKS = {
    **dict.fromkeys(CROWD_METHODS, ("crowd",)),
    **dict.fromkeys(LIDAR_METHODS, ("lidar", "route")),
    **dict.fromkeys(IMITATION_METHODS, ("driving", "camera", "lidar", "crowd")),
    **dict.fromkeys(PERCEPTION_METHODS, ("route",)),
    "rddrl": ("route", "camera"),
}


def task_of(method: str, asked: str | None = None) -> str:
    """The task asked for, if the method takes it; by default its first."""
    tasks = _TASKS.get(method, ("camera",))
    if asked not in (None, *tasks):
        raise InputError(f"{method} is for task {' or '.join(tasks)}; leave out --task")
    return asked or tasks[0]


@dataclass(frozen=True, kw_only=True)
class SceneOptions:
    realism: str = ""
    """Changes to the scene's own, such as `noise,no-shake`, `all` or `none`. The effects: inertia,
    shake, delay, lights, colours, exposure, moved, noise, shadows, antialiasing."""
    up: str | None = None
    """A mesh's upward axis: x, y, z, -x, -y or -z. Default: found from its shape."""
    scale: float | None = None
    """Metres per unit of a mesh or of pedestrians' positions (default 1), or per pixel."""
    fps: float | None = None
    """Frame numbers per second, for recorded pedestrians whose file does not fix that."""

    def check(self) -> None:
        switched(frozenset(), self.realism)
        if self.up is not None:
            require_choice("--up axis", self.up.lower(), AXES)
        if self.scale is not None:
            require_between("--scale", self.scale, 1e-9, 1e6)
        if self.fps is not None:
            require_between("--fps", self.fps, 1e-3, 1e9)


@dataclass(frozen=True)
class WorldModelSettings:
    """The world model. These are the transformer's defaults; docs/training.md has the gru's, and
    docs/world-models.md the others'."""

    architecture: Architecture = "transformer"
    """What remembers and predicts. The gru, wm-ppo's default, learns while its controller drives.
    dreamer takes only the rssm."""
    targets: Literal["geometry", "images"] = "geometry"
    """geometry: it also learns true distances, wherever the episodes have them."""
    frames: int = 180_000
    """Most frames to collect; each takes 13-17 kB of disk until training ends."""
    convolutions: Literal["quick", "columns", "paper"] = "quick"
    """The form of the encoder and decoder, for `ppo` too."""
    channels: int = 16
    """Channels of a small encoder's first layer, for `ppo` too."""
    decoder_channels: int = 32
    """Channels of a small decoder's first layers."""
    latent: int = 64
    """Size of a frame's code, which is the z of the transformer and the gru."""
    groups: int = 16
    """Categorical choices in the z of the rssm and tssm."""
    classes: int = 16
    """Options in each of those choices."""
    width: int = 64
    """Size of h."""
    hidden: int = 128
    """Units in the layers round the transformer or GRU."""
    layers: int = 2
    """A transformer's blocks."""
    heads: int = 4
    """Attention heads; they must divide the width."""
    context: int = 24
    """Steps that a block looks back."""
    decoded: int = 16
    """Frames that are decoded in each update of the encoder."""
    person_weight: float = 0.0
    """How much more a person's pixel counts in the image loss. It needs true labels."""
    code_weight: float = 6.0
    """Nats that the rssm and tssm lose per unit of squared error in the code."""
    windows: int = 32
    """Sequences of 32 steps in each update of the dynamics."""
    recipe: Literal["phases", "paper"] = "phases"
    """phases: the encoder, then the dynamics. paper: all at once, by its losses and AdamW."""
    learning_rate: float = 1e-2
    """The peak, from which it falls to 0."""

    def check(self) -> None:
        most = {"frames": 20_000_000, "channels": 128, "latent": 1024, "groups": 64, "classes": 64}
        most |= {"width": 4096, "hidden": 4096, "layers": 16, "heads": 64, "context": 32}
        most |= {"decoded": 1024, "windows": 1024}
        ranges = {"learning_rate": 1, "person_weight": 100, "code_weight": 1000}
        require_ranges(self, "--world-model", most, ranges)
        require_whole("--world-model.decoder-channels", self.decoder_channels, 2, 512)
        if self.width % self.heads and self.architecture in ("transformer", "tssm"):
            raise InputError("--world-model.heads must divide --world-model.width")
        if self.recipe == "paper" and self.targets != "images":
            raise InputError("--world-model.recipe paper needs --world-model.targets images")
        if self.targets == "images" and self.person_weight:
            raise InputError(
                "--world-model.person-weight needs true labels, and --world-model.targets images "
                "forbids them; leave one out"
            )


@dataclass(frozen=True)
class PPOSettings:
    """The controller of wm-ppo and ppo, and how it learns. docs/training.md has the defaults that
    differ with the gru."""

    input: Literal["geometry", "z", "memory", "sequence"] = "geometry"
    """What it gets of a world model. geometry: predicted distances and h. memory: z and h, the
    default if the model learned no distances. sequence: the last ten z."""
    envs: int = 256
    """Environments stepped together."""
    horizon: int = 24
    """Steps of each environment between updates."""
    minibatch: int = 768
    """Steps per gradient."""
    epochs: int = 3
    """Passes over each batch of steps."""
    width: int = 256
    """Units in each of the controller's two layers."""
    learning_rate: float = 1e-3
    """At the start; it falls to 0."""
    discount: float = 0.99
    """Per step."""
    trace_decay: float = 0.9
    """Lambda of the advantage estimate."""
    clip: float = 0.2
    """How far an action's odds may move in one update."""
    entropy: float = 0.01
    """Weight of the entropy bonus at the start; it falls to 0."""
    progress_bonus: float = 2.0
    """Training reward per metre gained towards the goal, beside the task's own."""
    collision_penalty: float = 50.0
    """Training cost of a collision, beside the task's own."""
    crowding_penalty: float = 0.0
    """Training cost of a step that touches a person; it fades out at half a metre."""
    guided: float = 0.0
    """Share of the layouts of `interiors` that give waypoints in training, as a user's files do."""

    def check(self) -> None:
        most = {"envs": 8192, "horizon": 1024, "minibatch": 65_536, "epochs": 100, "width": 4096}
        ranges = _REWARD_RANGES | {"clip": 1, "crowding_penalty": 1000, "guided": 1}
        require_ranges(self, "--ppo", most, ranges)
        require_whole("--ppo.envs times --ppo.horizon", self.envs * self.horizon, 2, 262_144)


@dataclass(frozen=True)
class DreamerSettings:
    """Dreamer's actor and critic, and its replay."""

    actions: Literal["discrete", "continuous"] = "discrete"
    """Left, forward and right; or any velocity within the robot's limits."""
    envs: int = 64
    """Environments stepped together."""
    steps_per_update: int = 4
    """Steps of each environment between updates."""
    replay: int = 100_000
    """Most steps to keep; each takes 13 kB of memory."""
    starts: int = 128
    """Dreams in each update."""
    horizon: int = 15
    """Steps in each dream."""
    width: int = 128
    """Units in each layer of the actor, the critic and the heads for reward and ending."""
    learning_rate: float = 3e-3
    """Of the actor and critic, at the start; it falls to 0."""
    discount: float = 0.99
    """Per step."""
    trace_decay: float = 0.95
    """Lambda of the returns."""
    entropy: float = 3e-4
    """Weight of the entropy bonus."""
    progress_bonus: float = 4.0
    """Training reward per metre gained towards the goal, beside the task's own."""
    collision_penalty: float = 25.0
    """Training cost of a collision, beside the task's own."""

    def check(self) -> None:
        most = {"envs": 4096, "steps_per_update": 1024, "replay": 20_000_000, "starts": 32_768}
        require_ranges(self, "--dreamer", most | {"horizon": 100, "width": 4096}, _REWARD_RANGES)
        if self.replay < 2 * REPLAY_SEGMENT * self.envs:
            raise InputError(
                f"--dreamer.replay must hold {2 * REPLAY_SEGMENT} steps of each of --dreamer.envs; "
                f"give at least {2 * REPLAY_SEGMENT * self.envs}, or fewer environments"
            )


@dataclass(frozen=True)
class Budget:
    """Either wall time or simulator steps, over all phases."""

    minutes: float | None = None
    steps: int | None = None

    def __post_init__(self) -> None:
        if (self.minutes is None) == (self.steps is None):
            raise InputError("give either --minutes or --steps, not both")
        if self.steps is not None:
            require_whole("--steps", self.steps, 1, 10**12)
        if self.minutes is not None and not 0 < self.minutes <= 100_000:
            raise InputError(f"--minutes must be above 0 and at most 100,000, not {self.minutes}")


GROUPS: dict[str, Any] = {
    "world_model": WorldModelSettings,
    "ppo": PPOSettings,
    "dreamer": DreamerSettings,
    "sarl": SARLSettings,
    "off_policy": OffPolicySettings,
    "imitation": ImitationSettings,
    "cone": Cone,
    "perception": PerceptionSettings,
    "rddrl": RDDRLSettings,
}


@dataclass(frozen=True)
class RunConfig:
    method: str
    scene: str
    """Its name, for people to read."""
    sources: tuple[str, ...]
    """Built-in names, and the run's own copies of files, by their paths within the run. Traffic
    logs are too large to copy, and have their absolute path."""
    robot: Robot
    """Not used in tasks driving and route."""
    budget: Budget
    task: str = "camera"
    seed: int = 0
    scene_options: SceneOptions = field(default_factory=SceneOptions)
    world_model: WorldModelSettings = field(default_factory=WorldModelSettings)
    ppo: PPOSettings = field(default_factory=PPOSettings)
    dreamer: DreamerSettings = field(default_factory=DreamerSettings)
    sarl: SARLSettings = field(default_factory=SARLSettings)
    off_policy: OffPolicySettings = field(default_factory=OffPolicySettings)
    imitation: ImitationSettings = field(default_factory=ImitationSettings)
    cone: Cone = field(default_factory=Cone)
    perception: PerceptionSettings = field(default_factory=PerceptionSettings)
    rddrl: RDDRLSettings = field(default_factory=RDDRLSettings)
    people: int | None = None
    """In tasks `crowd` and `lidar`, how many in every episode, in place of the levels' own."""
    invisible: bool = False
    """Whether people there take no notice of the robot."""
    data: dict[str, int] = field(default_factory=dict)
    """Episode stores to learn from, by absolute path, and how many episodes each held. For
    perception, a folder of pictures."""
    learned: dict[str, int] = field(default_factory=dict)
    """By a store's fingerprint, how many of its first episodes the world model has learned from,
    here or in the run that it was taken from."""
    simulated: bool = True
    """Whether the world model also learns from episodes that the run collects."""
    model: str | None = None
    """The run whose trained world model this one took, or whose encoder it probes."""
    start: str | None = None
    """The policy whose weights this run began with."""
    probed: str | None = None
    """For a probe, the method of that run."""
    checks: int = 0
    """How many times to score the policy on validation episodes while it learns."""

    def __post_init__(self) -> None:
        require_choice("method", self.method, get_args(Method))
        require_choice("task", self.task, get_args(TaskName))
        task_of(self.method, self.task)
        if self.task != "route" and self.rddrl.without not in ("nothing", "memory"):
            raise InputError(
                f"--rddrl.without {self.rddrl.without} is for task route; leave it out"
            )
        require_whole("--seed", self.seed, 0, MAX_SEED)
        require_whole("--checks", self.checks, 0, 1000)
        for group in ("scene_options", *GROUPS):
            getattr(self, group).check()
        model = self.world_model
        has_rssm = self.method in ("dreamer", "d-bc", "ditto", "rddrl")
        if has_rssm and (model.architecture, model.recipe) != ("rssm", "phases"):
            raise InputError(
                f"{self.method} trains an rssm by its own recipe; "
                "leave out --world-model.architecture and --world-model.recipe"
            )
        if self.method == "wm-ppo" and (self.ppo.input, model.targets) == ("geometry", "images"):
            raise InputError(
                "--ppo.input geometry needs a world model that learned distances; "
                "choose z, memory or sequence"
            )
        if model.architecture == "gru" and self.method != "probe":
            self._check_gru()
        if model.convolutions == "paper" and self.body.resolution != (64, 64):
            height, width = self.body.resolution
            raise InputError(
                f"the paper's networks take images of 64 x 64, and those of {self.body.name} are "
                f"{width} x {height}; use --size small"
            )

    def _check_gru(self) -> None:
        if self.method != "wm-ppo" or self.data:
            raise InputError(
                "the gru learns only from wm-ppo's own driving; "
                "choose another --world-model.architecture"
            )
        require_whole("the gru's --ppo.horizon", self.ppo.horizon, 2, 1024)
        if (self.world_model.targets, self.ppo.input) != ("geometry", "geometry"):
            raise InputError(
                "the gru learns and gives distances; leave out --world-model.targets and "
                "--ppo.input, or choose another --world-model.architecture"
            )

    @property
    def body(self) -> Robot | Car:
        """What its policy steers."""
        return Car(self.cone) if self.task == "driving" else self.robot

    @property
    def plays(self) -> bool:
        """Whether it has anything to do with its task and robot."""
        return self.method not in ("locator", *PERCEPTION_METHODS)

    @property
    def sees_images(self) -> bool:
        return self.task == "camera" or (self.task == "driving" and self.cone.form != "vector")

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> "RunConfig":
        parts = {"scene_options": SceneOptions, "budget": Budget} | GROUPS
        built = {name: kind(**values[name]) for name, kind in parts.items()}
        built |= {"robot": Robot.from_dict(values["robot"]), "sources": tuple(values["sources"])}
        return cls(**values | built)
