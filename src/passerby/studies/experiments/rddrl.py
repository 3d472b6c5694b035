"""What each part of our reading of RDDRL is worth."""

from typing import Any

from passerby.core.route import LEVELS
from passerby.studies.experiments.design import ABOVE, BELOW, Claim, Curve, Entry, Study, Test

_TESTS = {name: Test("town", level) for level, name in enumerate(LEVELS)}
_LONG, _TRAFFIC = LEVELS[2:], LEVELS[3:]
_ABLATIONS: dict[str, dict[str, Any]] = {
    "rddrl": {},
    "no deduction": {"weight": 0.0},
    **{f"no {part}": {"without": part} for part in ("memory", "places", "labels", "odometry")},
}
_SENSES = {"place": 6, "segmenter": 10, "odometry": 8}  # shares of the budget
_SHARE = 4


def _entry(row: str, method: str, share: float = _SHARE, **settings: Any) -> Entry:
    return Entry(row, method, "town", task="route", settings=settings, share=share, tests=_TESTS)


STUDIES = {
    "deduction": Study(
        "RDDRL without each of its parts, and SAC and DDPG on the same inputs",
        "All take the same three senses, and then learn for the same time. Each ablation learns "
        "without its part. They are tested in unseen towns and weather.",
        shared=tuple(Entry(name, name, "town", share=share) for name, share in _SENSES.items()),
        entries=(
            *(_entry(row, "rddrl", rddrl=settings) for row, settings in _ABLATIONS.items()),
            *(_entry(method, method) for method in ("sac", "ddpg")),
            _entry("planner", "planner", share=0),
        ),
        claims=(
            *(
                Claim(f"RDDRL succeeds more often than {name}", "rddrl", row, ABOVE, _LONG)
                for row, name in [("sac", "SAC"), ("ddpg", "DDPG")]
                + [(row, f"with {row}") for row in list(_ABLATIONS)[1:]]
            ),
            Claim(
                "It collides less than SAC", "rddrl", "sac", BELOW, _TRAFFIC, measure="collision"
            ),
            Claim(
                "It steers more smoothly than SAC", "rddrl", "sac", BELOW, measure="steering_rate"
            ),
        ),
        measures=("collision", "steering_rate", "out_of_lane"),
        curve=Curve("return", "Reward of an episode", "The planner drives for the first tenth."),
    ),
}
