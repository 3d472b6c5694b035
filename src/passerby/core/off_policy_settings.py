"""The settings that `sac`, `ddpg` and `rddrl` share."""

from dataclasses import dataclass

from passerby.core.errors import InputError, require_ranges


@dataclass(frozen=True)
class OffPolicySettings:
    """The actor and critics of sac, ddpg and rddrl, and their replay."""

    width: int = 128
    """Units in each hidden layer."""
    actor_layers: int = 2
    """Hidden layers."""
    critic_layers: int = 2
    """Hidden layers."""
    split_critic: bool = False
    """Half of a critic's first layer sees only the state, and half only the action."""
    envs: int = 32
    """Environments that take one step together."""
    updates: int = 1
    """Of the critics, after each such step. The actor has half as many."""
    replay: int = 400_000
    """Most steps to keep."""
    batch: int = 256
    """Steps per gradient."""
    look_ahead: int = 3
    """Steps of reward in a critic's target."""
    learning_rate: float = 2e-3
    """At the start; it falls to 0."""
    discount: float = 0.99
    """Per step."""
    target_rate: float = 0.02
    """The share by which the target networks follow, in each update."""
    noise: float = 0.4
    """ddpg's exploration, as a share of the actions' reach, at the start; it falls to a quarter."""
    collision_penalty: float = 700.0
    """Training cost of a collision, beside the task's own."""

    def check(self) -> None:
        most = {"width": 4096, "actor_layers": 8, "critic_layers": 8, "envs": 8192}
        most |= {"replay": 50_000_000, "batch": 65_536, "look_ahead": 16, "updates": 64}
        shares = dict.fromkeys(("learning_rate", "discount", "target_rate", "noise"), 1)
        require_ranges(self, "--off-policy", most, shares | {"collision_penalty": 100_000})
        if self.replay < 64 * self.envs:
            raise InputError(
                "--off-policy.replay must hold 64 steps of each of --off-policy.envs; "
                f"give at least {64 * self.envs}, or fewer environments"
            )
