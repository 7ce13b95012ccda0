"""Seeded inputs, written into the working folder. RBFKIT_BENCH_SEED gives fresh ones."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import polars
from scipy import fft, ndimage

from harness import Bench
from width.contestant import Array
from width.peers import write_hdf5, write_raster

SEED = int(os.environ.get("RBFKIT_BENCH_SEED", 1))


@cache
def landscape() -> Array:
    """A periodic fractal with the spectrum of hilly country."""
    waves = np.hypot(fft.fftfreq(2048)[:, None], fft.rfftfreq(2048)) + 1 / 2048
    noise = np.random.default_rng(SEED).normal(size=(2048, 2048))
    heights = fft.irfft2(fft.rfft2(noise) * waves**-2.0)
    return 500 + 100 * heights / heights.std()


def field(points: Array, output: int = 0) -> Array:
    """The landscape in 2-D; else a sum of waves, which lengthen as the dimensions grow."""
    dims = points.shape[1]
    if dims == 2:
        places = 1500 * points.T + 97 * output
        return ndimage.map_coordinates(landscape(), places, order=1, mode="grid-wrap")
    waves = np.random.default_rng([SEED, output]).normal(0, 12 / dims, (dims + 1, 12))
    return np.sin(points @ waves[1:] + waves[0]).sum(axis=1)


def write_table(path: Path, points: Array, values: Array) -> None:
    values = values.reshape(len(points), -1)
    names = [f"c{i}" for i in range(points.shape[1])] + [f"v{i}" for i in range(values.shape[1])]
    polars.DataFrame(np.c_[points, values], names).write_csv(path, float_precision=9)


def scattered(
    bench: Bench, count: int, queries: int = 0, dims: int = 2, outputs: int = 1, noise: float = 0
) -> None:
    random = np.random.default_rng([SEED, count])
    for name, rows in (("points", count), ("queries", queries or count)):
        points = random.random((rows, dims))
        truth = np.column_stack([field(points, output) for output in range(outputs)])
        values = truth + noise * truth.std() * random.normal(size=truth.shape)
        write_table(bench.work / f"{name}.csv", points, values)
    np.save(bench.work / "truth.npy", truth)


def clustered(bench: Bench, count: int) -> None:
    random = np.random.default_rng([SEED, count])
    rows = random.normal(size=(30, 8))[random.integers(30, size=count)]
    rows += 0.5 * random.normal(size=rows.shape)
    write_table(bench.work / "points.csv", rows, rows[:, 0])
    np.save(bench.work / "truth.npy", rows)


def lattice(side: int) -> Array:
    return field(np.indices((side, side))[::-1].reshape(2, -1).T / (side - 1)).reshape(side, side)


def survey(bench: Bench, side: int) -> None:
    """A point for every 36 nodes. The rim is not scored, since triangles do not reach it."""
    scattered(bench, side**2 // 36, 1)
    np.save(
        bench.work / "truth.npy", np.pad(lattice(side)[12:-12, 12:-12], 12, constant_values=np.nan)
    )


def raster(bench: Bench, side: int, name: str) -> None:
    heights = lattice(side)
    np.save(bench.work / "grid.npy", heights)
    if name.endswith(".hgt"):
        heights[::-1].astype(">i2").tofile(bench.work / name)
    elif name.endswith(".nc"):
        write_raster(str(bench.work / "grid.tif"), heights)
        bench.run("gdal_translate", "-q", "-co", "FORMAT=NC4", "grid.tif", name)
    else:
        stored = (64 * heights).astype(np.uint16) if name.endswith(".png") else heights.astype("f4")
        write_raster(str(bench.work / name), stored)


def voids(bench: Bench, side: int) -> None:
    """Ragged holes, 1% of the inner nodes."""
    heights = lattice(side).astype(np.float32)
    blobs = ndimage.gaussian_filter(np.random.default_rng(SEED).normal(size=(side - 8,) * 2), 5)
    holes = np.pad(blobs > np.quantile(blobs, 0.99), 4)
    write_raster(str(bench.work / "grid.tif"), np.where(holes, np.nan, heights))
    np.save(bench.work / "truth.npy", np.where(holes, heights, np.nan))


def controls(bench: Bench, side: int) -> None:
    raster(bench, side, "grid.tif")
    rows = np.random.default_rng(SEED).uniform([0, 0, 400], [side - 1, side - 1, 600], (30, 3))
    write_table(bench.work / "points.csv", rows[:, :2], rows[:, 2])


def scan(bench: Bench, count: int, name: str = "cloud.ply") -> None:
    """A ring whose tube swells and narrows, with its normals."""
    u, v = np.random.default_rng([SEED, count]).uniform(0, 2 * np.pi, (2, count))

    def place(u: Array, v: Array) -> Array:
        tube = 0.4 + 0.1 * np.sin(5 * u + SEED) * np.cos(2 * v)
        reach = 1 + tube * np.cos(v)
        return np.c_[reach * np.cos(u), reach * np.sin(u), tube * np.sin(v)]

    points = place(u, v)
    normals = np.cross(place(u + 1e-6, v) - points, place(u, v + 1e-6) - points)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    np.save(bench.work / "cloud.npy", [points, normals])
    with open(bench.work / name, "wb") as file:
        if name.endswith(".obj"):
            np.savetxt(file, points, "v %.6f %.6f %.6f")
            np.savetxt(file, np.arange(count - count % 3).reshape(-1, 3) + 1, "f %d %d %d")
            return
        form = "ascii" if "text" in name else "binary_little_endian"
        fields = "".join(f"property float {axis}\n" for axis in ("x", "y", "z", "nx", "ny", "nz"))
        file.write(f"ply\nformat {form} 1.0\nelement vertex {count}\n{fields}end_header\n".encode())
        if "text" in name:
            np.savetxt(file, np.c_[points, normals], "%.6f")
        else:
            np.c_[points, normals].astype("<f4").tofile(file)


def surface(bench: Bench, resolution: int) -> None:
    scan(bench, 5000)
    bench.rbfkit("mesh", "cloud.ply", "-o", "surface.ply", "--resolution", resolution)


def point_file(bench: Bench, count: int, name: str) -> None:
    points = np.random.default_rng([SEED, count]).random((count, 2))
    rows, path = np.c_[1000 * points + 500_000, field(points)].round(3), bench.work / name
    if path.suffix == ".csv":
        polars.DataFrame(rows, ["x", "y", "v"]).write_csv(path)
    elif path.suffix == ".h5":
        write_hdf5(str(path), points=rows[:, :2], values=rows[:, 2])
    elif path.suffix == ".gpkg":
        import pyogrio.raw
        import shapely

        shapes = shapely.to_wkb(shapely.points(rows))
        pyogrio.raw.write(path, shapes, [], [], geometry_type="Point Z", crs="EPSG:32618")
    else:
        import laspy

        cloud = laspy.create(point_format=6)
        rows = rows[np.lexsort((rows[:, 0], rows[:, 1].round()))]
        cloud.header.scales, cloud.header.offsets = np.full(3, 0.001), rows.min(axis=0)
        cloud.x, cloud.y, cloud.z = rows.T
        cloud.classification = np.full(count, 2, np.uint8)
        cloud.write(path)
