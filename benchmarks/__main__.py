"""Print benchmark tables: `python -m benchmarks [SUITE ...]`.

A suite is a module in `benchmarks/suites` whose `rows()` yields comparisons, or lines of text.
"""

import importlib
import pkgutil
import sys

from benchmarks import suites
from benchmarks.data import NoDataError
from benchmarks.harness import HEADER, Row


def show(suite: str) -> None:
    print(f"\n## {suite}")
    in_table = False
    try:
        for row in importlib.import_module(f"{suites.__name__}.{suite}").rows():
            if not isinstance(row, Row):
                print()
            elif not in_table:
                print(f"\n{HEADER}")
            in_table = isinstance(row, Row)
            print(row, flush=True)
    except NoDataError as reason:
        print(f"\nSkipped: {reason}.")


if __name__ == "__main__":
    for name in sys.argv[1:] or [one.name for one in pkgutil.iter_modules(suites.__path__)]:
        show(name)
