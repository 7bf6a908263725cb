"""Timing edgecut beside a rival, in turns, in one process."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

FEWEST_TURNS = 3


@dataclass(frozen=True)
class Row:
    """One comparison. Times are medians, in seconds."""

    task: str
    rival: str
    ours: float
    theirs: float
    agreement: str = ""

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours

    def __str__(self) -> str:
        times = [f"{seconds * 1000:,.2f} ms" for seconds in (self.ours, self.theirs)]
        cells = [self.task, times[0], self.rival, times[1], f"{self.ratio:.1f}×", self.agreement]
        return f"| {' | '.join(cells)} |"


HEADER = "| Task | edgecut | Rival | Its time | Ratio | Agreement |\n|---|--:|---|--:|--:|---|"


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = work()
    return time.perf_counter() - start, answer


def race(
    task: str,
    rival: str,
    ours: Callable[[Any], Any],
    theirs: Callable[[Any], Any],
    inputs: Sequence[Any],
    agree: Callable[[Any, Any], str] | None = None,
    seconds: float = 1.0,
) -> Row:
    """Time both on every input, for about `seconds` in all if they are quick.

    `agree` gets both lists of answers. It raises if they differ too much, else says how much.
    """
    ours(inputs[0])
    times: tuple[list[float], list[float]] = ([], [])
    answers: tuple[list[Any], list[Any]] = ([], [])
    deadline = time.perf_counter() + seconds
    while not times[0] or time.perf_counter() < deadline or _too_few(times, seconds):
        for side, work in enumerate((ours, theirs)):
            answers[side].clear()
            for one in inputs:
                spent, answer = timed(lambda work=work, one=one: work(one))
                times[side].append(spent)
                answers[side].append(answer)
    agreement = agree(*answers) if agree else ""
    return Row(task, rival, *map(statistics.median, times), agreement)


def _too_few(times: tuple[list[float], list[float]], seconds: float) -> bool:
    return len(times[0]) < FEWEST_TURNS and sum(times[1]) < 5 * seconds
