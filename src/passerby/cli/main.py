"""Parse, call, print."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import tyro

import passerby
from passerby.cli.bench import Bench
from passerby.cli.collect import Collect
from passerby.cli.compare import Compare
from passerby.cli.dream import Dream
from passerby.cli.drive import Drive
from passerby.cli.eval import Eval
from passerby.cli.export import Export
from passerby.cli.importing import Import
from passerby.cli.inspect import Inspect
from passerby.cli.localize import Localize, Map
from passerby.cli.odometry import Odometry, Trajectory
from passerby.cli.patrol import Patrol
from passerby.cli.people import People
from passerby.cli.places import Places
from passerby.cli.play import Play
from passerby.cli.scenes import Scenes
from passerby.cli.segment import Segment
from passerby.cli.serve import Serve
from passerby.cli.study import Study
from passerby.cli.track import Track
from passerby.cli.train import Train
from passerby.cli.watch import Watch
from passerby.core.errors import InputError

_COMMANDS: dict[str, Any] = {
    "train": Train,
    "eval": Eval,
    "watch": Watch,
    "inspect": Inspect,
    "scenes": Scenes,
    "collect": Collect,
    "import": Import,
    "dream": Dream,
    "play": Play,
    "localize": Localize,
    "map": Map,
    "people": People,
    "track": Track,
    "patrol": Patrol,
    "places": Places,
    "segment": Segment,
    "odometry": Odometry,
    "trajectory": Trajectory,
    "export": Export,
    "drive": Drive,
    "serve": Serve,
    "study": Study,
    "compare": Compare,
    "bench": Bench,
}
_BAD_INPUT, _INTERRUPTED = 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    if arguments == ["--version"]:
        print(passerby.__version__)
        return 0
    try:
        command = tyro.extras.subcommand_cli_from_dict(
            _COMMANDS,
            prog="passerby",
            description=passerby.__doc__,
            args=arguments or ["--help"],
            config=(tyro.conf.FlagCreatePairsOff,),
        )
        options = (word[2:].split("=")[0] for word in arguments if word.startswith("--"))
        result = replace(command, typed=frozenset(o.replace("-", "_") for o in options)).run()
    except InputError as error:
        sys.stderr.write(f"passerby: {error}\n")  # in one piece, since ranks share the stream
        return _BAD_INPUT
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(
            f"passerby: {place}{error.strerror or error}; check the path and the disk",
            file=sys.stderr,
        )
        return _BAD_INPUT
    except KeyboardInterrupt:
        return _INTERRUPTED
    if result is not None:  # under torchrun, only rank 0 has one
        try:
            print(json.dumps(result) if command.json else _table(result), flush=True)
        except BrokenPipeError:  # as after `| head`; Python would flush once more as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _table(result: dict[str, Any]) -> str:
    rows = dict(_rows({name: value for name, value in result.items() if name != "intervals"}))
    for name, (low, high) in result.get("intervals", {}).items():
        rows[name] = f"{result[name]:.1%}  (95% interval {low:.1%} to {high:.1%})"
    width = max(map(len, rows))
    return "\n".join(f"{name:<{width}}  {text}" for name, text in rows.items())


def _rows(result: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in result.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            value = dict(enumerate(value))
        if isinstance(value, dict):
            yield from _rows(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", _cell(value)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return "; ".join(value) or "-"
    if isinstance(value, list) and all(isinstance(each, float) for each in value):
        return ", ".join(map(_cell, value))
    return "-" if value is None else str(value)
