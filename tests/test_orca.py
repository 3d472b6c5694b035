import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby import InputError
from passerby.sim.orca import new_velocities

SETTINGS = {
    "radius": 0.5,
    "max_speed": 2.0,
    "neighbor_dist": 10.0,
    "max_neighbors": 10,
    "time_horizon": 2.0,
    "time_horizon_obst": 2.0,
    "time_step": 0.25,
}
ALONE = {"position": [[0, 0]], "velocity": [[1, 0]], "pref_velocity": [[1, 0]]}


def test_every_sound_reference_case_is_met(data):
    checked = infeasible = 0
    for case in json.loads((data / "crowd/orca_cases.json").read_text())["cases"]:
        agents = {name: [agent[name] for agent in case["agents"]] for name in case["agents"][0]}
        found = new_velocities(**agents, obstacles=case["obstacles"], time_step=case["time_step"])
        for velocity, expected in zip(found, case["expected"], strict=True):
            if not expected["fragile"]:
                error = np.linalg.norm(velocity - expected["new_velocity"])
                assert error <= 1e-4 + 10 * expected["sensitivity"], case["id"]
                checked, infeasible = checked + 1, infeasible + expected["infeasible"]
    assert checked > 1000
    assert infeasible > 50


def test_a_wall_slows_an_agent_to_arrive_at_its_horizon():
    found = new_velocities(**ALONE, **SETTINGS, obstacles=[[[1.5, -5], [1.5, 5]]])
    np.testing.assert_allclose(found, [[0.5, 0]], atol=1e-12)


def test_overlapping_agents_each_undo_half_the_overlap_in_one_step():
    still = np.zeros((2, 2))
    found = new_velocities(
        position=[[0, 0], [0.8, 0]], velocity=still, pref_velocity=still, **SETTINGS
    )
    np.testing.assert_allclose(found, [[-0.4, 0], [0.4, 0]], atol=1e-12)


def test_a_closed_ring_is_the_same_obstacle():
    ring = [[1, -1], [2, -1], [2, 0.2], [1, 0.2]]
    found = [new_velocities(**ALONE, **SETTINGS, obstacles=[r]) for r in (ring, [*ring, ring[0]])]
    np.testing.assert_array_equal(*found)


@given(st.integers(0, 10**6))
def test_speeds_are_finite_and_within_the_limit_in_any_crush(seed):
    position, velocity, preferred = np.random.default_rng(seed).uniform(-2, 2, (3, 12, 2)).round(0)
    box = [[0.5, 0.5], [1.5, 0.5], [1.5, 1.5], [0.5, 1.5]]
    found = new_velocities(
        position=position, velocity=velocity, pref_velocity=preferred, obstacles=[box], **SETTINGS
    )
    assert (np.linalg.norm(found, axis=1) <= 2 + 1e-6).all()


@pytest.mark.parametrize(
    "change",
    [{"position": [[np.nan, 0]]}, {"radius": [1, 2]}, {"time_horizon": 0}, {"max_neighbors": -1}],
)
def test_bad_fields_are_named(change):
    with pytest.raises(InputError, match=next(iter(change))):
        new_velocities(**ALONE | SETTINGS | change)
