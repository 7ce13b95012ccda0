"""Scattered data from arrays, data frames or a file."""

import os
from typing import Any

import numpy as np

from . import _core
from ._arrays import Points, column_names, matrix, per_point
from ._options import READING, option_pairs

FilePath = str | os.PathLike[str]


def is_path(source: object) -> bool:
    return isinstance(source, str) or hasattr(source, "__fspath__")


def existing(path: FilePath) -> FilePath:
    """The path, unless Python's own FileNotFoundError or PermissionError applies."""
    os.stat(path)
    return path


def take_reading_options(options: dict[str, Any]) -> list[tuple[str, Any]]:
    names = [name for name in options if name.removesuffix("_") in READING]
    return option_pairs("read", {name: options.pop(name) for name in names})


def crs_text(crs: object) -> str | None:
    """A coordinate system as text. A whole number is an EPSG code."""
    if crs is None:
        return None
    return f"EPSG:{crs}" if isinstance(crs, int | np.integer) else str(crs)


def scattered(verb: str, points: Any, values: Any, options: dict[str, Any]) -> Points:
    """Gathers a call's data, and removes from `options` the keywords that describe them."""
    planar = verb in ("grid", "edit")
    geographic = options.pop("geographic", None)
    crs = crs_text(options.pop("crs", None))
    if is_path(points):
        options.update(values=values, crs=crs)
        data = Points(*_core.read_points(existing(points), planar, take_reading_options(options)))
    else:
        data = from_arrays(points, values)
        if crs is not None:
            data = data._replace(crs=crs)
        if geographic is not False and (crs is not None or data.coord_names):
            data = _on_the_globe(data, may_reorder=planar)
    if geographic is not None:
        data = data._replace(geographic=bool(geographic))
    count = len(data.coords)
    smoothing = options.get("smoothing", 0)
    if not isinstance(smoothing, (int, float, str)) and np.ndim(smoothing) > 0:
        data = data._replace(smoothing=per_point(options.pop("smoothing"), count, "smoothing"))
    if (errors := options.pop("errors", None)) is not None:
        data = data._replace(errors=per_point(errors, count, "errors"))
    return data


def points_to_score(test: Any, fitted: Points, options: dict[str, Any]) -> Points:
    """Points to score, from a file that is read as the fitted one was, or from a pair of arrays."""
    if is_path(test):
        data = Points(*_core.read_points(existing(test), False, take_reading_options(options)))
    else:
        data = from_arrays(*test) if isinstance(test, tuple) else from_arrays(test, None)
    names = fitted.coord_names
    if names and data.coord_names and set(names) == set(data.coord_names):
        order = [data.coord_names.index(name) for name in names]
        data = data._replace(coords=data.coords.take(order, axis=1), coord_names=names)
    _core.require_same_crs(fitted.crs, data.crs, "the points", "the test points")
    return data._replace(geographic=fitted.geographic)


def from_arrays(points: Any, values: Any) -> Points:
    """With no values, the last column of the points holds them."""
    coords, names = matrix(points, "points"), column_names(points)
    if values is None:
        if coords.shape[1] < 2:
            raise ValueError("give the values, apart or as the points' last column")
        parts = np.ascontiguousarray(coords[:, :-1]), np.ascontiguousarray(coords[:, -1:])
        return Points(*parts, coord_names=names and names[:-1], value_names=names and names[-1:])
    columns = matrix(values, "values")
    if len(columns) != len(coords):
        raise ValueError(
            f"points and values need a row for each point; their shapes are {coords.shape} and "
            f"{columns.shape}"
        )
    return Points(coords, columns, None, None, names, column_names(values))


def _on_the_globe(data: Points, may_reorder: bool) -> Points:
    names = data.coord_names or ()
    at = _core.find_longitude_latitude(names)
    if at is not None and at != (0, 1):
        # A model's queries come in the order of its points, so only a grid's may be turned round.
        if not may_reorder or len(names) != 2:
            raise ValueError(
                f"put {names[at[0]]} first and {names[at[1]]} second, or pass geographic=False to "
                "treat degrees as plane coordinates"
            )
        data = data._replace(coords=data.coords[:, ::-1].copy(), coord_names=names[::-1])
    geographic = at is not None if data.crs is None else _core.crs_is_geographic(data.crs)
    return data._replace(geographic=geographic)
