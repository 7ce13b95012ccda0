"""rbfkit.RBFInterpolator beside SciPy's: the same call, on Franke's function with 1% of noise."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import RBFInterpolator as SciPyInterpolator

from harness import Bench, best_time
from rbfkit import RBFInterpolator
from suites._samples import franke

Array = NDArray[np.float64]
RACERS = (RBFInterpolator, SciPyInterpolator)


def sample(count: int, queries: int) -> tuple[Array, Array, Array]:
    random = np.random.default_rng(0)
    points = random.random((count, 2))
    return points, franke(points) + random.normal(0, 0.01, count), random.random((queries, 2))


def race(bench: Bench, count: int, target: float, **options: Any) -> None:
    points, values, queries = sample(count, count)
    results = {}

    def run(interpolator: Any) -> None:
        results[interpolator] = interpolator(points, values, **options)(queries)

    ours = best_time(partial(run, RBFInterpolator))
    theirs = best_time(partial(run, SciPyInterpolator), repeats=3 if count < 5000 else 1)
    difference = np.abs(results[RBFInterpolator] - results[SciPyInterpolator]).max()
    share = f"{difference / np.ptp(values):.0e}"
    bench.compare(f"{count} points", ours, "SciPy", theirs, target, difference_over_range=share)


def case_small(bench: Bench) -> None:
    """Fit, and evaluate at as many queries as points."""
    for count, target in ((20, 2), (100, 2), (500, 2), (2000, 10)):
        race(bench, count, target)


def case_large(bench: Bench) -> None:
    """The same with 10,000 points."""
    race(bench, 10_000, 20)


def case_neighbors(bench: Bench) -> None:
    """The same with neighbors=50."""
    race(bench, 100_000, 5, neighbors=50)


def case_single_query(bench: Bench) -> None:
    """One query a call."""
    for count, neighbors in ((20, None), (2000, None), (100_000, 50)):
        points, values, query = sample(count, 1)
        ours, theirs = (best_time(partial(cls(points, values, neighbors), query)) for cls in RACERS)
        bench.compare(f"{count} points, neighbors={neighbors}", ours, "SciPy", theirs)
