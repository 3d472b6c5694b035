"""A run of task `route`: its config, its senses, and its trained driver."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from passerby.apps.perception_run import trained_perceiver
from passerby.apps.policies import find_run
from passerby.apps.runs import read_config, trained_arrays
from passerby.core import recipes
from passerby.core.errors import InputError, require_whole
from passerby.core.presets import PRESETS
from passerby.core.settings import PERCEPTION_METHODS, RunConfig, SceneOptions
from passerby.methods.catalog import POLICY_PHASES
from passerby.models.tensors import load_weights
from passerby.perception.fusion import Senses
from passerby.rollout.route_driver import RouteDriver
from passerby.store.run import Run
from passerby.tasks.route import MOST_CARS
from passerby.tasks.traffic import TOWN

if TYPE_CHECKING:
    from passerby.apps.request import Request

_MEND = (
    "give a policy of task route, or a folder with one run each of place, segmenter and odometry"
)


def route_run(request: Request) -> RunConfig:
    for_robots = request.robot or request.invisible or request.people is not None
    if (
        for_robots
        or request.scene_options != SceneOptions()
        or (request.scene or TOWN).lower() != TOWN
    ):
        raise InputError(
            f"task route is in {TOWN}; leave out the options of scenes and robots"
            + ", or add --task camera" * (request.method == "rddrl")
        )
    if "latent" in request.settings.get("world_model", {}):
        raise InputError("in task route the senses make the code; leave out --world-model.latent")
    groups = recipes.resolve(
        request.method, request.size or "small", request.settings, task="route"
    )
    config = RunConfig(
        method=request.method,
        task="route",
        scene=TOWN,
        sources=(TOWN,),
        robot=PRESETS["classic"],
        **request.common(SceneOptions()),
        **groups,
    )
    require_whole("--off-policy.envs", config.off_policy.envs, 1, MOST_CARS)
    if request.model is not None:
        take_senses(Senses(config.perception), request.model, config)
    return config


def take_senses(senses: Senses, folder: Path, config: RunConfig) -> None:
    """From a run of task route, or from a folder that holds one run of each."""
    is_run = (run := find_run(folder)).config.exists()
    if is_run and not ((own := read_config(run)).task == "route" and own.plays):
        raise InputError(f"--model {folder} is a run of {own.method} in task {own.task}; {_MEND}")
    for name in PERCEPTION_METHODS:
        network, own = trained_perceiver(folder if is_run else _only_run(folder, name), name)
        if own.perception.network != config.perception.network:
            raise InputError(f"the {name} of {folder} needs --size {own.perception.network}")
        senses.get_submodule(name).load_state_dict(network.state_dict())


def _only_run(folder: Path, method: str) -> Path:
    runs = (run for run in map(Run, sorted(folder.iterdir())) if run.config.exists())
    found = [
        run.folder
        for run in runs
        if (own := read_config(run)).method == method
        and not own.data
        and own.perception.sensors == "both"
    ]
    if len(found) != 1:
        raise InputError(
            f"--model {folder} holds {len(found)} runs of {method} that learned in {TOWN} with all "
            f"sensors; {_MEND}"
        )
    return found[0]


def trained_driver(run: Run) -> RouteDriver:
    config = read_config(run)
    if config.task != "route" or not config.plays:
        raise InputError(
            f"{run.folder} is a run of {config.method}, which has no policy for task route; "
            "give one that has"
        )
    driver = RouteDriver(config)
    load_weights(driver, trained_arrays(run, POLICY_PHASES, "a policy"), run.checkpoint)
    return driver
