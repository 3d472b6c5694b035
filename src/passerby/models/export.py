"""One step of an agent as an ONNX model, with its memory as inputs and outputs."""

import logging
import warnings
from typing import Any

import torch
from torch import Tensor, nn

from passerby.models.agents import Agent
from passerby.robot.policy_file import MEMORY, NEXT

_OPSET = 18


class _Step(nn.Module):
    def __init__(self, agent: Agent, sensed: list[str], kept: list[str]) -> None:
        super().__init__()
        self.agent, self._sensed, self._kept = agent, sensed, kept

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        agent, observation = self.agent, dict(zip(self._sensed, inputs, strict=False))
        memory = dict(zip(self._kept, map(torch.clone, inputs[len(observation) :]), strict=True))
        action = agent.best_action(agent.perceive(observation, memory))
        agent.remember(action, memory)
        return agent.command(action), *memory.values()


def onnx_model(agent: Agent, observation: dict[str, Tensor], metadata: dict[str, str]) -> bytes:
    """`observation` is an example, with a batch axis of 1."""
    memory = agent.new_memory(1)
    kept = [MEMORY + name for name in memory]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it misses torchvision
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program: Any = torch.onnx.export(
            _Step(agent, list(observation), list(memory)).eval(),
            (*observation.values(), *memory.values()),
            input_names=[*observation, *kept],
            output_names=["command", *(NEXT + name for name in kept)],
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
    model = program.model_proto
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        del part.metadata_props[:]  # stack traces, with this machine's paths
    for key, value in metadata.items():
        model.metadata_props.add(key=key, value=value)
    return model.SerializeToString()
