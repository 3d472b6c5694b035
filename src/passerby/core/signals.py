"""Ending at a moment of our own choosing."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ENDING = "SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP"  # Ctrl-Z would leave a robot moving
ENDING = tuple(each for each in signal.Signals if each.name in _ENDING)


@contextmanager
def deferred(*signals: signal.Signals) -> Iterator[threading.Event]:
    """Within the block these signals only set an event."""
    event = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield event
        return
    usual = {each: signal.signal(each, lambda *_: event.set()) for each in signals}
    try:
        yield event
    finally:
        for each, handler in usual.items():
            signal.signal(each, handler)
