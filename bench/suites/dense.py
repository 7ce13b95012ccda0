"""The dense solver and direct evaluation through the C API, against SciPy and LAPACK."""

import ctypes
import ctypes.util
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.linalg import lapack
from scipy.spatial.distance import cdist
from scipy.stats import qmc

from harness import Bench, best_time, format_seconds
from suites._samples import FIELDS, Array, Sample, franke, smooth_values, uniform_sample
from suites._solvers import fit_ours, fit_scipy, predictions, repeats_for, verdict
from width.peers import POLYNOMIAL_KERNELS, plain_solve

SCIPY_KERNELS = (
    "thin_plate_spline",
    "linear",
    "cubic",
    "quintic",
    "gaussian",
    "multiquadric",
    "inverse_multiquadric",
    "inverse_quadratic",
)
# Kernels that SciPy lacks, each with the kernel of SciPy's that is most like it.
OTHER_KERNELS = {
    "power": "thin_plate_spline",
    "logistic": "gaussian",
    "smoothstep": "cubic",
    "wendland": "cubic",
}


def kernel_options(kernel: str, epsilon: float) -> dict[str, object]:
    exponent = {"exponent": 1.5} if kernel == "power" else {}
    return {"kernel": kernel, "epsilon": epsilon, **exponent}


def case_fit(bench: Bench) -> None:
    """Thin-plate with --method dense: time, and the memory that the fit adds to its process."""
    for count in (100, 4000, 10_000):
        theirs = fit_scipy(bench, uniform_sample(bench, count, "smooth"))
        for field in FIELDS:
            sample = uniform_sample(bench, count, field)
            repeats = repeats_for(sample)
            ours = fit_ours(bench, sample, None, repeats, kernel="thin_plate", method="dense")
            bench.compare(sample.name, ours.fit, "SciPy", theirs.fit)
            bench.rows[-1]["residual"] = f"{ours.residual:.0e}"
            if count > 100:
                share = ours.added_megabytes / theirs.added_megabytes
                bench.rows[-1] |= {
                    "MB": ours.added_megabytes,
                    "SciPy_MB": theirs.added_megabytes,
                    "memory": f"{share:.0%}, {verdict('60%', share <= 0.6)}",
                }


def case_cholesky(bench: Bench) -> None:
    """A whole dense fit of 4,000 points, against LAPACK's factorisation alone."""
    sample = uniform_sample(bench, 4000, "smooth")
    ours = fit_ours(bench, sample, None, 3, kernel="thin_plate", method="dense")
    matrix = np.exp(-cdist(sample.points, sample.points))
    lapacke, column_major = ctypes.CDLL(ctypes.util.find_library("lapacke")), 102

    def system_dpotrf(a: Array) -> int:
        lower, address = ctypes.c_char(b"L"), ctypes.c_void_p(a.ctypes.data)
        return lapacke.LAPACKE_dpotrf(column_major, lower, len(a), address, len(a))

    def scipy_dpotrf(a: Array) -> int:
        return lapack.dpotrf(a, lower=True, clean=False, overwrite_a=True)[1]

    def seconds(factor: Callable[[Array], int]) -> float:
        copy = np.array(matrix, order="F")
        start = time.perf_counter()
        if factor(copy) != 0:
            raise RuntimeError("dpotrf failed")
        return time.perf_counter() - start

    for peer, factor in (("LAPACKE_dpotrf", system_dpotrf), ("SciPy's dpotrf", scipy_dpotrf)):
        theirs = min(seconds(factor) for _ in range(3))
        times = {"rbfkit": format_seconds(ours.fit), "peer_time": format_seconds(theirs)}
        bench.row(peer, **times, ratio=f"{theirs / ours.fit:.2f}×")


def case_evaluate(bench: Bench) -> None:
    """Direct sums: 2,000 centres at 4,000 queries, which is too few for the multipole method."""
    sample = uniform_sample(bench, 2000, "smooth")
    queries, epsilon = np.random.default_rng(1).random((4000, 2)), 60.0
    theirs = {}
    for kernel in SCIPY_KERNELS:
        model = RBFInterpolator(sample.points, sample.values, kernel=kernel, epsilon=epsilon)
        theirs[kernel] = best_time(partial(model, queries), repeats=2)
    for kernel in (*SCIPY_KERNELS, *OTHER_KERNELS):
        options = kernel_options(kernel, epsilon)
        ours = fit_ours(bench, sample, queries, 5, method="dense", **options)
        like = OTHER_KERNELS.get(kernel, kernel)
        target = 10 if kernel == "thin_plate_spline" else 5
        bench.compare(kernel, ours.evaluate, f"SciPy {like}", theirs[like], target)


def reference(kernel: str, epsilon: float, sample: Sample, queries: Array) -> Array:
    """SciPy's answer, or for a kernel that it lacks a plain solve in NumPy."""
    points, values = sample.points, sample.values
    if kernel in SCIPY_KERNELS:
        return RBFInterpolator(points, values, kernel=kernel, epsilon=epsilon)(queries)
    return plain_solve(kernel, epsilon, points, values, queries)


def case_agreement(bench: Bench) -> None:
    """The largest difference from an independent solve, over the values' range, in 1-D to 5-D."""
    for kernel in (*SCIPY_KERNELS, *OTHER_KERNELS, *POLYNOMIAL_KERNELS):
        differences = {}
        for dims in range(1, 6):
            count = 30 if dims == 1 else 300
            points = qmc.Halton(dims, seed=0).random(count)
            sample = Sample(kernel, points, smooth_values(points))
            queries, epsilon = np.random.default_rng(1).random((500, dims)), count ** (1 / dims)
            fit_ours(bench, sample, queries, 1, **kernel_options(kernel, epsilon))
            difference = predictions(bench) - reference(kernel, epsilon, sample, queries)
            differences[f"{dims}-D"] = np.abs(difference).max() / np.ptp(sample.values)
        bench.row(
            kernel,
            against="SciPy" if kernel in SCIPY_KERNELS else "NumPy",
            **{name: f"{share:.0e}" for name, share in differences.items()},
            target=verdict("1e-8", all(share <= 1e-8 for share in differences.values())),
        )


def case_franke(bench: Bench) -> None:
    """Thin-plate errors on Franke's 100 points, over a 33 × 33 grid, beside SciPy's."""
    points = np.loadtxt(bench.data("points/franke100.csv"), delimiter=",")
    queries = np.mgrid[0:1:33j, 0:1:33j].reshape(2, -1).T.copy()
    sample = Sample("Franke", points, franke(points))
    fit_ours(bench, sample, queries, kernel="thin_plate")
    theirs = reference("thin_plate_spline", 1, sample, queries)
    for name, values in (("rbfkit", predictions(bench)), ("SciPy", theirs)):
        errors = np.abs(values - franke(queries))
        bench.row(name, largest=errors.max(), mean=errors.mean(), RMS=np.sqrt(np.mean(errors**2)))
