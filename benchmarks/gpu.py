"""Everything that only a GPU can show, in one run of up to about 12 minutes.

    python benchmarks/gpu.py NEW_FOLDER [agreement] [speed] [learning]

It writes NEW_FOLDER/gpu.json as results arrive, and exits with 1 if a stage fails or misses its
target. Name stages to run only those; the first two take about 3 minutes together.
"""

import json
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import torch

from passerby import InputError
from passerby.apps.learn import learned
from passerby.apps.request import Request
from passerby.core.errors import require_choice
from passerby.core.settings import Budget, SceneOptions
from passerby.models.tensors import require_device
from passerby.rollout.evaluate import Trial, evaluate
from passerby.rollout.learned import LearnedPolicy
from passerby.scenes.catalog import load_scene
from passerby.studies.agreement import compare_devices
from passerby.studies.bench.timing import stepper, take_turns
from passerby.tasks.camera import CameraTask

TARGET_STEPS_PER_SECOND, TARGET_SUCCESS = 500_000, 0.9
SCENES = {"simple": "", "city,office,modern,cathedral,gallery,replica,interiors:4": "all"}
BATCHES = (1024, 4096, 16_384)
MINUTES = (1, 2, 4)
LARGE_BATCHES = {"ppo": {"envs": 2048, "minibatch": 8192}}

Findings = Iterator[dict[str, Any]]


def agreement(folder: Path) -> Findings:
    seen = CameraTask(load_scene("simple"), 2, device="cuda").reset().values()
    addresses = [each.__cuda_array_interface__["data"][0] for each in seen]
    passed = addresses == [torch.as_tensor(each, device="cuda").data_ptr() for each in seen]
    yield {"zero_copy": passed}
    for name, realism in SCENES.items():
        shares = compare_devices(
            load_scene(name, options=SceneOptions(realism=realism)), "test", 256, 10
        )
        passed &= shares["agrees"]
        yield {name: shares}
    yield {"passed": passed}


def speed(folder: Path) -> Findings:
    contestants = {str(envs): stepper(envs, scene="simple", device="cuda") for envs in BATCHES}
    rates = {envs: median(each) for envs, each in take_turns("speed", contestants, 9).items()}
    yield {"steps_per_second": rates, "passed": max(rates.values()) >= TARGET_STEPS_PER_SECOND}


def learning(folder: Path) -> Findings:
    for minutes in MINUTES:  # whole runs, since the learning rate falls over each
        request = Request(method="wm-ppo", budget=Budget(minutes), settings=LARGE_BATCHES)
        with learned(request, folder / f"run-{minutes}", False, "cuda") as trained:
            assert trained is not None
            policy, trial = LearnedPolicy(trained.networks), Trial(trained.scene)
            result = evaluate(lambda _, own=policy: own, trial, 500).summary
            result["steps"] = trained.position.steps
        yield {f"after_{minutes}_minutes": {key: result[key] for key in ("steps", "success")}}
        if result["success"] >= TARGET_SUCCESS:
            yield {"minutes_to_90_percent": minutes, "passed": True}
            return


STAGES = {stage.__name__: stage for stage in (agreement, speed, learning)}


def main(folder: Path, names: list[str]) -> bool:
    for name in names:
        require_choice("stage", name, STAGES)
    require_device("cuda")
    if folder.exists():
        raise InputError(f"{folder} already exists; choose another folder")
    folder.mkdir(parents=True)
    results: dict[str, Any] = {"gpu": torch.cuda.get_device_name()}

    def record(name: str, found: dict[str, Any]) -> None:
        results[name] = results.get(name, {"passed": False}) | found
        (folder / "gpu.json").write_text(json.dumps(results, indent=2) + "\n")
        print(name, found, flush=True)

    for name in names:
        try:
            for found in STAGES[name](folder):
                record(name, found)
        except Exception:  # the other stages may still work
            record(name, {"error": traceback.format_exc()})
    return all(results[name]["passed"] for name in names)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    try:
        sys.exit(0 if main(Path(sys.argv[1]), sys.argv[2:] or list(STAGES)) else 1)
    except InputError as error:
        sys.exit(str(error))
