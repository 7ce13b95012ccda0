"""Filling voids and bending heightfields."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator, RegularGridInterpolator
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from terrain_support import (
    gdal_values,
    gdalinfo,
    hills,
    needs_gdal,
    read_grid,
    scatter,
    tool,
    worst,
    write_grid,
    write_points,
)

X, Y = np.meshgrid(np.arange(101.0), np.arange(91.0))
HOLE = np.hypot(X - 60, Y - 40) < 9
COLLAR = X + Y < 25


def save(path, z):
    write_grid(path, X[0], Y[:, 0], z)


def test_holes_are_filled_and_the_collar_stays(rbfkit):
    truth = hills(X, Y).astype("f4")
    save("in.h5", np.where(HOLE | COLLAR, np.nan, truth))
    report = rbfkit.report("fill", "in.h5", "-o", "out.h5")
    z = read_grid("out.h5")[2]
    assert (report["voids"], report["filled_nodes"]) == (1, HOLE.sum())
    assert np.array_equal(np.isnan(z), COLLAR)
    assert z[~HOLE & ~COLLAR].tobytes() == truth[~HOLE & ~COLLAR].tobytes()
    assert worst((z - truth)[HOLE]) < 0.3
    rbfkit("fill", "in.h5", "--edges", "-o", "out.h5")
    assert worst(read_grid("out.h5")[2]) < 1.1 * worst(truth)


def test_guide_lends_its_shape_but_not_its_offset(rbfkit):
    truth = hills(X, Y) + 30 * np.exp(-((X - 60) ** 2 + (Y - 40) ** 2) / 20)
    save("in.h5", np.where(HOLE, -9999, truth))
    write_grid("coarse.h5", X[0, ::2], Y[::2, 0], truth[::2, ::2] + 12)
    base = ("fill", "in.h5", "--nodata", -9999, "-o", "out.h5")
    rbfkit(*base)
    assert worst(read_grid("out.h5")[2] - truth) > 15
    rbfkit(*base, "--guide", "coarse.h5")
    assert worst(read_grid("out.h5")[2] - truth) < 3


def test_fill_keeps_bounds(rbfkit):
    save("in.h5", np.where(HOLE, np.nan, np.hypot(X - 60, Y - 40)))
    rbfkit("fill", "in.h5", "--min", 8, "-o", "out.h5")
    assert read_grid("out.h5")[2].min() == 8


def test_nothing_to_fill_from(rbfkit):
    save("in.h5", X * np.nan)
    assert "no values" in rbfkit.error("fill", "in.h5", "--edges", "-o", "out.h5")


@needs_gdal
def test_real_terrain_keeps_its_type_and_place(rbfkit, example_data):
    dem = example_data / "jacksboro_fault_dem.tif"
    truth = gdal_values(dem)
    rows, columns = np.indices(truth.shape)
    holes = np.hypot(rows % 60 - 30, columns % 60 - 30) < 6
    np.where(holes, -32768, truth)[::-1].astype("<i2").tofile("in.bil")
    Path("in.hdr").write_text("NROWS 344\nNCOLS 403\nNBITS 16\nPIXELTYPE SIGNEDINT\nBYTEORDER I\n")
    tool("gdal_translate", "-q", "-a_nodata", -32768, "-a_ullr", 0, 344, 403, 0, "in.bil", "in.tif")
    rbfkit("fill", "in.tif", "-o", "out.tif")
    rbfkit("fill", "in.tif", "--kernel", "linear", "-o", "slack.tif")
    info, errors = gdalinfo("out.tif"), gdal_values("out.tif") - truth
    assert info["geoTransform"] == [0, 1, 0, 344, 0, -1]
    assert (info["bands"][0]["type"], info["bands"][0]["noDataValue"]) == ("Int16", -32768)
    assert not errors[~holes].any()
    assert np.linalg.norm(errors) < 0.9 * np.linalg.norm(gdal_values("slack.tif") - truth)


@pytest.fixture
def controls(rbfkit):
    save("in.h5", hills(X, Y))
    x, y = scatter(12, low=20, high=70)
    z = hills(x, y) + np.arange(12) - 4
    write_points("c.csv", "x,y,z", x, y, z)
    return np.c_[x, y], z


def bilinear(z, points):
    return RegularGridInterpolator((X[0], Y[:, 0]), z.T)(points)


@pytest.mark.parametrize(
    "options", [(), ("--radius", 12), ("--kernel", "gaussian", "--epsilon", 0.2)]
)
def test_edit_passes_through_controls_between_nodes(rbfkit, controls, options):
    rbfkit("edit", "in.h5", "c.csv", *options, "-o", "out.h5")
    assert worst(bilinear(read_grid("out.h5")[2], controls[0]) - controls[1]) < 1e-4


def test_radius_leaves_the_rest_alone(rbfkit, controls):
    rbfkit("edit", "in.h5", "c.csv", "--radius", 12, "-o", "out.h5")
    changed = read_grid("out.h5")[2] != hills(X, Y)
    distance = KDTree(controls[0]).query(np.stack([X, Y], -1))[0]
    assert not changed[distance >= 12].any() and changed[distance < 11].all()


@pytest.mark.filterwarnings("ignore:.*degree")
def test_published_settings_are_scipys_function(rbfkit, controls):
    points, z = controls
    settings = ("--kernel", "linear", "--degree", -1, "--epsilon", "auto", "--smoothing", 0.1)
    rbfkit("edit", "in.h5", "c.csv", *settings, "-o", "out.h5")
    residuals, epsilon = z - bilinear(hills(X, Y), points), 1 / pdist(points).mean()
    fit = RBFInterpolator(points, residuals, None, 0.1, "linear", epsilon, -1)
    change = read_grid("out.h5")[2] - hills(X, Y)
    assert worst(change.ravel() - fit(np.c_[X.ravel(), Y.ravel()])) < 1e-6


def test_radius_on_the_globe_is_in_metres(rbfkit):
    write_grid("in.h5", X[0] / 100, 60 + Y[:, 0] / 100, 0 * X)
    write_points("c.csv", "lon,lat,z", [0.5], [60.4], [10])
    rbfkit("edit", "in.h5", "c.csv", "--crs", "EPSG:4326", "--radius", 10000, "-o", "out.h5")
    z = read_grid("out.h5")[2]
    assert z[40, 50] == pytest.approx(10)
    assert (np.count_nonzero(z[40]), np.count_nonzero(z[:, 50])) == (37, 17)


def test_heightmap_keeps_untouched_levels(rbfkit):
    levels = np.random.default_rng(0).integers(20000, 21000, (33, 33)).astype("<u2")
    levels.tofile("in.r16")
    Path("in.r16.json").write_text(json.dumps({"width": 33, "height": 33, "min": -50, "max": 600}))
    write_points("c.csv", "x,y,z", [8, 99], [28, 0], [275.005, 0])
    done = rbfkit("edit", "in.r16", "c.csv", "--radius", 4, "-o", "out.r16")
    edited = np.fromfile("out.r16", "<u2").reshape(33, 33)
    assert "1 control points lie off the grid" in done.stderr
    assert edited[4, 8] == 32768 and np.array_equal(edited[8:], levels[8:])


def test_controls_off_the_grid(rbfkit, controls):
    write_points("far.csv", "x,y,z", [500], [500], [1])
    assert "0/100/0/90" in rbfkit.error("edit", "in.h5", "far.csv", "-o", "out.h5")
