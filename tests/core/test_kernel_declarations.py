import re
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import core
from core.cues.color import fill_features
from core.threads import available_cpus, bands, in_parallel, occupying_a_core, use_threads


def test_a_kernel_refuses_an_undeclared_type_instead_of_compiling():
    image = core.sobel(np.zeros((4, 4), np.uint8)).image
    with pytest.raises(TypeError, match="No matching definition"):
        fill_features(np.zeros((4, 4, 1)), image.conversion, np.zeros((1, 4, 4), np.float32), 0, 4)


def test_only_declared_kernels_are_compiled():
    """Any other Numba function would escape the warm-up, and compile during a request."""
    package = Path(core.__file__).parent
    sources = [*package.rglob("*.py"), *(package.parent / "app").rglob("*.py")]
    compiling = [one for one in sources if re.search(r"\b(n?jit|vectorize)\(", one.read_text())]
    assert compiling == [package / "kernels.py"]


@pytest.mark.parametrize("shape", [(1, 1), (1, 10**6), (3, 10**6), (321, 481), (10**6, 1)])
def test_bands_cover_each_row_once(shape):
    rows = [row for top, bottom in bands(*shape) for row in range(top, bottom)]
    assert rows == list(range(shape[0]))


def test_parallel_work_keeps_its_order_and_may_nest():
    sums = in_parallel(lambda n: sum(in_parallel(lambda m: m, range(n))), range(30))
    assert sums == [n * (n - 1) // 2 for n in range(30)]


def test_no_helper_is_woken_when_callers_fill_the_cores():
    callers = available_cpus()
    together = threading.Barrier(callers)

    def work(_):
        threading.Event().wait(0.002)
        return threading.get_ident()

    def call(_):
        with occupying_a_core():
            together.wait()
            threads = set(in_parallel(work, range(8)))
            together.wait()
        return threads == {threading.get_ident()}

    with ThreadPoolExecutor(callers) as pool:
        assert all(pool.map(call, range(callers)))


def test_an_error_in_any_thread_reaches_the_caller():
    def work(number):
        threading.Event().wait(0.001)
        return 1 / (number - 7)

    with pytest.raises(ZeroDivisionError):
        in_parallel(work, range(16))


@pytest.fixture
def four_threads():
    use_threads(4)
    yield
    use_threads(available_cpus())


def test_every_helper_works_and_outlives_an_error(four_threads):
    together = threading.Barrier(4, timeout=20)
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda _: together.wait() / 0, range(4))
    assert sorted(in_parallel(lambda _: together.wait(), range(4))) == [0, 1, 2, 3]


def test_callers_share_the_helpers_and_get_their_own_answers(four_threads):
    def call(n):
        return in_parallel(lambda m: time.sleep(0) or sum(in_parallel(abs, [n, m])), range(8))

    with ThreadPoolExecutor(6) as callers:
        assert list(callers.map(call, range(200))) == [[*range(n, n + 8)] for n in range(200)]


def test_sleeping_helpers_keep_no_arrays(four_threads):
    together, freed, array = threading.Barrier(4, timeout=20), threading.Event(), np.zeros(4)
    weakref.finalize(array, freed.set)
    in_parallel(lambda _, held=array: together.wait(), range(4))
    del array
    assert freed.wait(20)
