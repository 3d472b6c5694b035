"""Loading other people's networks through transformers. No code of their own is run."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from passerby.core.errors import InputError


def hub(purpose: str) -> Any:
    """The module transformers, kept quiet."""
    try:
        import transformers
    except ImportError as error:
        raise InputError(f"{purpose} needs the extra `people`: pip install '.[people]'") from error
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


@contextmanager
def loading(name: str, option: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub, its client and the loaders each have their own
        cause = re.split(r"\.\s|\n", str(error).strip())[0][:200] or type(error).__name__
        raise InputError(
            f"cannot load the {option.strip('-')} {name} ({cause}); check its name and the "
            f"network, or download it elsewhere and give its folder as {option}"
        ) from error
