"""Runs one Python contestant in a process of its own, and prints its times as JSON.

    python -m width.contestant MODULE NAME LIMIT BEGAN INPUT OTHER OPTIONS

"whole" runs from BEGAN, when the process was started, until the result is saved. "call" is the call
alone, the best of several if they are short. An alarm ends a first call that takes LIMIT seconds.
Then, as when it runs out of memory, nothing is printed.
"""

import importlib
import json
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Options = dict[str, Any]
SECONDS_OF_REPEATS = 0.15


@dataclass(frozen=True)
class Work:
    """`scored` turns the call's result into what truth.npy holds."""

    call: Callable[[], Any]
    save: Callable[[Any], object] = lambda result: None
    scored: Callable[[Any], Array] | None = None


def columns(path: str) -> tuple[Array, Array]:
    """The coordinates, and the values, whose names start with v."""
    with open(path) as file:
        dims = file.readline().partition("v")[0].count(",")
        table = np.loadtxt(file, delimiter=",", ndmin=2)
    return table[:, :dims].copy(), table[:, dims:].copy().squeeze()


def predicting(queries: Array, call: Callable[[], Array]) -> Work:
    def save(values: Array) -> None:
        table = np.c_[queries, values.reshape(len(queries), -1)]
        if len(table) < 20_000:
            np.savetxt("out.csv", table, delimiter=",")
        else:
            import polars

            polars.DataFrame(table).write_csv("out.csv")

    return Work(call, save, np.asarray)


def error_of(result: Array) -> float:
    """The RMSE, as a share of the truth's standard deviation. Cells of NaN truth do not count."""
    truth = np.load("truth.npy")
    known = np.isfinite(truth)
    misses = (result.reshape(truth.shape) - truth)[known]
    return float(np.sqrt(np.mean(misses**2)) / truth[known].std())


def main(module: str, name: str, limit: str, began: str, *arguments: str) -> None:
    source, other, options = arguments
    work = getattr(importlib.import_module(module), name)(source, other, json.loads(options))
    signal.setitimer(signal.ITIMER_REAL, float(limit))
    first = time.perf_counter()
    try:
        result = work.call()
    except MemoryError:
        return
    times = [time.perf_counter() - first]
    signal.setitimer(signal.ITIMER_REAL, 0)
    work.save(result)
    report = {"whole": time.time() - float(began)}
    while sum(times) < (1 if len(times) < 3 else SECONDS_OF_REPEATS):
        start = time.perf_counter()
        work.call()
        times.append(time.perf_counter() - start)
    if work.scored and Path("truth.npy").exists():
        report["error"] = error_of(work.scored(result))
    print(json.dumps(report | {"call": min(times)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
