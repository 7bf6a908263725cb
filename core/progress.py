"""How far a slow method has come, for whoever is listening."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Listener = Callable[[float, str], None]

_listener: ContextVar[Listener] = ContextVar("listener", default=lambda fraction, stage: None)


def report(fraction: float, stage: str) -> None:
    """Say that this fraction of the work is done, and what is being done now."""
    _listener.get()(fraction, stage)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send this thread's reports to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def portion(start: float, end: float) -> AbstractContextManager[None]:
    """Map the reports of one part of the work, from 0 to 1, onto its share of the whole."""
    outer = _listener.get()
    return listening(lambda fraction, stage: outer(start + fraction * (end - start), stage))
