"""Files that a release wrote must open in every later one. Never regenerate `stored/`."""

import shutil
from pathlib import Path

import numpy as np
import torch

from passerby.apps.runs import read_config, trained_agent
from passerby.models.tensors import to_tensors
from passerby.store.episodes import EpisodeStore
from passerby.store.run import Run

VERSION_1 = Path(__file__).parent / "stored/version-1"


@torch.no_grad()
def test_a_version_1_agent_values_version_1_episodes_as_it_did():
    run, episode = Run(VERSION_1 / "run"), EpisodeStore(VERSION_1 / "episodes")[0]
    agent = trained_agent(run, read_config(run))
    memory, values = agent.new_memory(1), []
    for t in range(len(episode["action"]) + 1):
        seen = {name: episode[name][t : t + 1] for name in ("image", "goal", "velocity")}
        values.append(agent(*agent.perceive(to_tensors(seen), memory))[1].item())
    np.testing.assert_allclose(values, np.load(VERSION_1 / "values.npy"), atol=1e-5)


def test_a_version_1_run_resumes(cli, tmp_path):
    run = Run(shutil.copytree(VERSION_1 / "run", tmp_path / "run"))
    before = run.read_metrics()
    steps = before[-1]["steps"] + 1
    result = cli(
        "train", "wm-ppo", "--resume", "--steps", steps, "--episodes", 1, "--out", run.folder
    )
    assert result["steps"] >= steps
    assert run.read_metrics()[:-1] == before
