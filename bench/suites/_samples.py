"""Seeded points and values for the solver suites."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

from harness import Bench

Array = NDArray[np.float64]
Layout = Callable[[Bench, np.random.Generator, int], Array]
FIELDS = ("smooth", "rough")
TILE_NODES = 1201


@dataclass(frozen=True)
class Sample:
    name: str
    points: Array
    values: Array

    @property
    def dims(self) -> int:
        return self.points.shape[1]

    def write(self, bench: Bench) -> str:
        """Stores it as the drivers read it, and returns the file's name."""
        with open(bench.work / "sample.bin", "wb") as file:
            self.points.tofile(file)
            self.values.tofile(file)
        return "sample.bin"


def srtm_tile(bench: Bench) -> Array:
    heights = np.fromfile(bench.data("terrain/N44W072.hgt"), ">i2")
    return heights.reshape(TILE_NODES, TILE_NODES).astype(float)


def franke(points: Array) -> Array:
    x, y = 9 * points.T
    return (
        0.75 * np.exp(-((x - 2) ** 2 + (y - 2) ** 2) / 4)
        + 0.75 * np.exp(-((x + 1) ** 2) / 49 - (y + 1) / 10)
        + 0.5 * np.exp(-((x - 7) ** 2 + (y - 3) ** 2) / 4)
        - 0.2 * np.exp(-((x - 4) ** 2) - (y - 7) ** 2)
    )


def smooth_values(points: Array) -> Array:
    waves = np.cos(points * np.arange(5, 5 + points.shape[1]) + 1).prod(axis=1)
    return waves + np.exp(-30 * ((points - 0.4) ** 2).sum(axis=1))


def rough_values(bench: Bench, points: Array) -> Array:
    """Heights from a tile that covers the unit square. In 3-D, its sum over the three planes."""
    tile = srtm_tile(bench)
    planes = [[0, 1]] if points.shape[1] == 2 else [[0, 1], [1, 2], [2, 0]]
    heights = np.zeros(len(points))
    for plane in planes:
        nodes = points[:, plane].T * (TILE_NODES - 1)
        heights += map_coordinates(tile, nodes, order=1, mode="mirror")
    return heights


def sample_at(bench: Bench, name: str, points: Array, field: str) -> Sample:
    values = smooth_values(points) if field == "smooth" else rough_values(bench, points)
    return Sample(f"{name}, {field}", np.ascontiguousarray(points), values)


def uniform_sample(bench: Bench, count: int, field: str, dims: int = 2) -> Sample:
    return sample_at(bench, f"{count:,}", np.random.default_rng(0).random((count, dims)), field)


def uniform(bench: Bench, random: np.random.Generator, count: int) -> Array:
    return random.random((count, 2))


def clusters(bench: Bench, random: np.random.Generator, count: int) -> Array:
    """Forty normal clusters whose widths span a factor of 100."""
    centers, widths = random.random((40, 2)), np.geomspace(5e-4, 5e-2, 40)
    which = random.integers(40, size=count)
    return centers[which] + widths[which, None] * random.normal(size=(count, 2))


def contours(bench: Bench, random: np.random.Generator, count: int) -> Array:
    """Where the tile's 100 m contours cross its rows and columns."""
    levels, crossings = (srtm_tile(bench) - 0.5) / 100, []
    for heights, axes in ((levels, [0, 1]), (levels.T, [1, 0])):
        rows, columns = np.nonzero(np.diff(np.floor(heights), axis=0))
        here, there = heights[rows, columns], heights[rows + 1, columns]
        share = (np.floor(np.maximum(here, there)) - here) / (there - here)
        crossings.append(np.c_[rows + share, columns][:, axes])
    return random.choice(np.concatenate(crossings), count, replace=False) / (TILE_NODES - 1)


def tracks(bench: Bench, random: np.random.Generator, count: int) -> Array:
    """Fifty wavering lines that cross each other."""
    starts, ends = random.random((2, 50, 1, 2))
    along = np.linspace(0, 1, count // 50)[:, None]
    wavering = 2e-5 * random.normal(size=(50, len(along), 2)).cumsum(axis=1)
    return (starts + along * (ends - starts) + wavering).reshape(-1, 2)


def near_repeats(bench: Bench, random: np.random.Generator, count: int) -> Array:
    """A tenth of the points lie between 1e-8 and 0.1 spacings from another."""
    points, repeats = random.random((count, 2)), count // 10
    gaps = 10 ** random.uniform(-8, -1, (repeats, 1)) / np.sqrt(count)
    points[-repeats:] = points[:repeats] + gaps * random.normal(size=(repeats, 2))
    return points


def strip(bench: Bench, random: np.random.Generator, count: int) -> Array:
    """A box of unit area, 1,000 times longer than wide."""
    return random.random((count, 2)) * [1000, 1] / np.sqrt(1000)


LAYOUTS: tuple[Layout, ...] = (uniform, clusters, contours, tracks, near_repeats, strip)
