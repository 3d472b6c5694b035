"""What world models learn by. A batch has the fields of stored episodes, with nearness in place of
distances; `view`, `room` and `labels` are there only if the model may learn from them."""

import torch
from torch import Tensor

from passerby.models.code_model import CodeModel
from passerby.models.distributions import divergence
from passerby.models.gru_model import OUTLOOK
from passerby.models.images import to_unit
from passerby.models.state_space import Followed, StateSpaceModel
from passerby.models.transformer_model import TransformerWorldModel
from passerby.models.world_model import Belief, Seen, WorldModel, last_actions
from passerby.scenes.model import Label

Batch = dict[str, Tensor]
Losses = dict[str, Tensor]

WEIGHTS = {
    **{"view": 10.0, "image": 15.0, "kl": 0.001},
    **{"room": 1.0, "latent": 0.1, "motion": 0.1},
    **{"geometry": 2000.0, "reckoning": 100.0, "prior": 1.0, "posterior": 0.1},
    **{"reward": 1.0, "continues": 1.0},
}
PAPER_TRANSFORMER_WEIGHTS = {"image": 1.0, "next_image": 1.0, "motion": 1 / 625, "kl": 0.001}
PAPER_STATE_SPACE_WEIGHTS = {
    "image": 64 * 64 * 3 / 2,
    "reckoning": 2.5,
    "prior": 0.8,
    "posterior": 0.2,
}
FREE_NATS = 1.0


def weighted(losses: Losses, weights: dict[str, float]) -> Tensor:
    return torch.stack([weights[name] * loss for name, loss in losses.items()]).sum()


def vision_losses(model: WorldModel, batch: Batch) -> Losses:
    """From unrelated frames: a variational autoencoder whose code must also tell how near things
    are. Decoding is dear, so only the first frames are decoded."""
    code, kl = _drawn_code(model, batch["image"])
    shown = {name: values[: model.settings.decoded] for name, values in batch.items()}
    image = _image_error(model, code[: model.settings.decoded], shown).mean()
    losses = (
        {"view": _known_error(model.view(code), batch["view"]).mean()} if "view" in batch else {}
    )
    return losses | {"image": image, "kl": kl.mean()}


def dynamics_losses(model: WorldModel, batch: Batch) -> Losses:
    """From [B, T, ...] windows of one episode each, whose frames are already encoded."""
    seen, valid = _seen(batch["code"], batch), batch["valid"]
    if isinstance(model, StateSpaceModel):
        return state_space_losses(model, model.follow(seen), seen, batch, valid, valid[:, 1:])
    assert isinstance(model, TransformerWorldModel)
    belief = model.follow(seen)
    guess, losses = _guesses(model, belief, batch), {}
    if "room" in batch:
        losses["room"] = _mean(_known_error(model.room(belief), batch["room"]), valid)
    return losses | {
        "latent": _mean((guess.code - seen.code[:, 1:]).square(), valid[:, 1:]),
        "motion": _mean(_motion_error(guess.goal, guess.velocity, seen), valid[:, 1:]),
    }


def outlook_losses(
    model: CodeModel, belief: Belief, seen: Seen, first: Tensor, error: Tensor
) -> Losses:
    """From [T, B, ...] frames, of which `first` marks those that start an episode, and the `error`
    of the outlook. Predicting the next frame is for dreams alone, and changes no belief."""
    before = Belief(*(part[:-1].detach() for part in belief))
    guess, follows = model.predict(before, seen.last_action[1:]), ~first[1:]
    motion = torch.cat([guess.goal - seen.goal[1:], guess.velocity - seen.velocity[1:]], -1)
    return {
        "geometry": error[..., : -OUTLOOK["way"]].square().mean(),
        "way": error[..., -OUTLOOK["way"] :].square().mean(),
        "latent": _mean((guess.code - seen.code[1:].detach()).float().square(), follows),
        "motion": _mean(motion.square(), follows),
    }


def state_space_losses(
    model: StateSpaceModel,
    followed: Followed,
    seen: Seen,
    batch: Batch,
    valid: Tensor,
    follows: Tensor,
    free_nats: float = FREE_NATS,
) -> Losses:
    """`valid` [B, T] marks real steps, and `follows` [B, T - 1] those after the first that go on
    from the step before."""
    (belief, posterior), losses = followed, {}
    prior = model.prior_odds(belief.history)
    if "room" in batch:
        truth = torch.cat([batch["view"], batch["room"]], -1)
        losses["geometry"] = _mean(_known_error(model.geometry(belief), truth), valid)
    before = seen.goal[:, :-1], seen.velocity[:, :-1], seen.last_action[:, 1:]
    motion = model.motion(*before, belief.history[:, 1:])
    return losses | {
        "code": _mean((model.code_of(belief) - seen.code).square(), valid),
        "reckoning": _mean((1 + _motion_error(*motion, seen)).log(), follows),  # goals can jump
        "prior": _mean(divergence(posterior.detach(), prior).clamp(min=free_nats), valid),
        "posterior": _mean(divergence(posterior, prior.detach()).clamp(min=free_nats), valid),
    }


def paper_losses(model: WorldModel, batch: Batch) -> Losses:
    """From [B, T, ...] windows of images: NavDreams' losses, which train all parts at once."""
    valid = batch["valid"]
    if isinstance(model, StateSpaceModel):
        seen = _seen(model.encode(batch["image"])[0], batch)
        followed = model.follow(seen)
        losses = state_space_losses(model, followed, seen, batch, valid, valid[:, 1:], 0.0)
        del losses["code"]
        image = _image_error(model, model.code_of(followed.belief), batch)
        return {"image": _mean(image, valid)} | losses
    assert isinstance(model, TransformerWorldModel)
    code, kl = _drawn_code(model, batch["image"])
    seen = _seen(code, batch)
    guess = _guesses(model, model.follow(seen), batch)
    later = {name: values[:, 1:] for name, values in batch.items()}
    return {
        "image": _mean(_image_error(model, code, batch), valid),
        "next_image": _mean(_image_error(model, guess.code, later), later["valid"]),
        "motion": _mean(_motion_error(guess.goal, guess.velocity, seen), later["valid"]),
        "kl": _mean(kl, valid),
    }


def _seen(code: Tensor, batch: Batch) -> Seen:
    return Seen(code, batch["goal"], batch["velocity"], last_actions(batch["action"][:, :-1]))


def _drawn_code(model: WorldModel, images: Tensor) -> tuple[Tensor, Tensor]:
    """And each element's nats from a standard normal."""
    mean, log_variance = model.encode(images)
    code = mean + torch.randn_like(mean) * (log_variance / 2).exp()
    return code, (mean.square() + log_variance.exp() - log_variance - 1) / 2


def _guesses(model: TransformerWorldModel, belief: Belief, batch: Batch) -> Seen:
    """At frames 1 to T - 1, each from those before it."""
    return model.predict(Belief(*(part[:, :-1] for part in belief)), batch["action"][:, :-1])


def _image_error(model: WorldModel, code: Tensor, batch: Batch) -> Tensor:
    error = (model.decode(code) - to_unit(batch["image"])).square()
    if "labels" not in batch:
        return error
    return error * (1 + model.settings.person_weight * (batch["labels"] == Label.PERSON))[..., None]


def _known_error(guess: Tensor, truth: Tensor) -> Tensor:
    """Recordings have NaN for what only a simulator knows."""
    return ((guess - truth.nan_to_num()) * ~truth.isnan()).square()


def _motion_error(goal: Tensor, velocity: Tensor, seen: Seen) -> Tensor:
    return torch.cat([goal - seen.goal[:, 1:], velocity - seen.velocity[:, 1:]], -1).square()


def _mean(error: Tensor, valid: Tensor) -> Tensor:
    """Of [B, T, ...], over the steps that the [B, T] mask marks."""
    per_step = error.reshape(*valid.shape, -1).mean(dim=-1)
    return (per_step * valid).sum() / valid.sum().clamp(min=1)
