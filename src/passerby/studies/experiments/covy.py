"""The navigation experiments of Covy."""

from passerby.studies.experiments.design import ABOVE, BELOW, Claim, Curve, Entry, Study, Test

_ROOMS = "empty", "static", "dynamic"
_FAULTY = tuple(f"{room}, faulty" for room in _ROOMS)
_TESTS = {room: Test(f"room-{room}") for room in _ROOMS}
_TESTS |= {f"{room}, faulty": Test(f"room-{room}", odometry="faulty") for room in _ROOMS}

STUDIES = {
    "navigation": Study(
        "DDPG, SAC and the hybrid (Covy's Table 4 and Fig. 11)",
        "Each policy trains for the same time among moving cylinders, and is tested in all three "
        "rooms, with exact and with faulty wheel odometry. The hybrid is the same sac with AMCL.",
        entries=(
            Entry("ddpg", "ddpg", "room-dynamic", tests=_TESTS),
            Entry("sac", "sac", "room-dynamic", tests=_TESTS, stacks={"hybrid": "hybrid"}),
            Entry("straight", "straight", "room-dynamic", share=0, tests=_TESTS),
        ),
        claims=(
            Claim("SAC succeeds more often than DDPG", "sac", "ddpg", ABOVE, _ROOMS),
            Claim("SAC drives faster than DDPG", "sac", "ddpg", ABOVE, _ROOMS, measure="speed"),
            Claim("The hybrid succeeds more often than SAC", "hybrid", "sac", ABOVE, _FAULTY),
            Claim("It gets lost less often", "hybrid", "sac", BELOW, _FAULTY, measure="timeout"),
            Claim("It is at most half as fast", "hybrid", "sac", BELOW, _ROOMS, 0.5, "speed"),
        ),
        measures=("collision", "timeout", "speed"),
        curve=Curve("return", "Reward in training", "Of an episode, by the paper's rewards."),
    ),
}
