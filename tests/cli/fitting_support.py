"""Fits and evaluates arrays through the command, and makes the surveys that tests share."""

import h5py
import numpy as np

SCALE_FREE = ["linear", "thin_plate", "cubic", "quintic", "power"]
SHAPED = ["gaussian", "multiquadric", "inverse", "inverse_quadratic", "logistic", "smoothstep"]
INTERPOLATING = [*SCALE_FREE, *SHAPED, "wendland"]
GLOBE = ["--crs", "EPSG:4326"]


def save(path, points, values=None):
    with h5py.File(path, "w") as file:
        file["points"] = points
        if values is not None:
            file["values"] = values
    return path


def save_table(path, **columns):
    table = np.column_stack(list(columns.values()))
    np.savetxt(path, table, "%.17g", ",", header=",".join(columns), comments="")
    return path


def kernel_options(kernel):
    return ["--kernel", kernel, *(["--exponent", 1.5] if kernel == "power" else [])]


class Fit:
    """`points` may be a file that holds the values too."""

    count = 0

    def __init__(self, rbfkit, points, values, *options):
        Fit.count += 1
        self.rbfkit, self.path = rbfkit, f"model{Fit.count}.h5"
        source = points if values is None else save("points.h5", points, values)
        self.report = rbfkit.report("fit", source, "-o", self.path, *options)

    def evaluate(self, queries, name, *options):
        self.rbfkit("eval", self.path, save("queries.h5", queries), "-o", "out.h5", *options)
        with h5py.File("out.h5") as file:
            return file[name][()]

    def __call__(self, queries):
        return self.evaluate(queries, "values")

    def gradient(self, queries):
        return self.evaluate(queries, "gradient", "--gradient")

    def uncertainty(self, queries):
        return self.evaluate(queries, "uncertainty", "--uncertainty")


def largest(errors):
    return np.abs(errors).max()


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def scatter(count, dims=2, seed=0):
    return np.random.default_rng(seed).random((count, dims))


def spread(count, dims=2, seed=0):
    """In the unit cube, with no two points close together."""
    side = int(np.ceil(count ** (1 / dims)))
    random = np.random.default_rng(seed)
    cells = np.column_stack(np.unravel_index(random.permutation(side**dims)[:count], [side] * dims))
    return (cells + random.uniform(0.2, 0.8, cells.shape)) / side


def hills(points):
    return np.sin(4 * points[:, 0]) * np.cos(3 * points[:, -1]) + points.sum(axis=1) ** 2 / 4


def rough(points, seed=0):
    """Like terrain: waves of every length, the short ones low."""
    random = np.random.default_rng(seed)
    lengths = np.geomspace(1, 0.01, 60)
    waves = random.normal(size=(points.shape[1], lengths.size)) * 2 * np.pi / lengths
    return np.sin(points @ waves + random.uniform(0, 7, lengths.size)) @ lengths**0.8


def franke(points):
    x, y = 9 * points.T
    return (
        0.75 * np.exp(-((x - 2) ** 2 + (y - 2) ** 2) / 4)
        + 0.75 * np.exp(-((x + 1) ** 2) / 49 - (y + 1) / 10)
        + 0.5 * np.exp(-((x - 7) ** 2 + (y - 3) ** 2) / 4)
        - 0.2 * np.exp(-((x - 4) ** 2) - (y - 7) ** 2)
    )


def survey(layout, count, seed=0):
    """Points in or along the unit square."""
    random = np.random.default_rng(seed)
    along, line = np.linspace(0, 1, count), np.arange(count) % 12
    if layout == "clusters":
        sizes = np.geomspace(0.002, 0.1, 12)[line, None]
        return random.uniform(0.1, 0.9, (12, 2))[line] + sizes * random.normal(size=(count, 2))
    if layout == "tracks":
        tracks = np.column_stack([along, (line + 0.5) / 12 + 0.01 * np.sin(9 * along + line)])
        return np.where(line[:, None] % 4 == 0, tracks[:, ::-1], tracks)
    if layout == "contours":
        turn = 2 * np.pi * along * (1 - 1 / count)
        radius = (line + 1) / 26 * (1 + 0.1 * np.sin(5 * turn))
        return 0.5 + radius[:, None] * np.column_stack([np.cos(turn), np.sin(turn)])
    return random.random((count, 2)) * ([1, 1e-3] if layout == "strip" else 1)
