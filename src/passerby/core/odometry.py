"""How wrong the simulator's wheel odometry is, and how a user says so."""

from typing import NamedTuple

from passerby.core.errors import InputError, require_between, require_choice


class Faults(NamedTuple):
    noise: float = 0.0
    """The standard deviation, in metres and in radians, after one metre or one radian."""
    drift: float = 0.0
    """Each episode's distances and turns are off by up to this share, and its heading bends by up
    to this many radians a metre."""
    slips: float = 0.0
    """How many a second, while it moves."""
    slip_size: float = 0.5
    """A slip throws the pose by up to so many metres, and by up to so many radians."""


NAMED = {"exact": Faults(), "drifting": Faults(0.02, 0.03), "faulty": Faults(0.02, 0.03, 0.1)}

_MOST = {"noise": 1, "drift": 0.5, "slips": 4, "slip_size": 10}


def faults_of(text: str) -> Faults:
    """From words such as `faulty` or `drifting,slips=0.02`, applied from left to right."""
    if not isinstance(text, str):
        raise InputError(f"odometry is one string, such as 'drifting,slips=0.02', not {text!r}")
    faults = Faults()
    for word in text.lower().replace("-size", "_size").split(","):
        name, is_setting, value = map(str.strip, word.partition("="))
        if not is_setting:
            require_choice("odometry", name, (*NAMED, *(f"{each}=X" for each in _MOST)))
            faults = NAMED[name]
            continue
        require_choice("odometry setting", name, _MOST)
        try:
            number = float(value)
        except ValueError as error:
            raise InputError(f"the odometry's {name} must be a number, not {value!r}") from error
        require_between(f"the odometry's {name}", number, 0, _MOST[name])
        faults = faults._replace(**{name: number})
    return faults
