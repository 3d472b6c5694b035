"""A whole run: train, evaluate and report."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from passerby.apps.judging import (
    FRAMES,
    held_out_episodes,
    held_out_recordings,
    judge_probe,
    judge_rewards,
    taught_episodes,
)
from passerby.apps.learn import Trained, learned
from passerby.apps.perception_run import judge_perceiver
from passerby.apps.policies import BASELINES
from passerby.apps.request import Request
from passerby.apps.route_policies import ROUTE_BASELINES
from passerby.core.errors import require_whole
from passerby.core.progress import console
from passerby.core.route import LEVELS
from passerby.core.settings import RunConfig
from passerby.methods.locator import locator_errors
from passerby.models.agents import Agent
from passerby.models.imitation import LatentPupil
from passerby.models.probe import Probe
from passerby.models.world_model import WorldModel
from passerby.perception.catalog import Perceiver
from passerby.perception.locator import LocatorNetwork
from passerby.rollout import held_out
from passerby.rollout.driving import DrivingTrial, evaluate_driver
from passerby.rollout.evaluate import MAX_EPISODES, USUAL_EPISODES, PolicyMaker, evaluate
from passerby.rollout.route import RouteTrial, evaluate_routes
from passerby.rollout.route_driver import RouteDriver, maker_of
from passerby.rollout.trials import TEACHERS, trial_of
from passerby.scenes.scene import Scene
from passerby.store.episodes import Episode
from passerby.studies import report
from passerby.studies.dream_error import CONTEXT, dream_errors, headline

_MODEL_EPISODES = 100
_ROUTES = 100  # of each level
_SKELETONS = 20_000


def train(
    request: Request, out: Path | None, resume: bool, episodes: int | None, device: str = "cpu"
) -> dict[str, Any] | None:
    """Returns the final evaluation over `episodes` test episodes, and where the run is. Under
    torchrun, only rank 0 writes and returns anything."""
    if episodes is not None:
        require_whole("--episodes", episodes, 1, MAX_EPISODES)
    with learned(request, out, resume, device) as trained:
        if trained is None:
            return None
        run, networks, at = trained.run, trained.networks, trained.position
        if isinstance(networks, Agent):
            result = _finish_policy(trained, networks, episodes)
        elif isinstance(networks, RouteDriver):
            result = _finish_route(trained, networks, episodes or _ROUTES)
        elif isinstance(networks, Perceiver):
            result, plot = judge_perceiver(networks, trained.config, episodes)
            _write_results(trained, perception=result)
            report.write_perception_report(run, trained.config, result, plot())
        elif isinstance(networks, LocatorNetwork):
            _write_results(trained, locator=(result := locator_errors(networks, _SKELETONS)))
            report.write_locator_report(run, trained.config, result)
        elif isinstance(networks, Probe):
            result = _finish_probe(trained, networks, episodes or _MODEL_EPISODES)
        else:
            result = _finish_model(
                trained, networks.get_submodule("world_model"), episodes or _MODEL_EPISODES
            )
        spent = {"run": str(run.folder), "steps": at.steps, "seconds": at.seconds, "success": None}
        return spent | result | {"seed": trained.config.seed, "report": str(run.report)}


def _contestants(config: RunConfig, networks: Agent | RouteDriver) -> dict[str, PolicyMaker]:
    known = ROUTE_BASELINES if config.task == "route" else BASELINES
    blind, informed = "coast" if config.task == "driving" else "straight", TEACHERS[config.task]
    return {
        config.method: maker_of(networks),
        f"{blind} (sees nothing)": known[blind],
        f"{informed} (sees the true state)": known[informed],
    }


def _finish_policy(trained: Trained, agent: Agent, episodes: int | None) -> dict[str, Any]:
    run, config = trained.run, trained.config
    trial, contestants = trial_of(config, trained.scene), _contestants(config, agent)
    dreamed: dict[str, Any] = {}
    if isinstance(agent, LatentPupil):
        dreamed["rewards"] = judge_rewards(agent, config, trial, episodes or USUAL_EPISODES)
    assert not isinstance(trial, RouteTrial)
    if isinstance(trial, DrivingTrial):
        summaries = {
            name: evaluate_driver(make, trial, episodes, title=name.split()[0])
            for name, make in contestants.items()
        }
        _write_results(trained, policies=summaries, **dreamed)
        taught = list(taught_episodes(trial, 2))
        report.write_driving_report(run, config, agent, trial, summaries, taught, **dreamed)
        return summaries[config.method] | dreamed
    evaluations = {
        name: evaluate(make, trial, episodes or USUAL_EPISODES, title=name.split()[0])
        for name, make in contestants.items()
    }
    summaries = {name: each.summary for name, each in evaluations.items()}
    _write_results(trained, policies=summaries, **dreamed)
    report.write_policy_report(run, config, agent, trial, evaluations, **dreamed)
    return summaries[config.method] | dreamed


def _finish_route(trained: Trained, driver: RouteDriver, episodes: int) -> dict[str, Any]:
    method, contestants = trained.config.method, _contestants(trained.config, driver)
    levels = [
        {
            name: evaluate_routes(make, RouteTrial(level), episodes, title=name.split()[0])
            for name, make in contestants.items()
        }
        for level in range(len(LEVELS))
    ]
    _write_results(trained, policies=levels[-1], levels=levels)
    report.write_route_report(trained.run, trained.config, contestants[method], levels)
    return levels[-1][method] | {"success_by_level": [each[method]["success"] for each in levels]}


def _finish_model(trained: Trained, model: Any, episodes: int) -> dict[str, Any]:
    assert isinstance(model, WorldModel) and isinstance(trained.scene, Scene)
    config = trained.config
    judged = {"dreams": _judged(model, held_out_episodes(config, trained.scene, episodes))}
    if config.simulated and config.data:
        recordings = held_out_recordings(config, list(config.data), episodes)
        judged["recordings"] = _judged(model, recordings)
    _write_results(trained, **{name: errors for name, (errors, _) in judged.items()})
    report.write_model_report(trained.run, config, model, list(judged.values()))
    own, *more = (headline(errors) if errors else {"episodes": 0} for errors, _ in judged.values())
    return own | ({"recordings": more[0]} if more else {})


def _judged(model: WorldModel, unseen: Iterator[Episode]) -> report.Judged:
    usable = (episode for episode in unseen if len(episode["image"]) > CONTEXT)
    if not (shown := list(islice(usable, 16))):
        console.print(
            f"Not scored: no held-out episode has over {CONTEXT} frames. "
            "A store of one holds none out."
        )
    return dream_errors(model, chain(shown, usable)) if shown else None, shown


def _finish_probe(trained: Trained, probe: Probe, episodes: int) -> dict[str, Any]:
    assert isinstance(trained.scene, Scene)
    errors = judge_probe(probe, trained.scene, episodes)
    _write_results(trained, probe=errors)
    shown = list(held_out.simulated(trained.scene, 8, FRAMES, depth=True))
    report.write_probe_report(trained.run, trained.config, probe, errors, shown)
    return errors


def _write_results(trained: Trained, **scores: Any) -> None:
    at = trained.position
    trained.run.write_results({"steps": at.steps, "seconds": at.seconds} | scores)
