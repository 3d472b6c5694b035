"""Running a study's entries one after another, within a budget. What is finished stays so."""

import itertools
import re
import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from passerby.apps.collect import collect
from passerby.apps.drivers import open_driver
from passerby.apps.judging import held_out_episodes, judge_probe
from passerby.apps.learn import Trained, learned
from passerby.apps.policies import BASELINES, open_policy
from passerby.apps.request import Request
from passerby.apps.route_policies import ROUTE_BASELINES
from passerby.apps.runs import open_data
from passerby.core.errors import InputError, require_choice, require_whole
from passerby.core.files import locked, require_new_folder
from passerby.core.imitation_settings import ImitationSettings
from passerby.core.progress import console
from passerby.core.settings import Budget, SceneOptions, task_of
from passerby.formats.robot_file import find_robot
from passerby.models.agents import Agent
from passerby.models.probe import Probe
from passerby.models.tensors import require_device
from passerby.rollout.evaluate import MAX_EPISODES, PolicyMaker, Trial, evaluate
from passerby.rollout.expert import Expert
from passerby.rollout.nudged import Nudged
from passerby.rollout.route import RouteTrial
from passerby.rollout.route_driver import RouteDriver, maker_of
from passerby.rollout.trials import AnyTrial, score, trial_of
from passerby.scenes.catalog import load_scene
from passerby.scenes.scene import Scene
from passerby.store.dataset import training_count
from passerby.store.episodes import MANIFEST, EpisodeStore
from passerby.store.run import Run
from passerby.store.versions import read_document, write_document
from passerby.studies.dream_error import dream_errors
from passerby.studies.experiments.catalog import STUDIES
from passerby.studies.experiments.design import Entry, Study
from passerby.studies.experiments.outcome import Finished, conclude
from passerby.studies.experiments.seeing_report import study_people

_TAUGHT = "demonstrations"


@dataclass(frozen=True)
class Asked:
    name: str
    minutes: float = 20.0
    seeds: int = 3
    episodes: int = 100
    only: str = ""
    data: list[str] | None = None


def run_study(
    name: str, out: Path | None, resume: bool, given: dict[str, Any], device: str
) -> dict[str, Any]:
    """`given` are those fields of `Asked` that the user typed."""
    require_choice("study", name, [*STUDIES, "people"])
    require_device(device)
    folder = out or Path("runs") / f"study-{name}"
    if name == "people":
        return _run_people(folder, resume, given)
    asked = _reopened(folder, {"name": name} | given) if resume else Asked(name, **given)
    study = _narrowed(STUDIES[name], asked)
    if not resume:
        _require_new(folder)
    with locked(folder, "running a study"):
        write_document(folder / "study.json", "study", asdict(asked))
        finished = _Runner(study, asked, folder, device).run_all()
        results = conclude(study, finished, folder, asdict(asked))
    return {"study": name, "out": str(folder), "report": str(folder / "report.html")} | results


def _run_people(folder: Path, resume: bool, given: dict[str, Any]) -> dict[str, Any]:
    if resume or given.keys() - {"episodes"}:
        raise InputError("study people trains nothing; give it only --episodes and --out")
    asked = {"name": "people", "episodes": given.get("episodes", Asked.episodes)}
    require_whole("--episodes", asked["episodes"], 1, MAX_EPISODES)
    require_new_folder(folder)
    results = study_people(folder, asked)
    return {"study": "people", "out": str(folder), "report": str(folder / "report.html")} | results


def _require_new(folder: Path) -> None:
    if (folder / "study.json").exists():
        raise InputError(f"{folder} already holds a study; add --resume or choose another --out")
    require_new_folder(folder)


def _reopened(folder: Path, given: dict[str, Any]) -> Asked:
    own = read_document(folder / "study.json", "study")
    for option, value in given.items():
        if value != own.get(option):
            raise InputError(
                f"{folder} was started with {option} {own.get(option)}, not {value}; "
                "resume it as it was, or start a new study"
            )
    return Asked(**own)


def _narrowed(study: Study, asked: Asked) -> Study:
    """Checks what was asked, and keeps the entries that train in the scenes of --only."""
    Budget(minutes=asked.minutes)
    require_whole("--seeds", asked.seeds, 1, 100)
    require_whole("--episodes", asked.episodes, 1, MAX_EPISODES)
    takers = [entry for entry in (*study.shared, *study.entries) if entry.takes_data]
    for folder in asked.data or []:
        if not takers:
            raise InputError(f"study {asked.name} learns from no recordings; leave out --data")
        open_data(folder, find_robot(takers[0].robot or "classic"))
    if not asked.only:
        return study
    scenes = list(dict.fromkeys(entry.scene for entry in study.entries))
    if any("," in scene for scene in scenes):
        raise InputError(f"study {asked.name} trains in mixtures of scenes; leave out --only")
    kept = [scene.strip().lower() for scene in asked.only.split(",")]
    for scene in kept:
        require_choice("scene for --only", scene, scenes)
    return replace(study, entries=tuple(entry for entry in study.entries if entry.scene in kept))


class _Runner:
    def __init__(self, study: Study, asked: Asked, folder: Path, device: str) -> None:
        self._study, self._asked, self._folder, self._device = study, asked, folder, device
        self._jobs: list[tuple[Entry, int | None]] = [(entry, None) for entry in study.shared]
        self._jobs += [(entry, seed) for seed in range(asked.seeds) for entry in study.entries]
        self._minutes_per_share = asked.minutes / sum(entry.share for entry, _ in self._jobs)

    def run_all(self) -> list[Finished]:
        finished, paces = [], dict[str, int]()
        for number, (entry, seed) in enumerate(self._jobs, 1):
            is_paced = self._study.equal_steps and seed is not None
            run = self._run_of(entry.row, entry.where, seed)
            if not run.results.exists():
                console.print(f"Run {number} of {len(self._jobs)}.")
                self._run(entry, seed, run, paces.get(entry.scene) if is_paced else None)
            finished.append(Finished(entry, seed, run, run.read_results()))
            if is_paced:
                paces.setdefault(entry.scene, finished[-1].results["steps"])
        shutil.rmtree(self._folder / _TAUGHT, ignore_errors=True)  # gigabytes
        return finished

    def _run_of(self, row: str, scene: str, seed: int | None) -> Run:
        name = f"shared {row}" if seed is None else f"{row} in {scene} seed {seed}"
        return Run(self._folder / "runs" / re.sub(r"\W+", "-", name))

    def _run(self, entry: Entry, seed: int | None, run: Run, steps: int | None) -> None:
        if entry.method in BASELINES:
            tested = self._tested(entry, *self._baseline(entry))
            run.write_results({"steps": 0, "seconds": 0.0} | tested)
            return
        request = Request(
            method=entry.method,
            task=entry.task,
            scene=entry.scene,
            robot=entry.robot,
            budget=Budget(steps=steps) if steps else Budget(entry.share * self._minutes_per_share),
            seed=seed or 0,
            data=self._data_of(entry),
            model=self._model_of(entry),
            settings=entry.settings,
        )
        if run.has_checkpoint():
            request = Request(method=entry.method)
        elif run.folder.exists():
            shutil.rmtree(run.folder)  # stopped before it had learned anything
        with learned(request, run.folder, run.has_checkpoint(), self._device) as trained:
            if trained is None:
                raise InputError("a study runs in one process; start it without torchrun")
            spent = {"steps": trained.position.steps, "seconds": trained.position.seconds}
            run.write_results(spent | ({} if seed is None else self._scores(entry, trained)))

    def _baseline(self, entry: Entry) -> tuple[PolicyMaker, AnyTrial]:
        task = task_of(self._study.entries[0].method)
        if task == "route":
            return ROUTE_BASELINES[entry.method], RouteTrial()
        if task == "driving":
            return open_driver(entry.method, entry.scene, {}, "test")
        return open_policy(entry.method, entry.scene, entry.robot, SceneOptions(), "test", task)

    def _model_of(self, entry: Entry) -> Path | None:
        if entry.task == "route":
            return self._folder / "runs"
        return self._run_of(entry.model, "", None).folder if entry.model else None

    def _data_of(self, entry: Entry) -> tuple[Path, ...]:
        if not entry.taught:
            return tuple(map(Path, self._asked.data or [])) if entry.takes_data else ()
        store = self._folder / _TAUGHT / re.sub(r"\W+", "-", entry.where)
        count = next(n for n in itertools.count(entry.taught) if training_count(n) >= entry.taught)
        if not (store / MANIFEST).exists() or len(EpisodeStore(store)) < count:
            shutil.rmtree(store, ignore_errors=True)
            task = open_driver("expert", entry.scene, dict(entry.settings["cone"]), "train")[
                1
            ].task(32)
            collect(
                task, Nudged(Expert(task), task, ImitationSettings.nudged), "expert", count, store
            )
        return (store,)

    def _scores(self, entry: Entry, trained: Trained) -> dict[str, Any]:
        networks, config, episodes = trained.networks, trained.config, self._asked.episodes
        if isinstance(networks, Agent | RouteDriver):
            return self._tested(entry, maker_of(networks), trial_of(config, trained.scene))
        assert isinstance(trained.scene, Scene)
        if isinstance(networks, Probe):
            return {"probe": judge_probe(networks, trained.scene, episodes)}
        model: Any = networks.get_submodule("world_model")
        return {"dreams": dream_errors(model, held_out_episodes(config, trained.scene, episodes))}

    def _tested(self, entry: Entry, make: PolicyMaker, own: AnyTrial) -> dict[str, Any]:
        if isinstance(own, RouteTrial):
            trials = {name: RouteTrial(test.level or 0) for name, test in entry.columns.items()}
            scored = {
                name: score(make, each, self._asked.episodes) for name, each in trials.items()
            }
            return {"policies": scored}
        if not isinstance(own, Trial):
            return {
                "policies": dict.fromkeys(entry.columns, score(make, own, self._asked.episodes))
            }

        def summaries(stack: str) -> dict[str, Any]:
            found = {}
            for column, test in entry.columns.items():
                scene = load_scene(test.scene, own.scene.robot, split="test")
                trial = replace(
                    own, scene=scene, level=test.level, odometry=test.odometry, stack=stack
                )
                found[column] = evaluate(make, trial, self._asked.episodes).summary
            return found

        stacks = {row: summaries(stack) for row, stack in entry.stacks.items()}
        return {"policies": summaries("plain")} | ({"stacks": stacks} if stacks else {})
