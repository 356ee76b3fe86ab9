"""A session stays right and stays small in a long-lived process."""

import multiprocessing
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import LONG, resident, text

import halcast

RUNS, SHAPES = (1_000_000, 100_000) if LONG else (100_000, 10_000)

MODEL = text("""g (int32[N,M] x, int64[K] i) => (int32[K,M] y, int32[K] total) {
    rows = Gather(x, i)
    y = Div(rows, rows)
    axes = Constant<value = int64[1] {1}>()
    total = ReduceSum<keepdims = 0>(rows, axes)
}""")

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture(params=[False, True], ids=["prebuilt", "compiled"])
def session(request):
    return halcast.Session(MODEL, compile=request.param)


def feeds(rows, columns):
    x = np.arange(1, rows * columns + 1, dtype=np.int32).reshape(rows, columns)
    return {"x": x, "i": np.arange(rows)[::-1].copy()}


def is_right(session, rows, columns):
    inputs = feeds(rows, columns)
    y, total = session.run(None, inputs)
    return (y == 1).all() and np.array_equal(total, inputs["x"].sum(1, np.int32)[::-1])


def fails(session, rows, columns, spoiled):
    """A zero divisor or a bad index is met part way through the run, on any thread."""
    inputs = feeds(rows, columns)
    inputs[spoiled][rows // 2] = {"x": 0, "i": rows}[spoiled]
    try:
        session.run(None, inputs)
    except halcast.ElementError:
        return True
    return False


def growth(step, count):
    """Returns the bytes by which the process grows after the first quarter of the steps."""
    for at in range(count):
        if at == count // 4:
            before = resident("VmRSS")
        step(at)
    grown = resident("VmRSS") - before
    print(f"{count} steps: grew by {grown >> 10} KiB")
    return grown


def test_eight_threads_share_a_session_and_see_only_their_own_failures(session):
    def work(thread):
        shapes = [(1 + (thread * 37 + step * 53) % 600, 700) for step in range(20)]
        return all(
            fails(session, *shape, "xi"[thread % 2]) and is_right(session, *shape)
            for shape in shapes
        )

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(8)))


def test_a_child_forked_while_other_threads_run_can_run(session):
    done = threading.Event()

    def churn(columns):
        rows = 0
        while not done.is_set():
            assert is_right(session, 1 + (rows := rows + 1) % 2000, columns)

    with ThreadPoolExecutor(2) as pool:
        busy = [pool.submit(churn, columns) for columns in (3, 300)]
        try:
            for rows in range(1000, 1100 if LONG else 1005):
                child = multiprocessing.get_context("fork").Process(
                    target=lambda rows=rows: sys.exit(not is_right(session, rows, 500)), daemon=True
                )
                child.start()
                child.join(300)
                assert child.exitcode == 0
        finally:
            done.set()
    for future in busy:
        future.result()


def test_memory_is_flat_over_many_runs(session):
    inputs = feeds(5, 40)
    assert growth(lambda _: session.run(None, inputs), RUNS) < 1 << 20


def test_memory_is_flat_over_many_failures(session):
    assert growth(lambda at: fails(session, 5, 40, "xi"[at % 2]), RUNS // 10) < 1 << 20


def test_memory_is_flat_over_many_shapes(session):
    x, i = np.ones(400 * 400, np.int32), np.zeros(400, np.int64)

    def step(at):
        rows, columns = (1 + n for n in divmod(at * 7919 % x.size, 400))
        session.run(None, {"x": x[: rows * columns].reshape(rows, columns), "i": i[:rows]})

    assert growth(step, SHAPES) < 8 << 20


def test_memory_is_flat_over_many_sessions_and_threads(session):
    def step(_):
        thread = threading.Thread(target=is_right, args=(session, 50, 400))
        thread.start()
        assert is_right(halcast.Session(MODEL), 5, 40)
        thread.join()

    assert growth(step, RUNS // 200) < 2 << 20


def test_results_outlive_their_session_and_thread():
    def work(rows):
        return halcast.Session(MODEL).run(None, feeds(rows, 500))[0]

    with ThreadPoolExecutor(1) as pool:
        results = list(pool.map(work, [1, 100, 3000]))
    for y in results:  # These would take over any buffer that was released too early.
        halcast.negative(y)
    assert all((y == 1).all() for y in results)


def test_idle_threads_stop_spinning(session):
    def running_threads():
        stats = [(task / "stat").read_text() for task in Path("/proc/self/task").iterdir()]
        return sum(stat.rpartition(") ")[2][0] == "R" for stat in stats)

    assert is_right(session, 3000, 700)
    assert any(time.sleep(0.01) or running_threads() == 1 for _ in range(3000))


@pytest.mark.parametrize("work", ["halcast.exp(x)", "halcast.Session(model).run(None, {'x': x})"])
def test_python_exits_while_a_daemon_thread_is_inside(work):
    program = f"""
import threading, numpy, halcast
x, started = numpy.ones(1 << 19, "f4"), threading.Event()
model = {text("g (float[n] x) => (float[n] y) { y = Exp(x) }")!r}
def repeat():
    while True:
        {work}
        started.set()
threading.Thread(target=repeat, daemon=True).start()
started.wait()"""
    for _ in range(3):
        subprocess.run([sys.executable, "-c", program], check=True, timeout=60)
