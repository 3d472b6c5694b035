import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest

from passerby.store.checkpoint import load_checkpoint, within
from passerby.store.run import Run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it names Linux's loopback device")


def launch(*arguments):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = (
        f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}"
    )
    command = [sys.executable, *launcher.split(), *map(str, arguments)]
    done = subprocess.run(
        command, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def torchrun(*arguments):
    return json.loads(launch("-m", "passerby", "train", *arguments, "--json"))


def test_two_ranks_learn_to_steer_by_the_camera_with_one_set_of_weights(
    cli, refused, rooms_map, tmp_path
):
    """Every checkpoint also compares the ranks' weights, and stops the run if they differ. The
    margins are wide, since the result differs between processors."""
    sizes = "--ppo.envs", 32, "--ppo.minibatch", 384, "--episodes", 1, "--out", tmp_path
    frozen = "--world-model.architecture", "transformer"
    first = torchrun("wm-ppo", "--scene", rooms_map, "--steps", 200_000, *frozen, *sizes)
    resumed = torchrun("wm-ppo", "--resume", "--steps", first["steps"] + 1, *sizes)
    assert resumed["steps"] == first["steps"] + 2 * 32 * 24
    assert "2 processes" in refused("train", "wm-ppo", "--resume", *sizes)

    arrays = load_checkpoint(Run(tmp_path).checkpoint).arrays
    one, other = within("learner", arrays), within("learner-1", arrays)
    assert (one["task/episodes.look"] != other["task/episodes.look"]).all()
    assert np.abs(one["optimiser/0.exp_avg"]).max() > 0
    np.testing.assert_equal(within("optimiser", one), within("optimiser", other))

    trial = "--scene", rooms_map, "--split", "validation", "--episodes", 200
    seeing, blind = cli("eval", tmp_path, *trial), cli("eval", tmp_path, *trial, "--blind")
    assert seeing["success"] > blind["success"] + 0.1
    assert seeing["collision"] < cli("eval", "straight", *trial)["collision"] - 0.1


def test_two_ranks_keep_one_gru(tmp_path):
    sizes = "--ppo.envs", 4, "--ppo.horizon", 8, "--episodes", 1, "--out", tmp_path
    assert torchrun("wm-ppo", "--steps", 128, *sizes)["steps"] == 128
    arrays = load_checkpoint(Run(tmp_path).checkpoint).arrays
    one, other = (within(f"{rank}/optimiser", arrays) for rank in ("learner", "learner-1"))
    assert all(np.abs(momentum).max() > 0 for momentum in within("momentum", one).values())
    np.testing.assert_equal(one, other)


def test_no_thread_of_the_team_is_left_to_abort_a_rank_as_it_exits(tmp_path):
    (script := tmp_path / "rank.py").write_text(
        "import pathlib, torch\n"
        "from passerby.methods import team\n"
        "with team.joined('cpu'):\n"
        "    torch.optim.Adam([torch.nn.Parameter(torch.ones(1))])\n"
        "print(*(each.read_text() for each in pathlib.Path('/proc/self/task').glob('*/comm')))\n"
    )
    threads = launch(script)
    assert "python" in threads and "gloo" not in threads
