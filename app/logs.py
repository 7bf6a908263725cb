"""Log lines: JSON for collectors, or plain words on a terminal."""

import json
import logging
import sys
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_logger = logging.getLogger("edgecut")


def log(event: str, level: int = logging.INFO, *, trace: bool = False, **fields: Any) -> None:
    _logger.log(level, event, exc_info=trace, extra={"fields": fields})


class _Formatter(logging.Formatter):
    def __init__(self, terminal: bool) -> None:
        super().__init__()
        self.terminal = terminal

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        fields = {"request_id": request_id.get(), **getattr(record, "fields", {})}
        fields = {name: value for name, value in fields.items() if value is not None}
        trace = {"trace": self.formatException(record.exc_info)} if record.exc_info else {}
        if self.terminal:
            # Values are quoted as JSON here too, so that a client's text cannot forge a line.
            pairs = [f"{name}={json.dumps(value)}" for name, value in fields.items()]
            return "\n".join(
                [" ".join([time[11:19], record.getMessage(), *pairs]), *trace.values()]
            )
        head = {"time": time, "level": record.levelname.lower(), "event": record.getMessage()}
        return json.dumps(head | fields | trace)


def start_logging() -> None:
    """Send our log, and libraries' warnings, to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(sys.stderr.isatty()))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    _logger.setLevel(logging.INFO)
    # The job engine adds a handler in its own format unless it finds one.
    logging.getLogger("dbos").addHandler(logging.NullHandler())
