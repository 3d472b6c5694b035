"""Exported policies in the MuJoCo stand-in, each driven over ROS 2 topics by `passerby drive`.

python benchmarks/transfer.py GOALS SEED POLICY.onnx [drive's options] >> results/transfer.jsonl

With `--no-laser` there is no map either, and the goal comes from the odometry alone.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from passerby.robot.policy_file import PolicyFile

ROBOT = Path(__file__).parents[1] / "examples/mujoco_robot.py"

if __name__ == "__main__":
    goals, seed, policy, *options = sys.argv[1:]
    megabytes, within = 0.0, PolicyFile(Path(policy)).card.goal_radius
    os.environ |= {"MUJOCO_GL": "osmesa", "LP_NUM_THREADS": "0", "ROS_LOCALHOST_ONLY": "1"}
    with tempfile.TemporaryDirectory() as folder:
        lab = Path(folder) / "lab.yaml"
        terms = ["--goals", goals, "--seed", seed, "--within", str(within), "--save-map", lab]
        robot = subprocess.Popen(
            [sys.executable, ROBOT, "--lockstep", *terms], stdout=subprocess.PIPE
        )
        while not lab.exists() and robot.poll() is None:
            time.sleep(0.1)
        given = options if "--no-laser" in options else [*options, "--map", lab]
        command = [sys.executable, "-m", "passerby", "drive", policy, "--sim-time", *given]
        with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as driver:
            while robot.poll() is None and driver.poll() is None:
                megabytes = max(megabytes, driver.memory_info().rss / 1e6)
                time.sleep(1)
            robot.terminate()
            if driver.poll() is not None:
                sys.exit(f"`drive` ended with status {driver.returncode}; run it alone to see why")
            driver.terminate()
    named = {"policy": Path(policy).name, "options": options, "seed": int(seed), "within": within}
    print(json.dumps(named | json.loads(robot.stdout.read()) | {"driver_megabytes": megabytes}))
