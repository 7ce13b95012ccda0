"""Fits with a named kernel, against SciPy, least squares, finite differences and each other."""

import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist

from conftest import ROOT
from fitting_support import (
    GLOBE,
    Fit,
    franke,
    hills,
    largest,
    rms,
    rough,
    save_table,
    scatter,
    spread,
)

SCIPY_KERNELS = ["linear", "thin_plate_spline", "cubic", "quintic", "multiquadric"]
SCIPY_KERNELS += ["inverse_multiquadric", "inverse_quadratic", "gaussian"]
FRANKE_NODES = ROOT.parent / "shared/data/points/franke100.csv"


@pytest.mark.parametrize("dims", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("kernel", SCIPY_KERNELS)
def test_the_same_function_as_scipy(rbfkit, kernel, dims):
    count = 25 if dims == 1 else 130
    points, queries = spread(count, dims), scatter(50, dims)
    values, epsilon = hills(points), 0.8 * count ** (1 / dims)
    fit = Fit(rbfkit, points, values, "--kernel", kernel, "--epsilon", epsilon)
    expected = RBFInterpolator(points, values, kernel=kernel, epsilon=epsilon)(queries)
    assert largest(fit(queries) - expected) < 1e-8 * np.ptp(values)
    assert fit.report["max_residual"] < 1e-8 * np.ptp(values)


@pytest.mark.filterwarnings("ignore:`degree`")
@pytest.mark.parametrize(
    ("kernel", "degree"),
    [("thin_plate_spline", d) for d in (-1, 0, 1, 3)]
    + [("linear", -1), ("cubic", 2), ("quintic", 2), ("gaussian", -1), ("multiquadric", 1)],
)
def test_smoothing_and_degree_mean_what_they_do_in_scipy(rbfkit, kernel, degree):
    points, queries = 30 * spread(90) + 7, 30 * scatter(40) + 7
    values = rough(points / 30)
    options = ["--kernel", kernel, "--epsilon", 0.3, "--degree", degree, "--smoothing", 0.2]
    expected = RBFInterpolator(points, values, None, 0.2, kernel, 0.3, degree)
    fit = Fit(rbfkit, points, values, *options)
    assert largest(fit(queries) - expected(queries)) < 1e-8 * np.ptp(values)
    assert fit.report["max_misfit"] == pytest.approx(largest(values - expected(points)))


@pytest.mark.parametrize(("method", "bound"), [("dense", 1e-9), ("fast", 2e-5), ("local", 0.01)])
def test_each_point_has_its_own_smoothing(rbfkit, method, bound):
    points = spread(500)
    values, smoothing = rough(points), np.resize([0, 1e-4, 1e-3, 1], 500)
    table = save_table("points.csv", x=points[:, 0], y=points[:, 1], z=values, s=smoothing)
    options = ["--kernel", "thin_plate", "--smoothing-column", "s", "--method", method]
    fitted = Fit(rbfkit, table, None, *options)(points)
    assert largest(fitted - RBFInterpolator(points, values, smoothing=smoothing)(points)) < (
        bound * np.ptp(values)
    )
    assert largest((fitted - values)[smoothing == 0]) <= 1e-6 * np.ptp(values)


@pytest.mark.skipif(not FRANKE_NODES.exists(), reason="Franke's nodes are not distributed")
def test_frankes_published_figures(rbfkit):
    nodes = np.loadtxt(FRANKE_NODES, delimiter=",")
    grid = np.mgrid[0:1:33j, 0:1:33j].reshape(2, -1).T
    errors = Fit(rbfkit, nodes, franke(nodes), "--kernel", "thin_plate")(grid) - franke(grid)
    figures = [largest(errors), np.abs(errors).mean(), rms(errors)]
    assert figures == pytest.approx([0.05181, 0.00525, 0.00947], abs=5e-6)


@pytest.mark.parametrize("dims", [1, 2, 3])
@pytest.mark.parametrize(("kernel", "power"), [("quadric", 2), ("quartic", 4)])
def test_polynomial_kernels_give_least_squares(rbfkit, kernel, power, dims):
    points, queries = scatter(80, dims), scatter(30, dims, seed=1)
    values = rough(points)
    weights = np.linalg.lstsq(cdist(points, points) ** power, values, rcond=1e-11)[0]
    fit = Fit(rbfkit, points, values, "--kernel", kernel)
    assert largest(fit(queries) - cdist(queries, points) ** power @ weights) < 1e-8
    misfit = largest(cdist(points, points) ** power @ weights - values)
    assert fit.report["max_residual"] == pytest.approx(misfit)
    assert "least-squares" in " ".join(fit.report["notices"])


@pytest.mark.parametrize("method", ["dense", "fast", "local"])
def test_columns_are_fitted_as_if_alone(rbfkit, method):
    points, queries = spread(300), scatter(40)
    values = np.column_stack([10.0 ** (c % 7 - 3) * rough(points, c) for c in range(21)])
    values[::7, 2] = values[40:, 5] = values[3, 20] = np.nan
    options = ["--kernel", "thin_plate", "--method", method]
    together = Fit(rbfkit, points, values, *options)(queries)
    for column in (0, 2, 5, 6, 17, 20):
        known = ~np.isnan(values[:, column])
        alone = RBFInterpolator(points[known], values[known, column])(queries)
        bound = {"dense": 1e-9, "fast": 1e-5, "local": 0.01}[method]
        assert largest(together[:, column] - alone) < bound * np.ptp(alone), column


def central_differences(fit, queries, step):
    dims = queries.shape[1]
    moved = queries[:, None, None] + step * np.array([np.eye(dims), -np.eye(dims)])
    values = fit(moved.reshape(-1, dims)).reshape(len(queries), 2, dims, -1)
    return ((values[:, 0] - values[:, 1]) / (2 * np.reshape(step, (-1, 1)))).swapaxes(1, 2)


@pytest.mark.parametrize(
    ("dims", "options"),
    [
        (1, "--kernel cubic"),
        (2, "--kernel thin_plate --anisotropy 3/30"),
        (3, "--kernel gaussian --epsilon 6 --scales 1,2,0.7"),
        (5, "--kernel quintic"),
        (2, "--kernel quartic"),
        (1, "--kernel cubic --method local"),
        (2, "--kernel thin_plate --method local"),
        (3, "--kernel linear --method local --smoothing 0.01"),
        (2, "--kernel thin_plate --neighbors 30"),
    ],
)
def test_gradients(rbfkit, dims, options):
    points, queries = spread(600, dims), 1.6 * scatter(60, dims) - 0.3
    fit = Fit(
        rbfkit,
        points,
        np.column_stack([hills(points), franke(points[:, [0, -1]])]),
        *options.split(),
    )
    expected = central_differences(fit, queries, 1e-5)
    assert largest(fit.gradient(queries) - expected) < 1e-5 * largest(expected)


@pytest.mark.parametrize("options", ["--method dense", "--method local --anisotropy 2/70"])
@pytest.mark.parametrize("dims", [2, 3])
def test_gradients_on_the_globe_are_by_degree(rbfkit, options, dims):
    corner, size = np.array([165, 50, 0])[:dims], np.array([30, 35, 2e6])[:dims]
    unit, queries = spread(500, dims), corner + size * scatter(40, dims)
    fit = Fit(
        rbfkit, corner + size * unit, hills(unit), "--kernel", "cubic", *GLOBE, *options.split()
    )
    expected = central_differences(fit, queries, 3e-5 * size)[:, 0]
    assert largest((fit.gradient(queries) - expected) * size) < 1e-4 * largest(expected * size)


@pytest.mark.parametrize(("kernel", "dims"), [("thin_plate", 2), ("cubic", 1)])
def test_large_batches_agree_with_small_ones(rbfkit, kernel, dims):
    """A large batch is summed by the multipole method, and a small one pair by pair."""
    points, queries = spread(6000, dims), 1.2 * scatter(50000, dims) - 0.1
    values = hills(points) if dims == 1 else rough(points)
    fit = Fit(rbfkit, points, values, "--kernel", kernel, "--method", "fast")
    few = queries[:100]
    assert largest(fit(queries)[:100] - fit(few)) < 1e-7 * np.ptp(values)
    expected = central_differences(fit, few, 1e-5)[:, 0]
    assert largest(fit.gradient(queries)[:100] - expected) < 1e-4 * largest(expected)


def test_anisotropy_and_scales_are_changes_of_coordinates(rbfkit):
    points, queries = spread(100), scatter(30)
    values, angle = rough(points), np.radians(30)
    along, across = [np.sin(angle), np.cos(angle)], [np.cos(angle), -np.sin(angle)]
    for option, matrix in [
        (["--anisotropy", "4/30"], np.column_stack([along, across]) * [0.5, 2]),
        (["--scales", "3,0.5"], np.diag([3, 0.5])),
    ]:
        fit = Fit(rbfkit, points, values, "--kernel", "cubic", "--smoothing", 1e-3, *option)
        expected = RBFInterpolator(points @ matrix, values, None, 1e-3, "cubic")(queries @ matrix)
        assert largest(fit(queries) - expected) < 1e-9


@pytest.mark.parametrize(("method", "bound"), [("dense", 1e-8), ("fast", 2e-5), ("local", 0.01)])
def test_rotation_does_not_matter(rbfkit, method, bound):
    points, queries = spread(700), 0.05 + 0.9 * scatter(200)
    values, turn = rough(points), np.array([[0.6, 0.8], [-0.8, 0.6]])
    options = ["--kernel", "thin_plate", "--method", method]
    turned = Fit(rbfkit, points @ turn, values, *options)(queries @ turn)
    assert largest(turned - Fit(rbfkit, points, values, *options)(queries)) < bound * np.ptp(values)
