"""How far a world model's dreams are from what happened (NavDreams, section V-E1)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from passerby.core.errors import InputError
from passerby.models.images import to_unit
from passerby.models.world_model import WorldModel
from passerby.scenes.model import Label
from passerby.store.episodes import Episode

CONTEXT, LENGTH = 16, 48  # frames watched, and then dreamed
HEADLINE_STEPS = 1, 8, 16, 48

_BATCH = 8


@torch.no_grad()
def dream_errors(
    model: WorldModel, episodes: Iterable[Episode], context: int = CONTEXT, length: int = LENGTH
) -> dict[str, Any]:
    """Mean squared errors. Those under `image` and `goal` are lists by steps dreamed, which end
    with the longest episode; `counts` says how many episodes each is the mean of."""
    errors: dict[tuple[str, str], list[Tensor]] = defaultdict(list)
    sums: dict[str, Tensor] = defaultdict(lambda: torch.zeros(2))
    for batch in _batches(episodes, context, length):
        dreamed = batch["valid"][:, context:]
        for kind, guesses in _guesses(model, batch, context).items():
            truth = (to_unit(batch["image"]) if kind == "image" else batch["goal"])[:, context:]
            for name, guess in guesses.items():
                error = (guess - truth).square().flatten(2).mean(-1)
                errors[kind, name].append(error.masked_fill(~dreamed, torch.nan))
        for name, picked in _reconstruction_errors(model, batch):
            sums[name] += torch.tensor([picked.sum(), picked.numel()])
    if not errors:
        raise InputError(
            f"no held-out episode has more than the {context} frames that a dream starts from; "
            "lower --context, or give more episodes: a store of one holds none out"
        )
    counts = (~torch.cat(errors["image", "dream"]).isnan()).sum(0)
    result: dict[str, Any] = {"episodes": int(counts[0]), "counts": counts[counts > 0].tolist()}
    for (kind, name), parts in errors.items():
        result.setdefault(kind, {})[name] = torch.cat(parts).nanmean(0)[counts > 0].tolist()
    return result | {
        "reconstruction": {name: float(s[0] / s[1]) for name, s in sums.items() if s[1]}
    }


def headline(errors: dict[str, Any]) -> dict[str, Any]:
    """The image errors at a few steps."""
    steps = [step for step in HEADLINE_STEPS if step <= len(errors["counts"])]
    by_step = {
        str(n): {name: curve[n - 1] for name, curve in errors["image"].items()} for n in steps
    }
    return {
        "episodes": errors["episodes"],
        "error_at": by_step,
        "reconstruction": errors["reconstruction"],
    }


def _guesses(
    model: WorldModel, batch: dict[str, Tensor], context: int
) -> dict[str, dict[str, Tensor]]:
    """The dream, the dream with wrong actions, and two bounds that need no model."""
    seen = [batch[name][:, :context] for name in ("image", "goal", "velocity")]
    true = batch["action"]
    wrong = torch.cat([true[:, : context - 1], _wrong(true[:, context - 1 :], model.limits)], 1)
    guesses = {
        "image": {"last_frame": to_unit(seen[0][:, -1:]), "constant": torch.tensor(0.5)},
        "goal": {"last_frame": seen[1][:, -1:], "constant": torch.tensor(0.0)},
    }
    for name, actions in {"wrong_actions": wrong, "dream": true}.items():
        belief = model.dream(seen[0], seen[1], seen[2], actions)
        images = model.decode(model.code_of(belief)[:, context:]).clamp(0, 1)
        guesses["image"] = {name: images} | guesses["image"]
        guesses["goal"] = {name: belief.goal[:, context:]} | guesses["goal"]
    return guesses


def _wrong(actions: Tensor, limits: Tensor) -> Tensor:
    """Commands that a model has met, but not these: it turns where the robot drove, and drives
    where the robot turned. A car brakes where it sped up, and steers further left."""
    if actions.shape[-1] == 2:
        return torch.stack([-actions[..., 0], actions[..., 1] + 0.1], -1)
    forward, sideways, turn = (actions / limits).unbind(-1)
    return torch.stack([turn.abs(), -sideways, forward.clamp(-1, 1)], -1) * limits


def _reconstruction_errors(
    model: WorldModel, batch: dict[str, Tensor]
) -> Iterator[tuple[str, Tensor]]:
    """Each pixel's, while the model watches. `people_left_out` is the error on people's pixels
    of an image that is perfect, except that nobody is in it."""
    belief = model.dream(batch["image"], batch["goal"], batch["velocity"], batch["action"])
    truth = to_unit(batch["image"])
    error = (model.decode(model.code_of(belief)).clamp(0, 1) - truth).square().mean(-1)
    yield "all_pixels", error[batch["valid"]]
    if "labels" in batch:
        people = (batch["labels"] == Label.PERSON) & batch["valid"][..., None, None]
        yield "people", error[people]
        if "without_people" in batch:
            yield (
                "people_left_out",
                (to_unit(batch["without_people"][people]) - truth[people]).square(),
            )


def _batches(episodes: Iterable[Episode], context: int, length: int) -> Iterator[dict[str, Tensor]]:
    """[B, context + length, ...], with one action fewer. What pads an episode is not `valid`."""
    usable, frames = (each for each in episodes if len(each["image"]) > context), context + length
    while group := list(islice(usable, _BATCH)):
        batch = {"valid": np.arange(frames) < np.array([[len(each["image"])] for each in group])}
        for name in {"image", "goal", "velocity", "action", "labels", "without_people"} & set(
            group[0]
        ):
            rows = np.arange(frames - (name == "action"))
            batch[name] = np.stack([each[name].take(rows, axis=0, mode="clip") for each in group])
        yield {name: torch.from_numpy(values) for name, values in batch.items()}
