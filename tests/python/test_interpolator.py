"""RBFInterpolator beside SciPy's."""

import copy
import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.linalg import LinAlgError
from scipy.interpolate import RBFInterpolator as SciPyInterpolator
from scipy.stats.qmc import Halton

from rbfkit import RBFInterpolator

SCALE_FREE = ["linear", "thin_plate_spline", "cubic", "quintic"]
SHAPED = ["multiquadric", "inverse_multiquadric", "inverse_quadratic", "gaussian"]
BOTH = pytest.mark.parametrize("cls", [RBFInterpolator, SciPyInterpolator])
NEIGHBORS = pytest.mark.parametrize("neighbors", [None, 25])


def problem(count=80, dims=2):
    sequence = Halton(dims, scramble=False)
    y = sequence.random(count)
    return y, np.sin(3 * y).sum(axis=1) + y[:, 0] ** 2, np.random.default_rng(1).random((60, dims))


def assert_agrees(y, d, x, **options):
    expected = SciPyInterpolator(y, d, **options)(x)
    actual = RBFInterpolator(y, d, **options)(x)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(
        actual, expected, rtol=0, atol=1e-8 * np.nanmax(np.abs(d), initial=0)
    )


def test_signature_is_scipys():
    ours, theirs = (inspect.signature(c).parameters for c in (RBFInterpolator, SciPyInterpolator))
    assert [(p.name, p.default) for p in ours.values()] == [
        (p.name, p.default) for p in theirs.values()
    ]


@NEIGHBORS
@pytest.mark.parametrize("dims", [1, 2, 3, 5])
@pytest.mark.parametrize("kernel", SCALE_FREE + SHAPED)
def test_kernels(kernel, dims, neighbors):
    count = 30 if dims == 1 else 80
    epsilon = 0.7 * count ** (1 / dims) if kernel in SHAPED else None
    assert_agrees(*problem(count, dims), kernel=kernel, epsilon=epsilon, neighbors=neighbors)


@NEIGHBORS
@pytest.mark.parametrize("degree", [-1, 2, 3])
@pytest.mark.parametrize("kernel", SCALE_FREE + SHAPED)
def test_smoothing_epsilon_and_degree(kernel, degree, neighbors):
    y, d, x = problem()
    options = {"kernel": kernel, "epsilon": 6.0, "degree": degree, "neighbors": neighbors}
    assert_agrees(y, d, x, smoothing=0.3, **options)
    assert_agrees(y, d, x, smoothing=np.linspace(0, 2, len(y)), **options)


@pytest.mark.parametrize("kernel", ["linear", "thin_plate_spline", "cubic"])
def test_sizes_that_are_solved_by_iteration(kernel):
    y, d, x = problem(3000, 2)
    assert_agrees(y, d + np.random.default_rng(0).normal(0, 0.05, len(y)), x, kernel=kernel)


@NEIGHBORS
@pytest.mark.parametrize("shape", [(1,), (3,), (2, 4), (0,)])
@pytest.mark.parametrize("dtype", [np.float32, np.int16, np.complex64, np.complex128])
def test_value_shapes_and_types(shape, dtype, neighbors):
    y, _, x = problem()
    real, imaginary = np.random.default_rng(0).normal(0, 50, (2, len(y), *shape))
    d = real + 1j * imaginary if np.dtype(dtype).kind == "c" else real
    assert_agrees(y, np.asfortranarray(d.astype(dtype)), x, neighbors=neighbors)


@NEIGHBORS
def test_a_missing_value_spreads_as_in_scipy(neighbors):
    y, d, x = problem()
    d = np.column_stack([d, d])
    d[7, 0] = np.nan
    assert_agrees(y, d, x, neighbors=neighbors)


def test_unusual_arguments():
    y, d, x = problem()
    assert_agrees(y, d, x[:0])
    assert_agrees(y.tolist(), d.tolist(), x.tolist(), kernel="Cubic", degree=2.0)
    assert_agrees(y, d, x, kernel="gaussian", epsilon=-6, smoothing=np.float32(0.1))
    assert_agrees(y, d, x, kernel="linear", neighbors=1)
    assert_agrees(y, d, x, neighbors=np.inf)
    assert_agrees(y, d, x, smoothing=1e-4)
    assert_agrees(y * [1, 100] + [484925.4, 6632864.49], d, x * [1, 100] + [484925.4, 6632864.49])
    assert_agrees(y, d, np.vstack([x, [np.nan, 0]]))


@NEIGHBORS
def test_repeats_are_kept_when_smoothing(neighbors):
    y, d, x = problem()
    y, d = np.vstack([y, y[:5]]), np.append(d, d[:5] + 1)
    assert_agrees(y, d, y[:5] + 1e-3, smoothing=0.1, neighbors=neighbors and len(y))


@BOTH
@NEIGHBORS
@pytest.mark.parametrize("y", [[[0, 0], [1, 0], [2, 0], [3, 0]], [[0, 0], [1, 0], [0, 1], [0, 1]]])
def test_degenerate_points(cls, y, neighbors):
    with pytest.raises(LinAlgError):
        cls(y, [0, 1, 2, 3], neighbors=neighbors)([[0.5, 0.5]])


@BOTH
@pytest.mark.parametrize(
    "options",
    [
        {"kernel": "logistic"},
        {"kernel": "gaussian"},
        {"degree": -2},
        {"degree": 12},
        {"neighbors": 2},
        {"smoothing": np.ones(3)},
    ],
)
def test_wrong_arguments(cls, options):
    y, d, _ = problem()
    with pytest.raises(ValueError):
        cls(y, d, **options)


@pytest.mark.parametrize("options", [{"smoothing": -1}, {"smoothing": np.inf}, {"epsilon": 0}])
def test_arguments_that_scipy_lets_through(options):
    with pytest.raises(ValueError):
        RBFInterpolator(*problem()[:2], **options)


def test_the_degree_warning_points_at_the_caller():
    y, d, _ = problem()
    with pytest.warns(UserWarning, match="degree under 1") as caught:
        RBFInterpolator(y, d, degree=0)
    assert caught[0].filename == __file__


def test_attributes():
    y, d, _ = problem(dims=3)
    ours, theirs = (cls(y, d * 1j, degree=2) for cls in (RBFInterpolator, SciPyInterpolator))
    for name in ["y", "d", "d_shape", "neighbors", "smoothing", "kernel", "epsilon", "powers"]:
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name))
    assert np.dtype(ours.d_dtype) == np.dtype(theirs.d_dtype)


@NEIGHBORS
def test_copies_and_threads_give_the_same_bits(neighbors):
    y, d, x = problem()
    interpolator = RBFInterpolator(y, d, neighbors)
    expected = interpolator(x)
    users = [interpolator] * 6 + [
        pickle.loads(pickle.dumps(interpolator)),
        copy.deepcopy(interpolator),
    ]
    with ThreadPoolExecutor(4) as pool:
        for actual in pool.map(lambda user: user(x), users):
            np.testing.assert_array_equal(actual, expected)
