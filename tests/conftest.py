import json
import os
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock
from hypothesis import settings
from PIL import Image

from passerby.cli.main import main
from passerby.scenes.catalog import load_scene

os.environ["ROS_LOCALHOST_ONLY"] = "1"  # no test may reach a robot, or any other machine

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """Real files made by others, which are not part of the project."""
    folder = Path(os.environ.get("PASSERBY_TEST_DATA", Path(__file__).parents[2] / "shared/data"))
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no test data in {folder}")
    return folder


@pytest.fixture(scope="session")
def save_map(tmp_path_factory):
    def save(greys, resolution=0.05, image="floor.pgm", **fields):
        folder = tmp_path_factory.mktemp("map")
        Image.fromarray(greys).save(folder / image)
        fields = {"image": image, "resolution": resolution, "origin": [0, 0, 0]} | fields
        (folder / "floor.yaml").write_text("".join(f"{k}: {v}\n" for k, v in fields.items()))
        return folder / "floor.yaml"

    return save


@pytest.fixture(scope="session")
def rooms_map(save_map):
    """12 x 8 m, split by a wall at x = 6 m with a door 1.5 m wide at its top end, and a pillar."""
    greys = np.zeros((162, 242), np.uint8)
    greys[1:-1, 1:-1] = 254
    greys[31:, 119:123] = 0
    greys[100:116, 50:66] = 205
    return save_map(greys)


@pytest.fixture(scope="session")
def rooms(rooms_map):
    return load_scene(rooms_map)


@pytest.fixture(scope="session")
def simple():
    return load_scene("simple")


@pytest.fixture(params=["simple", "rooms"])
def scene(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def cli(capsys):
    """Run a command that must succeed, and return its JSON."""

    def run(*arguments):
        capsys.readouterr()
        status = main([*map(str, arguments), "--json"])
        out, err = capsys.readouterr()
        assert status == 0, err
        return json.loads(out)

    return run


@pytest.fixture
def refused(capsys):
    """Run a command that must be refused, and return its message."""

    def run(*arguments):
        capsys.readouterr()
        status = main([*map(str, arguments), "--json"])
        out, err = capsys.readouterr()
        assert (status, out) == (2, "")
        return err.splitlines()[-1]

    return run


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Run a command that writes --out, once for all workers."""
    folder = tmp_path_factory.getbasetemp()
    folder = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder

    def make(name, *arguments):
        with FileLock(folder / f"{name}.lock"):
            if not (out := folder / name).exists():
                assert main([*map(str, arguments), "--out", str(out)]) == 0
        return out

    return make


@pytest.fixture(scope="session")
def trained_run(made_once):
    """A finished, barely trained wm-ppo run. Copy it before changing it."""
    return made_once("run", "train", "wm-ppo", "--steps", 3000, "--ppo.envs", 16, "--episodes", 2)


@pytest.fixture(scope="session")
def laser_run(made_once):
    """A ddpg run that mostly gets round the cylinders."""
    options = "--steps", 200_000, "--off-policy.envs", 64, "--episodes", 1
    return made_once("laser", "train", "ddpg", *options)


@pytest.fixture(scope="session")
def laser_file(made_once, laser_run):
    return made_once("laser.onnx", "export", laser_run)


@pytest.fixture(scope="session")
def camera_file(made_once, trained_run):
    return made_once("camera.onnx", "export", trained_run)
