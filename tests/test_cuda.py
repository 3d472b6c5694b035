"""The CUDA path without a GPU. `benchmarks/gpu.py` tests it with one."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numba
import numpy as np
import pytest

from passerby.sim.launch.cpu import Cpu
from passerby.sim.sensors.frame import draw_frame
from passerby.sim.sensors.laser import sweep
from passerby.sim.sensors.rays import make_rays
from passerby.sim.sensors.surroundings import look_round
from passerby.sim.sensors.survey import survey
from passerby.sim.step import carry_out
from passerby.tasks.camera import CameraTask
from passerby.tasks.crowd import CrowdTask
from passerby.tasks.geometry import surveyor_of
from passerby.tasks.lidar import LidarTask

cuda = pytest.importorskip("numba_cuda") and pytest.importorskip("numba.cuda")


def test_the_kernels_agree_with_the_cpu_under_the_cuda_simulator():
    script = Path(__file__).with_name("simulated_gpu.py")
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert done.stdout.count("agrees") == 3


@pytest.mark.parametrize("job", [carry_out, draw_frame, sweep, make_rays, look_round, survey])
def test_the_kernels_compile_for_an_h100(simple, monkeypatch, job):
    from passerby.sim.launch.cuda import compiled

    launches = {}
    monkeypatch.setattr(
        Cpu, "run", lambda _, job, envs, parts, given, *rest: launches.update({job: given})
    )
    (task := CameraTask(simple, 2, laser=True)).reset()
    surveyor_of(task).measure()
    CrowdTask(simple, 2).reset()
    LidarTask(simple, 2).reset()
    *arguments, scratch = launches[job]
    scratch = type(scratch)(*(np.zeros((2,) * array.ndim, array.dtype, "F") for array in scratch))
    signature = tuple(map(numba.typeof, (np.arange(2), 1, 1, *arguments, scratch)))
    # numba-cuda asks the current device what to compile device functions for.
    h100 = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: h100)
    ptx, _ = cuda.compile_ptx(compiled(job).py_func, signature, cc=(9, 0))
    assert ".target sm_90" in ptx
    assert ".entry" in ptx
    assert ".extern" not in ptx  # nothing is left for a host library to supply


def test_asking_for_a_gpu_that_is_not_there_is_refused(refused):
    if cuda.is_available():
        pytest.skip("there is a GPU")
    assert "needs an NVIDIA GPU" in refused("eval", "straight", "--device", "cuda")
