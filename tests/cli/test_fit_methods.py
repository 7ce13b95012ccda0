"""The fast and local methods, against the dense one and on awkward surveys."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from fitting_support import (
    INTERPOLATING,
    Fit,
    hills,
    kernel_options,
    largest,
    rms,
    rough,
    save,
    scatter,
    spread,
    survey,
)

LAYOUTS = ["clusters", "tracks", "contours", "strip"]


@pytest.mark.parametrize(
    ("kernel", "dims", "smoothing"),
    [
        ("linear", 1, 0),
        ("thin_plate", 2, 0),
        ("thin_plate", 2, 0.1),
        ("cubic", 2, 0),
        ("power", 2, 1e-3),
        ("linear", 3, 0),
        ("thin_plate", 3, 0),
        ("cubic", 5, 0),
    ],
)
def test_fast_gives_the_dense_function(rbfkit, kernel, dims, smoothing):
    points, queries = spread(1200 if dims < 4 else 600, dims), scatter(300, dims)
    values = rough(points)
    options = [*kernel_options(kernel), "--smoothing", smoothing, "--tolerance", 1e-8, "--method"]
    dense, fast = (Fit(rbfkit, points, values, *options, m) for m in ("dense", "fast"))
    assert (dense.report["method"], fast.report["method"]) == ("dense", "fast")
    assert largest(fast(queries) - dense(queries)) < 2e-7 * np.ptp(values)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_fast_meets_the_tolerance_at_every_point_of_awkward_surveys(rbfkit, layout):
    points = survey(layout, 6000)
    values = rough(points)
    fit = Fit(rbfkit, points, values, "--kernel", "thin_plate", "--method", "fast")
    assert fit.report["iterations"] <= 40
    residual = largest((fit(points) - values)[isolated(points)])
    assert residual <= 1e-6 * np.ptp(values)
    assert residual <= 2 * fit.report["max_residual"] + 1e-8


def isolated(points):
    """Those that are too far from any other to be merged."""
    gaps = KDTree(points).query(points, 5)[0]
    return gaps[:, 1] > 2e-3 * np.median(gaps[:, 4])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_local_is_as_good_as_global_on_awkward_surveys(rbfkit, layout):
    points = survey(layout, 4000)
    queries = 0.7 * points[:500] + 0.3 * points[1:501]
    values, options = rough(points), ["--kernel", "thin_plate", "--method"]
    whole, local = (Fit(rbfkit, points, values, *options, m) for m in ("fast", "local"))
    assert largest((local(points) - values)[isolated(points)]) <= 1e-6 * np.ptp(values)
    assert rms(local(queries) - rough(queries)) < 1.05 * rms(whole(queries) - rough(queries))


@pytest.mark.parametrize("dims", [1, 2, 3])
@pytest.mark.parametrize("kernel", INTERPOLATING)
def test_local_passes_through_the_data(rbfkit, kernel, dims):
    points, queries = spread([0, 300, 900, 700][dims], dims), 0.1 + 0.8 * scatter(100, dims)
    values = hills(points)
    fit = Fit(rbfkit, points, values, *kernel_options(kernel), "--method", "local")
    fitted = fit(np.vstack([points, queries]))
    assert fit.report["method"] == "local"
    assert largest(fitted[:-100] - values) <= 1e-6 * np.ptp(values)
    assert rms(fitted[-100:] - hills(queries)) < 0.03 * np.ptp(values)


@pytest.mark.parametrize("layout", ["uniform", "clusters", "tracks"])
def test_local_has_no_seam(rbfkit, layout):
    """At a jump, the largest step between samples of a line stays as the samples get closer."""
    points = survey(layout, 2000)
    fit = Fit(
        rbfkit, points, rough(points), "--kernel", "cubic", "--smoothing", 1e-6, "--method", "local"
    )
    direction = np.array([0.8, 0.6])
    along = np.linspace(-2.5, 2.5, 40001)
    line = 0.5 + along[:, None] * direction
    values, slopes, step = fit(line), fit.gradient(line) @ direction, along[1] - along[0]
    trapezoids = step * (slopes[1:] + slopes[:-1]) / 2
    assert largest(np.diff(values) - trapezoids) < 1e-6 * np.ptp(values)
    assert largest(np.diff(slopes)) < 0.3 * largest(np.diff(slopes[::5]))


def test_local_spans_a_wide_gap(rbfkit):
    points = scatter(5000)
    inside = np.hypot(*(points - 0.5).T) < 0.3
    known, gap, options = points[~inside], points[inside], ["--kernel", "thin_plate", "--method"]
    whole, local = (Fit(rbfkit, known, hills(known), *options, m)(gap) for m in ("fast", "local"))
    assert rms(local - hills(gap)) < 1.2 * rms(whole - hills(gap))


@pytest.mark.parametrize("method", ["dense", "fast", "local"])
def test_a_plane_is_reproduced_far_outside(rbfkit, method):
    points, queries = survey("tracks", 900), 40 * scatter(100) - 20
    fit = Fit(rbfkit, points, points @ [3, -2] + 1, "--kernel", "thin_plate", "--method", method)
    assert largest(fit(queries) - (queries @ [3, -2] + 1)) < 1e-6


def test_a_forced_method_that_cannot_serve_says_so(rbfkit):
    points = spread(200)
    fit = ["fit", save("p.h5", points, rough(points)), "-o", "m.h5", "--method", "fast"]
    assert "leave out --method" in rbfkit.error(*fit, "--kernel", "smoothstep")
    assert "tolerance" in rbfkit.error(*fit, "--kernel", "quintic", "--tolerance", 1e-15)


@pytest.mark.parametrize(("kernel", "epsilon"), [("gaussian", 45), ("wendland", 12)])
def test_fast_skips_only_what_a_short_kernel_does_not_reach(rbfkit, kernel, epsilon):
    points, queries = spread(3000, 2), scatter(300, 2)
    values = rough(points)
    options = ["--kernel", kernel, "--epsilon", epsilon, "--tolerance", 1e-9, "--method"]
    dense, fast = (Fit(rbfkit, points, values, *options, m) for m in ("dense", "fast"))
    assert largest(fast(queries) - dense(queries)) < 1e-7 * np.ptp(values)
