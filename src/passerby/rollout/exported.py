"""An ONNX file as a policy for a batch of environments."""

import numpy as np

from passerby.robot.policy_file import PolicyFile
from passerby.tasks.task import Observation


class ExportedPolicy:
    def __init__(self, file: PolicyFile) -> None:
        self._file = file
        self.memories: dict[int, dict[str, np.ndarray]] = {}

    def reset(self, where: np.ndarray) -> None:
        for env in np.flatnonzero(where).tolist():
            self.memories.pop(env, None)

    def act(self, observation: Observation) -> np.ndarray:
        commands = []
        for env in range(len(observation["goal"])):
            memory = self.memories.setdefault(env, self._file.new_memory())
            own = {name: each[env] for name, each in observation.items()}
            commands.append(self._file.step(own, memory))
        return np.stack(commands)
