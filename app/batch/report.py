"""What a batch tells its user: a bar while it runs, and a summary at the end."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")

NAMES_SHOWN = 3


@dataclass
class Outcome:
    done: int = 0
    skipped: int = 0
    seconds: float = 0
    failures: dict[str, str] = field(default_factory=dict)  # file → cause
    warnings: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by code


def with_progress(items: Iterable[Item], total: int, title: str) -> Iterable[Item]:
    """Show a bar while the items are consumed, if a person is watching."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich import progress
    from rich.console import Console

    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=Console(stderr=True)) as bar:
        yield from bar.track(items, total, description=title)


def summarise(outcome: Outcome, out: Path) -> str:
    lines = []
    for code, names in sorted(outcome.warnings.items()):
        more = f" and {len(names) - NAMES_SHOWN} more" * (len(names) > NAMES_SHOWN)
        lines.append(f"warning {code}: {', '.join(sorted(names)[:NAMES_SHOWN])}{more}")
    lines += [f"failed {name}: {cause}" for name, cause in sorted(outcome.failures.items())]
    lines.append(
        f"{outcome.done} done, {outcome.skipped} skipped, {len(outcome.failures)} failed "
        f"in {outcome.seconds:.1f} s. Results are in {out}"
    )
    # A file's name must not be able to steer the terminal.
    return "\n".join(line if line.isprintable() else repr(line)[1:-1] for line in lines)
