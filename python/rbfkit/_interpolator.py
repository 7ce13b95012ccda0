"""SciPy's RBFInterpolator, on rbfkit's strict fit."""

import math
import warnings
from itertools import combinations_with_replacement
from types import GenericAlias
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import Doubles, doubles
from ._model import Model

# The lowest degree of polynomial with which each kernel's system is sure to have one solution.
_LEAST_DEGREE = {
    "linear": 0,
    "thin_plate_spline": 1,
    "cubic": 1,
    "quintic": 2,
    "multiquadric": 0,
    "inverse_multiquadric": -1,
    "inverse_quadratic": -1,
    "gaussian": -1,
}
_SCALE_FREE = ("linear", "thin_plate_spline", "cubic", "quintic")


class RBFInterpolator:
    """Radial-basis-function interpolation, called as `scipy.interpolate.RBFInterpolator` is.

    The points are fitted as they are given. `rbfkit.fit` is the forgiving alternative, which
    merges repeats, skips missing rows and chooses the kernel.

    Parameters
    ----------
    y : (n, dims) array_like
        The points' coordinates.
    d : (n, ...) array_like
        Their values, real or complex.
    neighbors : int, optional
        Answer each query from this many of its nearest points. By default, from all.
    smoothing : float or (n,) array_like
        0 passes through the data; more smooths more.
    kernel : str
        linear, thin_plate_spline, cubic, quintic, multiquadric, inverse_multiquadric,
        inverse_quadratic or gaussian.
    epsilon : float, optional
        The factor on distances. The last four kernels need it; for the others it is 1.
    degree : int, optional
        The polynomial's degree, or -1 for none. By default the least that suits the kernel, or 0.

    Raises
    ------
    numpy.linalg.LinAlgError
        The points do not determine one function: they repeat, say, or lie on a line.

    Examples
    --------
    >>> RBFInterpolator([[0.0], [1.0], [2.0]], [1.0, 3.0, 5.0])([[0.5]]).round(9)
    array([2.])
    """

    __class_getitem__: Any = classmethod(GenericAlias)

    def __init__(
        self,
        y: ArrayLike,
        d: ArrayLike,
        neighbors: float | None = None,
        smoothing: ArrayLike = 0.0,
        kernel: str = "thin_plate_spline",
        epsilon: float | None = None,
        degree: int | None = None,
    ) -> None:
        self.y = doubles(np.asarray(y))
        if self.y.ndim != 2:
            raise ValueError(f"y needs the shape (points, dimensions), not {self.y.shape}")
        count, dims = self.y.shape

        d = np.asarray(d)
        if d.shape[:1] != (count,):
            raise ValueError(
                f"d needs a row for each of the {count} points; it has shape {d.shape}"
            )
        self.d_dtype = np.complex128 if d.dtype.kind == "c" else np.float64
        self.d_shape = d.shape[1:]
        columns = np.ascontiguousarray(d, self.d_dtype).reshape(count, math.prod(self.d_shape))
        self.d = doubles(columns.view(np.float64))

        self.smoothing = _smoothing_per_point(smoothing, count)
        self.kernel = kernel.lower()
        if self.kernel not in _LEAST_DEGREE:
            raise ValueError(f"there is no kernel {kernel!r}; choose {', '.join(_LEAST_DEGREE)}")
        if epsilon is None and self.kernel not in _SCALE_FREE:
            raise ValueError(f"the {self.kernel} kernel needs epsilon; rbfkit.fit can choose one")
        self.epsilon = 1.0 if epsilon is None else float(epsilon)
        self._degree = _checked_degree(degree, self.kernel)
        self.neighbors = None if neighbors is None else int(min(neighbors, count))

        terms = math.comb(dims + self._degree, dims) if self._degree >= 0 else 0
        available = count if self.neighbors is None else self.neighbors
        if available < terms:
            raise ValueError(
                f"degree {self._degree} in {dims} dimensions needs {terms} points, not {available}"
            )
        self._model = self._fit(smoothing if isinstance(smoothing, float | int) else None)

    def _fit(self, uniform_smoothing: float | None) -> Model:
        options = [
            ("strict", "true"),
            ("kernel", self.kernel),
            ("epsilon", abs(self.epsilon)),
            ("degree", self._degree),
        ]
        if uniform_smoothing is not None:
            options.append(("smoothing", float(uniform_smoothing)))
        if self.neighbors is not None:
            options.append(("neighbors", self.neighbors))
        # The library needs a value column, and SciPy does not.
        values = self.d if self.d.shape[1] else np.zeros((len(self.d), 1))
        self._blank_columns = None
        if self.neighbors is None and not np.isfinite(values).all():
            # Every weight depends on every value, so one that is missing blanks its whole column.
            self._blank_columns = ~np.isfinite(values).all(axis=0)
            values = np.where(self._blank_columns, 0.0, values)
        smoothing = self.smoothing if uniform_smoothing is None else None
        return Model(_core.fit((self.y, values, smoothing), options))

    @property
    def powers(self) -> NDArray[np.int64]:
        """The exponents of each monomial of the polynomial, with shape (terms, dims)."""
        axes = range(self.y.shape[1])
        rows = [
            [factors.count(axis) for axis in axes]
            for degree in range(self._degree + 1)
            for factors in combinations_with_replacement(axes, degree)
        ]
        return np.array(rows, np.int64).reshape(len(rows), len(axes))

    def __call__(self, x: ArrayLike) -> NDArray[Any]:
        """The values at `x`, of shape (queries, dims), as an array of shape (queries, ...)."""
        x = doubles(np.asarray(x))
        if x.ndim != 2 or x.shape[1] != self.y.shape[1]:
            raise ValueError(f"x needs the shape (queries, {self.y.shape[1]}), not {x.shape}")
        values = _core.evaluate(self._model._handle, x)[:, : self.d.shape[1]]
        if self._blank_columns is not None:
            values[:, self._blank_columns] = np.nan
        return values.view(self.d_dtype).reshape(len(x), *self.d_shape)


def _smoothing_per_point(smoothing: ArrayLike, count: int) -> Doubles:
    given = doubles(smoothing)
    if given.ndim == 0:
        return given.repeat(count)
    if given.shape != (count,):
        raise ValueError(f"smoothing needs one number or {count}; it has shape {given.shape}")
    return given


def _checked_degree(degree: int | None, kernel: str) -> int:
    least = _LEAST_DEGREE[kernel]
    degree = max(least, 0) if degree is None else int(degree)
    if degree < -1:
        raise ValueError(f"degree is -1 for no polynomial, and cannot be {degree}")
    if -1 < degree < least:
        warnings.warn(
            f"with a degree under {least}, the {kernel} kernel may have no unique fit, "
            "and smoothing may not smooth",
            UserWarning,
            stacklevel=3,
        )
    return degree
