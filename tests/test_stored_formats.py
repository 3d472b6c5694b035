"""Files that a release wrote must open in every later one. Never regenerate `stored/`."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from passerby.apps.runs import read_config, trained_agent
from passerby.models.tensors import to_tensors
from passerby.sim.sensors.cone_lists import new_lists
from passerby.store.episodes import EpisodeStore
from passerby.store.run import Run

STORED = Path(__file__).parent / "stored"
every_version = pytest.mark.parametrize("folder", ["version-1", "version-2", "version-7"])


@every_version
@torch.no_grad()
def test_a_stored_agent_values_stored_episodes_as_it_did(folder):
    run, episode = Run(STORED / folder / "run"), EpisodeStore(STORED / "version-1/episodes")[0]
    agent = trained_agent(run, read_config(run))
    memory, values = agent.new_memory(1), []
    for t in range(len(episode["action"]) + 1):
        seen = {name: episode[name][t : t + 1] for name in ("image", "goal", "velocity")}
        values.append(agent(*agent.perceive(to_tensors(seen), memory))[1].item())
    np.testing.assert_allclose(values, np.load(STORED / folder / "values.npy"), atol=1e-5)


@pytest.mark.parametrize("name", ["dreamer", "tssm", "l2b"])
@torch.no_grad()
def test_version_4_s_networks_give_what_they_gave(name):
    np.testing.assert_allclose(
        outputs(Run(STORED / "version-4" / name)),
        np.load(STORED / f"version-4/{name}.npy"),
        atol=1e-5,
    )


def outputs(run):
    agent = trained_agent(run, config := read_config(run))
    if config.task == "crowd":
        seen = {"goal": torch.tensor([[5.0, 1.0]]), "people_mask": torch.ones(1, 2, dtype=bool)}
        seen["people"] = torch.tensor([[[0.9, 0.1, -0.5, 0, 0.3], [2, -1, 0, 1, 0.3]]])
        percept = agent.perceive(seen, {})
        return agent.worth(agent.outlook(percept, agent.candidates(seen["goal"])))
    episode, memory = EpisodeStore(STORED / "version-1/episodes")[0], agent.new_memory(1)
    for t in range(3):
        seen = {name: episode[name][t : t + 1] for name in ("image", "goal", "velocity")}
        percept = agent.perceive(to_tensors(seen), memory)
    return percept[0]


@every_version
def test_a_stored_run_resumes(cli, tmp_path, folder):
    run = Run(shutil.copytree(STORED / folder / "run", tmp_path / "run"))
    before = run.read_metrics()
    steps = before[-1]["steps"] + 1
    result = cli(
        "train", "wm-ppo", "--resume", "--steps", steps, "--episodes", 1, "--out", run.folder
    )
    assert result["steps"] >= steps
    assert run.read_metrics()[:-1] == before


@torch.no_grad()
def driver_s_state(run):
    agent = trained_agent(run, read_config(run))
    seen = {name: np.ones_like(each) for name, each in new_lists(1)._asdict().items()}
    seen |= {"goal": np.float32([[30, 4, 0.2, 5, 8]]), "velocity": np.float32([[3]])}
    return agent.perceive(to_tensors(seen), agent.new_memory(1))[0].numpy()


def test_version_6_s_driver_believes_what_it_did():
    state = driver_s_state(Run(STORED / "version-6/ditto"))
    np.testing.assert_allclose(state, np.load(STORED / "version-6/ditto.npy"), atol=1e-5)
