"""The folder of results, and its record of how each was made."""

import json
import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

RECORD = ".edgecut-done.jsonl"


class ResultFolder:
    """Files appear whole or not at all, and one that has since changed does not count as done."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._record = self.path / RECORD
        self._entries: dict[str, list[str | int]] = {}
        self._lock = threading.Lock()
        with suppress(FileNotFoundError):
            for line in self._record.read_bytes().splitlines():
                with suppress(ValueError):  # a line cut short by a crash
                    name, *entry = json.loads(line)
                    self._entries[name] = entry

    def results(self) -> set[Path]:
        """Return the files that earlier runs wrote."""
        return {self.path / name for name in self._entries}

    def has(self, name: str, stamp: str) -> bool:
        try:
            return self._entries.get(name) == _entry(self.path / name, stamp)
        except OSError:
            return False

    def write(self, name: str, pieces: Iterable[bytes], stamp: str = "") -> None:
        target = self.path / name
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".edgecut-{os.getpid()}-{threading.get_ident()}.partial")
        try:
            with partial.open("wb") as file:
                file.writelines(pieces)
            # Recorded first, so that no later run can take the file for an input.
            line = "\n" + json.dumps([name, *_entry(partial, stamp)])
            with self._lock, self._record.open("ab") as record:
                record.write(line.encode())
            partial.replace(target)
        except BaseException:
            partial.unlink(missing_ok=True)
            raise


def _entry(path: Path, stamp: str) -> list[str | int]:
    status = path.stat()
    return [stamp, status.st_size, status.st_mtime_ns]
