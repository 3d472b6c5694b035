"""A run's report: of a policy, a world model, a probe or a network of perception."""

from dataclasses import asdict
from typing import Any

import numpy as np
import torch

from passerby.core.route import LEVELS
from passerby.core.settings import RunConfig
from passerby.methods.ditto import Rewards
from passerby.models.agents import Agent
from passerby.models.latent import LatentAgent
from passerby.models.probe import Probe
from passerby.models.world_model import WorldModel
from passerby.rollout.driving import Driven, DrivingTrial
from passerby.rollout.evaluate import EXAMPLES, Evaluation, PolicyMaker, Trial
from passerby.rollout.learned import policy_of
from passerby.rollout.play import Played
from passerby.rollout.route import Followed, RouteTrial
from passerby.rollout.social import SOCIAL_METRICS
from passerby.scenes.model import Label
from passerby.store.episodes import Episode
from passerby.store.run import Run
from passerby.studies import video
from passerby.studies.curves import plot_curves, plot_dream_errors
from passerby.studies.dream_error import CONTEXT, headline
from passerby.studies.dream_video import dream_frames, policy_dream_frames
from passerby.studies.pages import picture_url, png_url, video_url, write_page
from passerby.studies.road_view import view_of
from passerby.studies.route_view import RouteView, record_routes
from passerby.studies.top_view import TopView

Judged = tuple[dict[str, Any] | None, list[Episode]]
"""`dream_errors`, if any episode was long enough, and some of the episodes."""

_VIDEOS, _MOST_FRAMES = 4, 200
_LABEL_COLOURS = {
    Label.BACKGROUND: (205, 225, 245),
    Label.WALL: (110, 115, 125),
    Label.OBSTACLE: (22, 104, 201),
    Label.PERSON: (226, 113, 29),
    Label.GOAL: (43, 168, 74),
    Label.FLOOR: (225, 222, 212),
    Label.CEILING: (170, 160, 190),
}


def write_policy_report(
    run: Run,
    config: RunConfig,
    agent: Agent,
    trial: Trial,
    evaluations: dict[str, Evaluation],
    rewards: Rewards | None = None,
) -> None:
    """`evaluations` are by the name of the policy, and start with the agent's own."""
    own = next(iter(evaluations.values()))
    count = min(_VIDEOS if config.task == "camera" else EXAMPLES, len(own.outcomes))
    filmed = list(video.record(lambda _: policy_of(agent), trial, count))
    dream = None
    if isinstance(model := getattr(agent, "world_model", None), WorldModel) and config.sees_images:
        longest = max(
            (played.episode for played in filmed), key=lambda episode: len(episode["action"])
        )
        dream = video_url(dream_frames(model, longest))
    _write(
        run,
        config,
        "policy.html",
        f"{config.method} in {config.scene}",
        own=own.summary,
        summaries={name: evaluation.summary for name, evaluation in evaluations.items()},
        videos=[
            (_caption(p), video_url(video.episode_frames(trial, p, _hurry(p))))
            for p in filmed[:_VIDEOS]
        ],
        trajectories=[
            (_caption(p), _trajectory_url(trial, p)) for p in filmed + own.examples[count:]
        ],
        social=SOCIAL_METRICS,
        dream=dream,
        rewards=rewards,
    )


def write_driving_report(
    run: Run,
    config: RunConfig,
    agent: Agent,
    trial: DrivingTrial,
    summaries: dict[str, dict[str, Any]],
    taught: list[Episode],
    rewards: Rewards | None = None,
) -> None:
    """`summaries` start with the agent's own. Its dreams start from the `taught` episodes."""
    own = next(iter(summaries.values()))
    filmed = list(
        video.record_drives(lambda _: policy_of(agent), trial, min(EXAMPLES, own["episodes"]))
    )
    ends = (view_of(each, 400).driving(each, len(each.episode["action"]), 0) for each in filmed)
    dreams = []
    if isinstance(agent, LatentAgent) and config.sees_images:
        dreams = [("", video_url(policy_dream_frames(agent, episode))) for episode in taught]
    _write(
        run,
        config,
        "driving.html",
        f"{config.method} in {config.scene}",
        own=own,
        summaries=summaries,
        videos=[
            (_caption(each), video_url(video.drive_frames(trial, each)))
            for each in filmed[:_VIDEOS]
        ],
        trajectories=list(zip(map(_caption, filmed), map(picture_url, ends), strict=True)),
        dreams=dreams,
        rewards=rewards,
    )


def write_route_report(
    run: Run, config: RunConfig, make: PolicyMaker, levels: list[dict[str, dict[str, Any]]]
) -> None:
    """`levels` hold summaries by the name of the policy, starting with the driver's own."""
    own = next(iter(levels[-1].values()))
    filmed = list(record_routes(make, RouteTrial(), min(_VIDEOS, own["episodes"])))
    ends = (RouteView(each, 400).above(len(each.episode["action"])) for each in filmed)
    _write(
        run,
        config,
        "route.html",
        f"{config.method} on routes in {config.scene}",
        own=own,
        levels=dict(zip(LEVELS, levels, strict=True)),
        videos=[(_caption(e), video_url(video.route_frames(e, _hurry(e)))) for e in filmed],
        trajectories=list(zip(map(_caption, filmed), map(picture_url, ends), strict=True)),
    )


def write_model_report(
    run: Run, config: RunConfig, model: WorldModel, judged: list[Judged]
) -> None:
    """`judged` are the simulated episodes, then the recordings, as far as the run had each."""
    architecture = config.world_model.architecture
    names = [config.scene] * config.simulated + ["recordings"] * bool(config.data)
    parts = []
    for name, (errors, episodes) in zip(names, judged, strict=True):
        longest = sorted(episodes, key=lambda episode: -len(episode["action"]))[:_VIDEOS]
        dreams = [("", video_url(dream_frames(model, episode))) for episode in longest]
        plot = errors and png_url(plot_dream_errors({architecture: errors}))
        parts.append((name, errors and headline(errors), plot, dreams))
    title = f"World model ({architecture}) of {' and '.join(names)}"
    _write(run, config, "model.html", title, parts=parts)


@torch.no_grad()
def write_probe_report(
    run: Run, config: RunConfig, probe: Probe, errors: dict[str, Any], episodes: list[Episode]
) -> None:
    busiest = [(each["labels"] == Label.PERSON).sum(axis=(1, 2)).argmax() for each in episodes]
    image, labels, depth = (
        np.stack([each[name][at] for each, at in zip(episodes, busiest, strict=True)])
        for name in ("image", "labels", "depth")
    )
    decoded_depth, logits = (each.numpy() for each in probe(torch.from_numpy(image)))
    colours = np.array([_LABEL_COLOURS[label] for label in Label])
    greys = [np.repeat(255 / (1 + each[..., None] / 3), 3, -1) for each in (depth, decoded_depth)]
    rows = image, colours[labels], colours[logits.argmax(-1)], *greys
    sheet = np.vstack([np.hstack(list(row)) for row in rows]).astype(np.uint8)
    title = f"Probe of {config.probed or 'its own'} features in {config.scene}"
    _write(run, config, "probe.html", title, errors=errors, sheet=picture_url(sheet))


def write_perception_report(
    run: Run, config: RunConfig, scores: dict[str, Any], plot: bytes
) -> None:
    tested = f"the held-out part of {config.scene}" if config.data else "unseen towns and weather"
    title = f"{config.method} in {config.scene}"
    _write(run, config, "perception.html", title, scores=scores, plot=png_url(plot), tested=tested)


def write_locator_report(run: Run, config: RunConfig, errors: dict[str, Any]) -> None:
    _write(run, config, "locator.html", "Locator of far people", errors=errors)


def _write(run: Run, config: RunConfig, template: str, title: str, **values: Any) -> None:
    metrics = run.read_metrics()
    values |= {"last": metrics[-1] if metrics else None, "curves": png_url(plot_curves(metrics))}
    write_page(run.report, template, title, asdict(config), dream_context=CONTEXT, **values)


def _hurry(played: Played | Followed) -> int:
    """A long episode is shown faster; the clock in its corner says how much."""
    return len(played.episode["action"]) // _MOST_FRAMES + 1


def _caption(played: Played | Driven | Followed) -> str:
    return f"Episode {played.number}: {video.ENDINGS[played.outcome]}"


def _trajectory_url(trial: Trial, played: Played) -> str:
    steps = len(played.episode["action"])
    return picture_url(TopView(trial, played, side=400).at(steps, trail=steps))
