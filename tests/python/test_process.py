"""Living in a process with threads, signals, forks and other libraries."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest

import rbfkit


def run_python(code, folder):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def long_fit():
    points = np.random.default_rng(0).random((12000, 6))
    rbfkit.fit(points, points.sum(axis=1), kernel="linear", method="dense")


def long_evaluation():
    points = np.random.default_rng(0).random((1_000_000, 4))
    rbfkit.RBFInterpolator(points[:20000], points[:20000, 0] ** 2, neighbors=200)(points)


@pytest.mark.parametrize("work", [long_fit, long_evaluation])
def test_ctrl_c_from_another_thread_stops_the_call(work):
    # The timer can only fire during the call if the GIL is released, and the handler can only run
    # before the call has returned if the call looks for signals.
    events = []

    def on_profile(frame, event, function):
        if event.startswith("c_") and function.__module__ == "rbfkit._core":
            # Making the data can outlast the timer on a busy machine.
            if not events:
                timer.start()
            events.append(event)

    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.setprofile(on_profile)
    try:
        with pytest.raises(KeyboardInterrupt):
            work()
    finally:
        sys.setprofile(None)
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
    assert events[-1] == "c_exception"


def total(model):
    return model(np.random.default_rng(0).random((50000, 2)), threads=2).sum()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_use_threads(hills):
    model = rbfkit.fit(*hills, kernel="cubic")
    expected = total(model)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(total, [model]).get(timeout=60) == expected
    assert total(model) == expected


def test_joblib_ships_models(hills):
    model = rbfkit.fit(*hills, kernel="cubic")
    results = joblib.Parallel(2)(joblib.delayed(model)(part) for part in np.split(hills[0], 2))
    np.testing.assert_allclose(np.concatenate(results), hills[1], atol=1e-7)


def test_threads_fit_save_and_load_at_once(hills, tmp_path):
    def round_trip(factor):
        rbfkit.fit(hills[0], factor * hills[1], kernel="cubic").save(tmp_path / f"{factor}.h5")
        return rbfkit.load(tmp_path / f"{factor}.h5")(hills[0]) / factor

    with ThreadPoolExecutor(4) as pool:
        for values in pool.map(round_trip, range(1, 17)):
            np.testing.assert_allclose(values, hills[1], atol=1e-7)


@pytest.mark.parametrize("imports", ["h5py, netCDF4, rbfkit", "rbfkit, netCDF4, h5py"])
def test_beside_other_copies_of_hdf5(imports, tmp_path):
    code = f"""import {imports}
rbfkit.fit([0, 1, 2], [1, 3, 5], kernel="cubic").save("model.h5")
with h5py.File("model.h5") as file:
    assert len(file) > 0
assert abs(rbfkit.load("model.h5")(0.5) - 2) < 1e-9"""
    run_python(code, tmp_path)


def test_importing_starts_no_threads_and_needs_only_numpy(tmp_path):
    code = """import os, sys, numpy
threads = len(os.listdir("/proc/self/task"))
import rbfkit
assert len(os.listdir("/proc/self/task")) == threads
assert not {"scipy", "sklearn", "pandas", "xarray", "h5py"} & set(sys.modules)"""
    run_python(code, tmp_path)


@pytest.mark.skipif("libasan" in os.environ.get("LD_PRELOAD", ""), reason="ASan maps terabytes")
def test_the_interpreter_outlives_scarce_memory_and_a_full_disk(tmp_path):
    code = """import os, resource, numpy as np, pytest, rbfkit, rbfkit.estimators
x = np.random.default_rng(0).random((20000, 2))
mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + 100_000_000,) * 2)
for call in (
    lambda: rbfkit.fit(x, x[:, 0], kernel="linear", method="dense"),
    lambda: rbfkit.fit(x[:99], x[:99, 0], kernel="quadric"),
    lambda: rbfkit.grid(x[:99], x[:99, 0], kernel="linear", size=50000),
    lambda: rbfkit.RBFRegressor(centers=9000).fit(x, x[:, 0]),
):
    with pytest.raises(MemoryError, match="needs"):
        call()
model = rbfkit.fit(x, x[:, 0], kernel="cubic", method="local", threads=1000)
assert abs(model(x) - x[:, 0]).max() < 1e-6
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
with pytest.raises(OSError, match="too large"):
    model.save("model.h5")
assert not os.listdir()"""
    run_python(code, tmp_path)


def test_calls_keep_no_references(hills):
    points, values = hills
    before = sys.getrefcount(points), sys.getrefcount(values)
    rbfkit.fit(points, values, kernel="cubic").gradient(points)
    with pytest.raises(ValueError):
        rbfkit.fit(points, values, kernel="none")
    assert (sys.getrefcount(points), sys.getrefcount(values)) == before
