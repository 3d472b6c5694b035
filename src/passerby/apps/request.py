"""What a user asks of `train`, and the config that it comes to for a new or a resumed run."""

import math
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from passerby.apps.fine_tuning import inherited, require_fit, starting_config
from passerby.apps.imitation import imitation_run
from passerby.apps.perception_run import perception_run
from passerby.apps.policies import find_run, lasting_name, with_own_options, with_own_realism
from passerby.apps.route_run import route_run
from passerby.apps.runs import (
    find_store,
    open_data,
    read_config,
    trained_agent,
    trained_world_model,
)
from passerby.apps.scene_copies import is_own_scene, own_sources, stored_names
from passerby.core import recipes
from passerby.core.errors import InputError
from passerby.core.robot import Robot
from passerby.core.settings import (
    CROWD_METHODS,
    DEFAULT_SCENES,
    GROUPS,
    IMITATION_METHODS,
    LIDAR_METHODS,
    PERCEPTION_METHODS,
    Budget,
    RunConfig,
    SceneOptions,
    task_of,
)
from passerby.formats.robot_file import find_robot
from passerby.rollout.trials import AnyScene
from passerby.scenes.catalog import Source, load_scene
from passerby.scenes.scene import Scene
from passerby.store.checkpoint import load_checkpoint
from passerby.store.dataset import training_count
from passerby.store.run import Run
from passerby.tasks.catalog import scene_for_task
from passerby.tasks.traffic import TOWN, Towns

DEFAULT_BUDGET = Budget(minutes=10)

_USED_BY = {
    "ppo": ("wm-ppo", "ppo"),
    "dreamer": ("dreamer",),
    "data": ("wm-ppo", "world-model", *IMITATION_METHODS, *PERCEPTION_METHODS),
    "perception": PERCEPTION_METHODS,
    "model": ("wm-ppo", "probe", "d-bc", "ditto", "rddrl"),
    "checks": (
        "wm-ppo",
        "ppo",
        "dreamer",
        "rddrl",
        *CROWD_METHODS,
        *LIDAR_METHODS,
        *IMITATION_METHODS,
    ),
    "world_model": (
        "wm-ppo",
        "ppo",
        "dreamer",
        "world-model",
        "probe",
        "rddrl",
        *IMITATION_METHODS,
    ),
    "rddrl": ("rddrl",),
    "sarl": CROWD_METHODS,
    "off_policy": (*LIDAR_METHODS, "rddrl"),
    **dict.fromkeys(("people", "invisible"), CROWD_METHODS + LIDAR_METHODS + IMITATION_METHODS),
    **dict.fromkeys(("imitation", "cone"), IMITATION_METHODS),
}


@dataclass(frozen=True, kw_only=True)
class Request:
    """What is not given takes its default in a new run, and stays as it was in a resumed one."""

    method: str
    task: str | None = None
    scene: str | None = None
    people: int | None = None
    invisible: bool = False
    robot: str | None = None
    budget: Budget | None = None
    seed: int | None = None
    scene_options: SceneOptions = field(default_factory=SceneOptions)
    size: str | None = None
    data: tuple[Path, ...] = ()
    model: Path | None = None
    start: Path | None = None
    checks: int | None = None
    settings: recipes.Overrides = field(default_factory=dict)

    def __post_init__(self) -> None:
        given = {"data": self.data, "model": self.model, "checks": self.checks, **self.settings}
        given |= {"people": self.people is not None, "invisible": self.invisible}
        if self.method == "locator" and (self.task or self.scene or self.robot or self.size):
            raise InputError(
                "locator learns from skeletons; leave out --task, --scene, --robot and --size"
            )
        imitates, task = self.method in IMITATION_METHODS, task_of(self.method, self.task)
        if self.method in LIDAR_METHODS or (self.method, task) == ("rddrl", "route"):
            given["model"] = None  # the senses of task route
        for option, methods in _USED_BY.items():
            if given.get(option) and self.method not in methods:
                raise InputError(
                    f"--{option.replace('_', '-')} is for {', '.join(methods)}, not {self.method}; "
                    "leave it out"
                )
        if (self.method, self.settings.get("world_model", {}).get("targets")) == (
            "rddrl",
            "images",
        ):
            raise InputError(
                "rddrl steers by distances that it learns; leave out --world-model.targets"
            )
        if self.start is not None:
            starting_config(self.start, self.method)
            if self.model or self.data or self.size or task == "route":
                raise InputError(
                    "--from is a whole trained policy; leave out --model, --data, --size and --task"
                )
        if given["model"] and ((self.data and not imitates) or self.settings.get("world_model")):
            raise InputError(
                "--model is a world model that is already trained; "
                "leave out --data and the --world-model options"
            )

    def new_run(self) -> tuple[RunConfig, AnyScene, str | list[Source]]:
        """Its config, its scene, and where that is read from: by default, as in the earlier run."""
        if self.method in PERCEPTION_METHODS:
            return perception_run(self), Towns(), TOWN
        if self.method in IMITATION_METHODS:
            return imitation_run(self)
        if (task := task_of(self.method, self.task)) == "route":
            return route_run(self), Towns(), TOWN
        if self.model is not None and task == "lidar":
            raise InputError(f"{self.method} takes --model only with --task route; add that")
        options = self.scene_options
        if self.start is not None:  # before the scene, which may take minutes to build
            start = starting_config(self.start, self.method)
            require_fit(self.start, self.body() or start.robot, self.settings)
            options = with_own_realism(options, start)
        if (earlier := self.model or self.start) is None or self.scene is not None:
            source = self.scene or DEFAULT_SCENES[task]
            scene = scene_for_task(task, source, self.body(), options)
            return self._config(scene, source, options), scene, source
        run = find_run(earlier)
        taken = read_config(run) if self.model is None else self._taken_config(run)
        sources, options = own_sources(run, taken), with_own_options(self.scene_options, taken)
        scene = replace(load_scene(sources, self.body(), options), name=taken.scene)
        return self._config(scene, sources, options), scene, sources

    def body(self) -> Robot | None:
        """The one asked for, or the earlier run's or the data's. None leaves it to the scene."""
        asked = None if self.robot is None else find_robot(self.robot).for_learning()
        if self.model is not None:
            own = read_config(find_run(self.model)).robot
            if asked is not None and not own.is_like(asked):
                raise InputError(
                    f"--model {self.model} learned with robot {own.name}; leave out --robot"
                )
            return own
        if asked is None and self.start is not None:
            return read_config(find_run(self.start)).robot
        if asked is None and self.data and "robot" in (source := find_store(self.data[0]).source):
            return Robot.from_dict(source["robot"]).for_learning()
        return asked

    def common(self, options: SceneOptions) -> dict[str, Any]:
        """The fields of the config that are as asked, whatever the method."""
        return {
            "people": self.people,
            "invisible": self.invisible,
            "scene_options": options,
            "budget": self.budget or DEFAULT_BUDGET,
            "seed": self.seed or 0,
            "model": lasting_name(self.model),
            "start": lasting_name(self.start),
            "checks": self.checks or 0,
        }

    def _config(self, scene: Scene, source: str | list[Source], options: SceneOptions) -> RunConfig:
        taken = None if self.model is None else self._taken_config(find_run(self.model))
        trained = None if taken is None else taken.world_model
        stores = {str(path.resolve()): open_data(path, scene.robot) for path in self.data}
        simulated = not (self.method == "world-model" and stores and self.scene is None)
        has_distances = simulated or any("room" in store.fields for store in stores.values())
        learned = {store.fingerprint(): training_count(len(store)) for store in stores.values()}
        settings, earlier = self._settings(has_distances), taken
        if self.start is not None:
            earlier = starting_config(self.start, self.method)
            settings = inherited(earlier, settings)
        return RunConfig(
            method=self.method,
            task=task_of(self.method, self.task),
            scene=scene.name,
            sources=stored_names(source),
            robot=scene.robot,
            **self.common(options),
            data={path: len(store) for path, store in stores.items()},
            learned=earlier.learned if earlier else learned,
            simulated=simulated,
            probed=taken.method if taken and self.method == "probe" else None,
            **recipes.resolve(self.method, self.size or "small", settings, trained, self.task),
        )

    def _settings(self, has_distances: bool) -> recipes.Overrides:
        """A controller must not steer by distances that the model never learned."""
        if has_distances:
            return self._for_data(self.settings) if self.data else self.settings
        model = {"targets": "images", **self.settings.get("world_model", {})}
        if model["targets"] != "images":
            raise InputError(
                "the --data have no true distances; add --scene, or leave out --world-model.targets"
            )
        return {**self.settings, "world_model": model}

    @staticmethod
    def _for_data(settings: recipes.Overrides) -> recipes.Overrides:
        """Stored episodes need a model that learns from them beforehand."""
        model = {"architecture": "transformer", **settings.get("world_model", {})}
        return {**settings, "world_model": model}

    def _taken_config(self, run: Run) -> RunConfig:
        """Of the --model, which must have got far enough."""
        config = read_config(run)
        if self.method == "probe" and config.method == "ppo":
            trained_agent(run, config)
        else:
            trained_world_model(run)
        model = config.world_model
        if self.method == "rddrl" and (model.architecture, model.recipe) != ("rssm", "phases"):
            raise InputError(
                f"--model {run.name} is not an rssm of the usual recipe, which rddrl needs; "
                "train one with --world-model.architecture rssm, or leave out --model"
            )
        steers_by = self.settings.get("ppo", {}).get("input", "geometry")
        is_usual = steers_by == "geometry" and self.size in (None, "small")
        if (self.method, model.architecture) == ("wm-ppo", "gru") and not is_usual:
            raise InputError(
                f"--model {self.model} is a gru, which takes no other --ppo.input or --size; "
                "give a run of world-model, such as pretrained:world"
            )
        return config

    def resumed_config(self, run: Run) -> RunConfig:
        """The run's own config. Only its budget may change; any other difference is refused."""
        config = read_config(run)
        for option, (new, old) in self._beside(run, config).items():
            if new is not None and new != old:
                raise InputError(
                    f"{run.folder} was started with {option} {old}, not {new}; "
                    "resume it as it was, or start a new run"
                )
        if self.budget is None or self.budget == config.budget:
            return config
        _require_unspent(self.budget, run)
        is_offline = (
            config.method in ("world-model", "probe", *IMITATION_METHODS) and config.simulated
        )
        if is_offline and run.has_checkpoint() and not run.episodes.exists():
            raise InputError(
                f"{run.folder} is finished, and the episodes that it learned from are deleted; "
                "start a new run with the larger budget"
            )
        return replace(config, budget=self.budget)

    def _beside(self, run: Run, config: RunConfig) -> dict[str, tuple[Any, Any]]:
        """What is asked and what the run has, by option."""
        asked: dict[str, tuple[Any, Any]] = {
            "method": (self.method, config.method),
            "--task": (self.task, config.task),
            "--seed": (self.seed, config.seed),
            "--people": (self.people, config.people),
            "--invisible": (self.invisible or None, config.invisible),
            "--checks": (self.checks, config.checks),
            "--data": ([str(path.resolve()) for path in self.data] or None, list(config.data)),
            "--model": (lasting_name(self.model), config.model),
            "--from": (lasting_name(self.start), config.start),
        }
        for name, new in asdict(self.scene_options).items():
            asked[f"--{name}"] = (new or None, getattr(config.scene_options, name))
        settings: Any = self.settings
        if self.size is not None:
            trained = config.world_model if config.model and config.task != "route" else None
            if not config.simulated and config.world_model.targets == "images":
                settings = self._settings(has_distances=False)
            if config.method == "wm-ppo":  # whose architecture follows from more than the size
                own = {"architecture": config.world_model.architecture}
                settings = {**settings, "world_model": own | dict(settings.get("world_model", {}))}
            if config.method in IMITATION_METHODS:  # what the data decided is not of the size
                settings = {name: dict(settings.get(name, {})) for name in GROUPS}
                settings["world_model"].setdefault("targets", config.world_model.targets)
                for name in ("actions", "nudged", "starts", "updates"):
                    settings["imitation"].setdefault(name, getattr(config.imitation, name))
                if config.cone.form == "bare":
                    settings["imitation"].setdefault("own_share", 0.0)
                settings["cone"] = asdict(config.cone) | settings["cone"]
            if config.method in PERCEPTION_METHODS:
                decided = {
                    name: getattr(config.perception, name)
                    for name in ("width", "height", "classes")
                }
                settings = {"perception": decided | dict(settings.get("perception", {}))}
            resolved = recipes.resolve(self.method, self.size, settings, trained, config.task)
            settings = {group: asdict(values) for group, values in resolved.items()}
        for group, values in settings.items():
            for name, new in values.items():
                option = f"--{group}.{name}".replace("_", "-")
                asked[option] = (new, getattr(getattr(config, group), name))
        if self.robot is not None and not config.robot.is_like(find_robot(self.robot)):
            asked["--robot"] = (f"this {self.robot}", config.robot.name)
        if self.scene is not None and not is_own_scene(self.scene, run, config):
            asked["--scene"] = (f"this {self.scene}", config.scene)
        return asked


def _require_unspent(budget: Budget, run: Run) -> None:
    if not run.has_checkpoint():
        return
    position = load_checkpoint(run.checkpoint).note["position"]
    steps, minutes = position["steps"], position["seconds"] / 60
    if steps >= (budget.steps or math.inf) or minutes >= (budget.minutes or math.inf):
        raise InputError(
            f"{run.folder} has already had {steps:,} steps in {minutes:.2f} minutes; "
            "--minutes and --steps are the whole run's budget, so give a larger one"
        )
