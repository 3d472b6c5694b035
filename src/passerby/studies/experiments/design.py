"""What a study is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Any, NamedTuple

ABOVE, BELOW, ALIKE = (0.0, inf), (-inf, 0.0), (-0.05, 0.05)


class Test(NamedTuple):
    """Where a policy is scored."""

    scene: str
    level: int | None = None  # by default the scene's test level
    odometry: str | None = None


@dataclass(frozen=True)
class Entry:
    """A run of `passerby train`, or a baseline, which takes no share of the budget."""

    row: str
    """Its line in the table of results."""
    method: str
    scene: str
    robot: str | None = None
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    model: str | None = None
    """The row of the shared run that it takes as its --model. In task route it takes all."""
    takes_data: bool = False
    """Whether it also learns from the recordings that the study is given."""
    share: float = 1.0
    """Of the budget, beside the other runs'. For runs of equal steps, their relative cost."""
    tests: Mapping[str, Test] | None = None
    """By column. By default a policy is tested in its own scene, which names the column."""
    stacks: Mapping[str, str] = field(default_factory=dict)
    """Further rows, in which the same policy is tested under a navigation stack."""
    taught: int = 0
    """Demonstrations to learn from. They are collected outside the budget, once for all the runs
    that have the same first column."""
    task: str | None = None

    @property
    def where(self) -> str:
        """What tells its runs from others of its row."""
        return next(iter(self.columns)) if self.taught else self.scene

    @property
    def columns(self) -> Mapping[str, Test]:
        return self.tests or {self.scene: Test(self.scene)}


class Claim(NamedTuple):
    """A finding, as the range in which `row` minus `factor` times `other` should lie. The
    difference is taken seed by seed."""

    finding: str
    row: str
    other: str
    band: tuple[float, float]
    columns: tuple[str, ...] = ()  # by default all that both rows have
    factor: float = 1.0
    measure: str = "success"  # for policies: success, or one of the study's `measures`
    in_each: bool = False  # must hold in each column, and not just in their mean
    floor: float = -inf  # rows that both score less say nothing


class Curve(NamedTuple):
    """A logged number to plot against the steps."""

    key: str
    heading: str
    note: str


LEVELS = Curve(
    "level", "Curriculum level", "PPO's level rises after a success and falls after a failure."
)


@dataclass(frozen=True)
class Study:
    title: str
    method: str
    """A few sentences for the report."""
    entries: tuple[Entry, ...]
    """Each is run with every seed."""
    claims: tuple[Claim, ...]
    shared: tuple[Entry, ...] = ()
    """Run once and first, for the entries to build on."""
    measures: tuple[str, ...] = ()
    """Keys of `eval` to tabulate beside success."""
    curve: Curve = LEVELS
    equal_steps: bool = False
    """Whether the first run in each scene is timed, and the others get as many steps as it took.
    Otherwise all are timed."""
