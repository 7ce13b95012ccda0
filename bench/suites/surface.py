"""Surfaces from samples of known meshes, against Open3D's screened Poisson.

Error is the mean distance between result and mesh, both ways, over the bounding box's diagonal.
rbfkit's time is the whole command's, from reading to writing. Poisson's is the call's alone.
"""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import open3d

from harness import Bench, Run

MESHES = ("spot.obj", "fandisk.ply", "elephant.ply")
PROBES = 50_000


def mean_distance(source: Any, target: Any) -> float:
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(open3d.t.geometry.TriangleMesh.from_legacy(target))
    probes: Any = np.asarray(source.sample_points_uniformly(PROBES).points, np.float32)
    return float(scene.compute_distance(probes).numpy().mean())


@dataclass(frozen=True)
class Trial:
    run: Run
    error: float
    poisson_seconds: float
    poisson_error: float

    def errors(self) -> dict[str, Any]:
        return {
            "error": f"{self.error:.2e}",
            "Poisson_error": f"{self.poisson_error:.2e}",
            "error_ratio": round(self.error / self.poisson_error, 2),
        }


def run_trial(bench: Bench, name: str, count: int, noise: float = 0) -> Trial:
    """With noise the samples have no normals, and Poisson's time includes Open3D's estimate."""
    open3d.utility.random.seed(0)
    truth = open3d.io.read_triangle_mesh(bench.data(f"clouds/{name}"))
    truth.compute_triangle_normals()
    diagonal = float(np.linalg.norm(truth.get_max_bound() - truth.get_min_bound()))
    cloud = truth.sample_points_uniformly(count, use_triangle_normal=True)
    if noise:
        jitter = np.random.default_rng(0).normal(0, noise * diagonal, (count, 3))
        points = open3d.utility.Vector3dVector(np.asarray(cloud.points) + jitter)
        cloud = open3d.geometry.PointCloud(points)
    open3d.io.write_point_cloud(bench.work / "cloud.ply", cloud)
    run = bench.rbfkit("mesh", "cloud.ply", "-o", "mesh.ply", "--json", repeats=2)
    ours = open3d.io.read_triangle_mesh(bench.work / "mesh.ply")

    start = time.perf_counter()
    if noise:
        cloud.estimate_normals()
        cloud.orient_normals_consistent_tangent_plane(15)
    depth = 9 if count >= 1_000_000 else 8
    theirs, _ = open3d.geometry.TriangleMesh.create_from_point_cloud_poisson(cloud, depth=depth)
    seconds = time.perf_counter() - start

    def error(mesh: Any) -> float:
        return (mean_distance(mesh, truth) + mean_distance(truth, mesh)) / 2 / diagonal

    return Trial(run, error(ours), seconds, error(theirs))


def add_row(bench: Bench, name: str, trial: Trial) -> None:
    bench.compare(
        name,
        trial.run.seconds,
        "Poisson",
        trial.poisson_seconds,
        MB=round(trial.run.megabytes),
        genus=trial.run.json().get("genus", "open"),
        **trial.errors(),
    )


def case_sparse(bench: Bench) -> None:
    "5,000 samples. The error ratio's geometric mean is to be at most 0.6, and none above 1."
    ratios = []
    for name in MESHES:
        trial = run_trial(bench, name, 5000)
        add_row(bench, name, trial)
        ratios.append(trial.error / trial.poisson_error)
    bench.row("geometric mean", error_ratio=round(float(np.exp(np.log(ratios).mean())), 2))


def case_dense(bench: Bench) -> None:
    "100,000 samples, at no greater error."
    for name in MESHES:
        add_row(bench, name, run_trial(bench, name, 100_000))


def case_million(bench: Bench) -> None:
    "1,000,000 samples, at no greater error and within 2 GB."
    for name in MESHES:
        add_row(bench, name, run_trial(bench, name, 1_000_000))


def case_noisy(bench: Bench) -> None:
    "Noise of 0.2% of the diagonal and no normals. The genus of spot is 0, and the elephant's 3."
    for count in (5000, 20_000, 100_000):
        for name in ("spot.obj", "elephant.ply"):
            add_row(bench, f"{name}, {count}", run_trial(bench, name, count, noise=0.002))


def case_scans(bench: Bench) -> None:
    "Real scans with no options."
    for name in (
        "example/kitten.xyz",
        "clouds/oni.pwn",
        "clouds/hippo1.ply",
        "clouds/building.ply",
    ):
        run = bench.rbfkit("mesh", bench.data(name), "-o", "mesh.ply", "--json")
        report = run.json()
        bench.row(
            name,
            seconds=round(run.seconds, 2),
            **{key: report.get(key, "") for key in ("points", "components", "closed", "genus")},
            distance_over_spacing=round(report["mean_distance"] / report["spacing"], 3),
        )
