"""Log lines: one JSON object each, on standard error."""

import json
import logging
from datetime import UTC, datetime

_logger = logging.getLogger("situ")
_logger.addHandler(logging.NullHandler())


def log(event: str, level: int = logging.INFO, failure: bool = False, **fields: object) -> None:
    """With `failure`, the exception that is being handled goes with it."""
    _logger.log(level, event, exc_info=failure, extra={"fields": fields})


def log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    _logger.setLevel(logging.INFO)


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)
