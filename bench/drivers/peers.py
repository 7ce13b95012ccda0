"""peers.py scipy|ferreus KERNEL REPEATS DATA DIMS LIMIT: times a peer's fit, as fit.c does ours.

An alarm ends the process LIMIT seconds into the fit; 0 sets none.
"""

import json
import resource
import signal
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Fitter = Callable[[], Callable[[], Array]]  # fits, and returns what gives the fit at the points


def scipy_fitter(kernel: str, points: Array, values: Array) -> Fitter:
    from scipy.interpolate import RBFInterpolator

    return lambda: partial(RBFInterpolator(points, values, kernel=kernel), points[:1000])


def ferreus_model(kernel: str, points: Array, values: Array) -> Callable[[], Any]:
    from ferreus_rbf import RBFInterpolator, config, interpolant_config

    # Between restarts its tolerance bounds the residual's 2-norm, which at 100,000 points is ten
    # to thirty times the largest residual. This stops it near 1e-6 of the range.
    accuracy = interpolant_config.FittingAccuracy(
        1e-5 * np.ptp(values) * np.sqrt(len(values) / 1e5),
        interpolant_config.FittingAccuracyType.Absolute,
    )
    kernel_type = getattr(interpolant_config.RBFKernelType, kernel)
    settings = interpolant_config.InterpolantSettings(kernel_type, fitting_accuracy=accuracy)
    # The quickest settings of a search on 50,000 rough points, up to twice its default speed.
    # A million points need more digits, and are solved sooner with a higher order.
    order, cell = (9, 64) if points.shape[1] == 2 else (5, 256)
    if len(values) >= 1_000_000:
        order, cell = (12, 96) if points.shape[1] == 2 else (6, 256)
    multipole = config.FmmParams(
        order, config.SizePolicy.Fixed(cell), config.FmmCompressionType.ACA, 10.0**-order, 1024
    )
    params = config.Params(kernel_type, fmm_params=multipole, test_unique=False)
    return lambda: RBFInterpolator(points, values, settings, params=params)


def ferreus_fitter(kernel: str, points: Array, values: Array) -> Fitter:
    fit = ferreus_model(kernel, points, values)
    return lambda: fit().evaluate_at_source


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main(peer: str, kernel: str, repeats: str, path: str, dims: str, limit: str) -> None:
    numbers = np.fromfile(path)
    count = len(numbers) // (int(dims) + 1)
    points, values = numbers[:-count].reshape(count, -1), numbers[-count:]
    fit = {"scipy": scipy_fitter, "ferreus": ferreus_fitter}[peer](kernel, points, values)
    report = {"fit": np.inf, "megabytes_before": peak_megabytes()}
    signal.setitimer(signal.ITIMER_REAL, float(limit))
    for _ in range(int(repeats)):
        start = time.perf_counter()
        at_points = fit()
        report["fit"] = min(report["fit"], time.perf_counter() - start)
    signal.setitimer(signal.ITIMER_REAL, 0)
    report["megabytes"] = peak_megabytes()
    fitted = at_points().ravel()
    report["residual"] = np.abs(fitted - values[: len(fitted)]).max() / np.ptp(values)
    print(json.dumps(report))


if __name__ == "__main__":
    main(*sys.argv[1:])
