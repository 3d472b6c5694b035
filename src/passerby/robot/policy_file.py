"""A policy in one ONNX file: one robot's observation and memory in, a command and memory out."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from passerby.core.car import Car
from passerby.core.errors import InputError
from passerby.core.imitation_settings import Cone
from passerby.core.robot import Robot

FORMAT, VERSION = "passerby-policy", 1
MEMORY, NEXT = "memory_", "next_"  # what the names of those inputs and outputs start with

_DTYPES = {"float": np.float32, "uint8": np.uint8, "int64": np.int64, "bool": np.bool_}


@dataclass(frozen=True)
class Card:
    """The file's metadata. Each value is JSON."""

    method: str
    task: str
    robot: Robot | Car
    time_step: float
    goal_radius: float
    is_discrete: bool
    """Whether each command is one of the robot's three moves."""
    scene: str | None
    """The built-in scenes that it was trained in; None if it was in a user's files."""
    realism: str
    terms: dict[str, Any]
    """The fields of `Trial` that it was trained with."""

    @property
    def wheeled(self) -> Robot:
        if isinstance(self.robot, Car):
            raise InputError("this policy steers the car of task driving; give one of a robot")
        return self.robot

    def metadata(self) -> dict[str, str]:
        fields = {"format": FORMAT, "version": VERSION} | asdict(self)
        return {name: json.dumps(value) for name, value in fields.items()}


def is_policy_file(name: str | Path) -> bool:
    return Path(name).suffix.lower() == ".onnx" and not Path(name).is_dir()


class PolicyFile:
    """A memory of all zeros starts an episode."""

    def __init__(self, path: Path) -> None:
        import onnxruntime  # slow to import

        if not path.is_file():
            mend = f"make one with `passerby export {path} --out policy.onnx`"
            mend = mend if path.is_dir() else "check the path"
            raise InputError(f"{path} is not an ONNX file; {mend}")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:  # from bytes, so that it can name no other file
            self._session = onnxruntime.InferenceSession(
                path.read_bytes(), options, ["CPUExecutionProvider"]
            )
        except Exception as error:  # onnxruntime's have no base of their own
            raise InputError(
                f"{path} is cut short or not an ONNX file ({str(error)[:200]}); "
                "copy or export it again"
            ) from error
        self.card = _card_of(path, self._session.get_modelmeta().custom_metadata_map)
        self.blanks = {
            each.name: np.zeros(each.shape, _DTYPES[each.type[len("tensor(") : -1]])
            for each in self._session.get_inputs()
        }
        self._outputs = [each.name for each in self._session.get_outputs()]

    def new_memory(self) -> dict[str, np.ndarray]:
        return {name: blank for name, blank in self.blanks.items() if name.startswith(MEMORY)}

    def step(self, observation: dict[str, Any], memory: dict[str, np.ndarray]) -> np.ndarray:
        """The command for an observation without a batch axis. `memory` is updated."""
        observation = self._with_nearest(observation) if self.card.task == "crowd" else observation
        inputs = memory | {
            name: np.asarray(observation[name], blank.dtype)[None]
            for name, blank in self.blanks.items()
            if name not in memory
        }
        command, *kept = self._session.run(None, inputs)
        memory |= zip((name.removeprefix(NEXT) for name in self._outputs[1:]), kept, strict=True)
        return command[0]

    def _with_nearest(self, observation: dict[str, Any]) -> dict[str, Any]:
        """The file takes fixed numbers of people and of pieces of wall."""
        fitted = dict(observation)
        for name in ("people", "walls"):
            rows = self.blanks[name][0].copy()
            is_given = name == "people" or name in observation  # open ground has no walls
            present = observation[name][observation[f"{name}_mask"]] if is_given else rows[:0]
            nearest = present[np.argsort(np.hypot(*present[:, :2].T))[: len(rows)]]
            rows[: len(nearest)] = nearest
            fitted |= {name: rows, f"{name}_mask": np.arange(len(rows)) < len(nearest)}
        return fitted


def _card_of(path: Path, metadata: dict[str, str]) -> Card:
    if metadata.get("format") != json.dumps(FORMAT):
        raise InputError(f"{path} was not made by `passerby export`; give a file that was")
    if metadata.get("version") not in [str(each + 1) for each in range(VERSION)]:
        raise InputError(
            f"{path} has format version {metadata.get('version')}, and this passerby reads up to "
            f"version {VERSION}; upgrade passerby"
        )
    try:
        fields = {name: json.loads(metadata[name]) for name in Card.__annotations__}
        body, is_car = fields["robot"], fields["task"] == "driving"
        fields["robot"] = Car(Cone(**body["cone"])) if is_car else Robot.from_dict(body)
        return Card(**fields)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} has damaged metadata ({error}); export it again") from error
