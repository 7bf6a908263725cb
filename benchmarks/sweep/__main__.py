"""Run the sweep and rank its rows: `python -m benchmarks.sweep [PART ...] [METHOD ...]`."""

import itertools
import sys

from app.methods import ROUTES
from benchmarks.sweep.cases import PARTS, READING, Case
from core.warmup import load_kernels

WORST = 12
MOST_GROWTH = 14  # for ten times the pixels; the larger image does not fit the processor's cache
HEADER = (
    "| Task | Size | edgecut | Beside | Its time | Gap | Peak MB |\n|---|---|--:|---|--:|--:|--:|"
)


def line(case: Case) -> str:
    ours, theirs = (f"{seconds * 1000:,.2f} ms" for seconds in (case.seconds, case.rival_seconds))
    memory = "" if case.megabytes is None else f"{case.megabytes:,.0f}"
    cells = [case.task, case.size, ours, case.rival, theirs, f"{case.gap:.2f}×", memory]
    return f"| {' | '.join(cells)} |"


def show_worst(title: str, cases: list[Case]) -> None:
    print(f"\n## {title}\n\n{HEADER}")
    for case in sorted(cases, key=lambda case: -case.gap)[:WORST]:
        print(line(case))


def show_growth(cases: list[Case]) -> None:
    print(f"\n## More than {MOST_GROWTH} times the time or memory, for ten times the pixels\n")
    by_size = {(case.task, case.size): case for case in cases}
    steps = list(itertools.pairwise(("0.15 MP", "1.5 MP", "15 MP")))
    for task, (small, large) in itertools.product(dict.fromkeys(one.task for one in cases), steps):
        before, after = by_size.get((task, small)), by_size.get((task, large))
        if before and after:
            time = after.seconds / before.seconds
            memory = (after.megabytes or 1) / (before.megabytes or 1)
            if max(time, memory) > MOST_GROWTH:
                grown = f"time {time:.0f}×" + f", memory {memory:.0f}×" * bool(after.megabytes)
                print(f"- {task}, {small} to {large}: {grown}")


def main(words: list[str]) -> None:
    if unknown := set(words) - {*PARTS, *ROUTES}:
        raise SystemExit(f"Not a part or a method: {', '.join(unknown)}")
    routes = [ROUTES[name] for name in words if name in ROUTES] or list(ROUTES.values())
    load_kernels()
    cases = []
    for part in [name for name in words if name in PARTS] or PARTS:
        print(f"\n## {part}\n\n{HEADER}")
        for case in PARTS[part](routes):
            print(line(case), flush=True)
            cases.append(case)
    show_worst("Closest to their rivals", [case for case in cases if case.rival != READING])
    for size in ("0.15 MP", "15 MP"):
        alone = [case for case in cases if (case.rival, case.size) == (READING, size)]
        show_worst(f"Farthest from reading the pixels, at {size}", alone)
    show_growth(cases)


if __name__ == "__main__":
    main(sys.argv[1:])
