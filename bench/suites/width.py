"""Every verb, kernel, method and format, at three sizes, through C, the command and Python.

RBFKIT_BENCH_JOBS, a regular expression, picks lines by their job and size, as in "cubic 500$".
"""

import os
import re
import sys
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from harness import Bench
from suites import batch
from width import inputs
from width.contestant import Options
from width.peers import FORMULAS
from width.race import Job, add_line, always, race

SIZED_KERNELS = "gaussian multiquadric inverse inverse_quadratic logistic smoothstep wendland"
OTHER_KERNELS = "thin_plate linear cubic quintic power quadric quartic"
FIT = ("fit points.csv -o model.h5", "eval model.h5 queries.csv -o out.csv")
SMALL, LARGE = (50, 500, 5000), (1000, 10_000, 100_000)
ROWS, SIDES = (100, 300_000, 3_000_000), (33, 1201, 3601)
NODES = "-R0/1/0/1 -I{step}"
GMT_SURFACE = f"gmt blockmean points.csv -hi1 {NODES} -bo3d | gmt surface -bi3d {NODES} -Ggmt.nc"


def run(bench: Bench, jobs: Iterable[Job]) -> None:
    for job in jobs:
        races = []
        for size in job.sizes:
            if re.search(os.environ.get("RBFKIT_BENCH_JOBS", ""), f"{job.name} {size}"):
                races.append(race(bench, job, size))
                print(job.name, *races[-1].values(), sep="; ", file=sys.stderr)
        if races:
            add_line(bench, job, races)


def fitting(name: str, data: Options | None = None, **options: object) -> Job:
    make = partial(inputs.scattered, **(data or {}))
    return Job(name, SMALL, make, "fit", ["scipy_fit"], FIT, options=always(**options))


def kernel_options(kernel: str, size: int) -> Options:
    """A kernel with a length gets two point spacings."""
    if kernel in SIZED_KERNELS.split():
        return {"kernel": kernel, "epsilon": round(size**0.5 / 2, 2)}
    return {"kernel": kernel} | ({"exponent": 1.5} if kernel == "power" else {})


def case_kernels(bench: Bench) -> None:
    "Fit so many points, and evaluate at as many."
    kernels = (OTHER_KERNELS + " " + SIZED_KERNELS).split()
    for kernel in kernels:
        peer = "numpy_fit" if kernel in FORMULAS else "scipy_fit"
        run(
            bench, [replace(fitting(kernel), options=partial(kernel_options, kernel), peers=[peer])]
        )


def case_methods(bench: Bench) -> None:
    "The same by method, dimension and number of value columns."
    plate = partial(fitting, kernel="thin_plate")
    large = partial(replace, sizes=LARGE)
    both = ["ferreus_fit", "scipy_fit"]
    searches = ["scipy_search", "sklearn_process"]
    jobs = [
        plate("dense", method="dense"),
        large(plate("fast", method="fast"), peers=both),
        large(fitting("fast, 3-D", {"dims": 3}, kernel="linear", method="fast"), peers=both),
        large(plate("local", method="local")),
        large(plate("neighbors 30", neighbors=30)),
        plate("smoothing", {"noise": 0.1}, smoothing=0.01),
        fitting("1-D", {"dims": 1}, kernel="cubic"),
        plate("3-D", {"dims": 3}),
        plate("10-D", {"dims": 10}),
        replace(plate("50 values", {"outputs": 50}), reading={"values": "v*"}),
        replace(fitting("no options", {"noise": 0.03}), peers=searches),
        replace(fitting("no options, 5-D", {"noise": 0.03, "dims": 5}), peers=searches),
    ]
    run(bench, jobs)


def evaluating(name: str, call: str, peer: str, flag: str = "") -> Job:
    return Job(
        name,
        (10, 30_000, 300_000),
        lambda bench, size: inputs.scattered(bench, 500, size),
        call,
        [peer],
        [f"{FIT[1]} {flag}"],
        FIT[:1],
        always(kernel="thin_plate"),
    )


def granules(bench: Bench, files: int) -> None:
    batch.write_granules(bench.work / "in", files, 300)
    (bench.work / "loop.py").write_text(batch.SCIPY_LOOP)


def case_verbs(bench: Bench) -> None:
    "The other verbs. Sizes count queries, points, rows, files, or nodes a side."
    table = partial(inputs.scattered, dims=6, noise=0.1)
    train = ["train points.csv -o model.h5", FIT[1]]
    rows = (100, 2000, 20_000)
    jobs = [
        evaluating("eval", "evaluate", "scipy_evaluate"),
        evaluating("eval --gradient", "gradient", "scipy_differences", "--gradient"),
        evaluating("eval --uncertainty", "uncertainty", "sklearn_deviation", "--uncertainty"),
        replace(
            fitting("validate", kernel="thin_plate"),
            call="validate",
            peers=["scipy_folds"],
            commands=["validate points.csv"],
        ),
        Job(
            "grid",
            (64, 1024, 3238),
            inputs.survey,
            "grid",
            ["scipy_triangles", ("gmt_surface", GMT_SURFACE)],
            ["grid points.csv -o out.h5"],
            options=lambda size: {"size": size, "region": "0/1/0/1"},
            files=("points.csv", "peer.h5"),
        ),
        Job(
            "fill",
            (128, 1201, 3601),
            inputs.voids,
            "fill",
            ["gdal_fill"],
            ["fill grid.tif -o out.tif"],
            files=("grid.tif", "peer.tif"),
        ),
        Job(
            "edit",
            SIDES,
            inputs.controls,
            "edit",
            ["scipy_edit"],
            ["edit grid.tif points.csv -o out.tif"],
            files=("grid.tif", "points.csv"),
        ),
        Job("train", rows, table, "train", ["sklearn_svr_search"], train),
        Job(
            "train --epochs 0",
            rows,
            table,
            "train",
            ["sklearn_ridge"],
            train,
            options=lambda size: {"epochs": 0, "centers": round(2 * size**0.5)},
        ),
        Job(
            "k-means",
            (200, 20_000, 200_000),
            inputs.clustered,
            "kmeans",
            ["sklearn_kmeans", "faiss_kmeans"],
            options=lambda size: {"centers": round(size**0.5 / 2)},
            files=("points.csv", "points.csv"),
        ),
        Job(
            "mesh",
            (1000, 50_000, 500_000),
            inputs.scan,
            "mesh",
            ["open3d_poisson"],
            ["mesh cloud.ply -o out.ply"],
            files=("cloud.ply", "peer.ply"),
        ),
        Job(
            "batch",
            (3, 100, 1000),
            granules,
            "",
            [("scipy_loop", f"rm -rf scipy; {sys.executable} loop.py {{size}}")],
            [" ".join([*batch.grid_all("in/*.h5", "out", 128), "--force"])],
        ),
    ]
    run(bench, jobs)


def case_reading(bench: Bench) -> None:
    "Files into arrays; the command is `info`. Sizes count points, or nodes a side."
    points = ("read_points", ROWS, inputs.point_file)
    clouds = ("read_cloud", (100, 100_000, 1_000_000), inputs.scan)
    grids = ("read_grid", SIDES, inputs.raster)
    formats: list[Any] = [
        ("points.csv", *points, ["polars_read", "numpy_read"]),
        ("points.h5", *points, ["h5py_read"]),
        ("points.las", *points, ["laspy_read"]),
        ("points.laz", *points, ["laspy_read"]),
        ("points.gpkg", "read_points", (100, 30_000, 300_000), inputs.point_file, ["pyogrio_read"]),
        ("cloud.ply", *clouds, ["open3d_read"]),
        ("text.ply", *clouds, ["open3d_read"]),
        ("cloud.obj", *clouds, ["open3d_read"]),
        ("grid.nc", *grids, ["h5py_read"]),
        ("grid.tif", *grids, ["rasterio_read"]),
        ("grid.asc", *grids, ["rasterio_read"]),
        ("grid.png", *grids, ["rasterio_read"]),
        ("N45E006.hgt", "read_grid", SIDES[1:], inputs.raster, ["rasterio_read"]),
    ]
    jobs = [
        Job(name, sizes, partial(make, name=name), call, peers, [f"info {name}"], files=(name, "-"))
        for name, call, sizes, make, peers in formats
    ]
    run(bench, jobs)


def case_writing(bench: Bench) -> None:
    "Arrays into files. Sizes count points, nodes a side, or a mesh's cells a side."
    points = ("write_points", ROWS, partial(inputs.point_file, name="in.csv"), "in.csv")
    grids = ("write_grid", SIDES, partial(inputs.raster, name="in.tif"), "in.tif")
    meshes = ("write_mesh", (16, 160, 500), inputs.surface, "cloud.ply")
    formats: list[Any] = [
        ("points.csv", *points, "polars_write"),
        ("points.h5", *points, "h5py_write"),
        ("grid.nc", *grids, "h5py_write"),
        *((f"grid.{form}", *grids, "rasterio_write") for form in ("tif", "asc", "png")),
        ("grid.r16", *grids, "numpy_write"),
        ("grid.xyz", *grids, "polars_nodes"),
        *((f"mesh.{form}", *meshes, "open3d_write") for form in ("ply", "obj", "stl")),
    ]
    for name, call, sizes, make, source, peer in formats:
        job = Job(name, sizes, make, call, [peer], files=(source, name))
        if call == "write_mesh":
            job = replace(job, options=lambda size: {"resolution": size})
        run(bench, [job])
