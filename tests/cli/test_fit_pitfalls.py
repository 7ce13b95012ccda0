"""Data that trip other interpolators."""

import resource
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator

from fitting_support import (
    GLOBE,
    SHAPED,
    Fit,
    hills,
    largest,
    rms,
    rough,
    save,
    save_table,
    scatter,
    spread,
    survey,
)

THIN_PLATE = ["--kernel", "thin_plate"]
METHODS = [[*THIN_PLATE, "--method", method] for method in ("dense", "fast", "local")]
EVERY_WAY = pytest.mark.parametrize(
    "options", [[], *METHODS], ids=["auto", "dense", "fast", "local"]
)


@pytest.mark.parametrize("apart", [0, 1e-7])
@pytest.mark.parametrize("smoothing", [0, 0.01])
def test_repeats_are_merged_and_weigh_as_many(rbfkit, apart, smoothing):
    points, queries = spread(80), scatter(50)
    values = hills(points)
    twins = np.vstack([points, points[:20] + apart])
    both = np.concatenate([values, values[:20] + 1])
    fit = Fit(rbfkit, twins, both, *THIN_PLATE, "--smoothing", smoothing)
    assert (fit.report["points"], fit.report["merged"]) == (80, 20)
    if smoothing:
        expected = RBFInterpolator(twins, both, smoothing=smoothing)
    else:
        expected = RBFInterpolator(points, values + 0.5 * (np.arange(80) < 20))
    assert largest(fit(queries) - expected(queries)) < 1e-5


@pytest.mark.parametrize("copies", [2, 3, 8])
def test_a_survey_that_repeats_every_point_a_hair_apart(rbfkit, copies):
    random = np.random.default_rng(0)
    points = np.repeat(spread(100), copies, axis=0) + 1e-8 * random.normal(size=(100 * copies, 2))
    values = hills(points) + 0.02 * random.normal(size=len(points))
    queries = scatter(200)
    for options in ([], THIN_PLATE):
        fit = Fit(rbfkit, points, values, *options)
        assert fit.report["points"] == 100
        assert rms(fit(queries) - hills(queries)) < 0.03


def close_pairs():
    """Too far apart to merge, and with different values."""
    points = spread(400)
    return np.vstack([points, points[:9] + 1e-4]), np.append(hills(points), hills(points[:9]) + 1)


def test_a_fit_that_swings_is_refused_with_the_remedy(rbfkit):
    message = rbfkit.error("fit", save("p.h5", *close_pairs()), "-o", "m.h5", "--kernel", "cubic")
    assert "swings" in message
    assert "--smoothing auto" in message
    assert not Path("m.h5").exists()


@pytest.mark.parametrize("options", [[], ["--kernel", "cubic", "--smoothing", "auto"]])
def test_close_pairs_make_no_spike(rbfkit, options):
    points, values = close_pairs()
    queries = scatter(5000)
    assert largest(Fit(rbfkit, points, values, *options)(queries) - hills(queries)) < 1


def soundings():
    """A large survey whose tracks are crossed, once in a while, by a reading 30 m off."""
    points = survey("tracks", 5000)
    twins = points[50::500] + [1e-5, 2e-5]
    return np.vstack([points, twins]), 100 * np.append(hills(points), hills(twins) + 0.3)


@pytest.mark.parametrize("method", ["auto", "fast", "local"])
def test_an_exact_cubic_through_close_soundings_is_refused(rbfkit, method):
    options = ["--kernel", "cubic", "--method", method]
    message = rbfkit.error("fit", save("p.h5", *soundings()), "-o", "m.h5", *options)
    assert "--smoothing auto" in message
    assert not Path("m.h5").exists()


@pytest.mark.parametrize("options", [[], ["--kernel", "cubic", "--smoothing", "auto"]])
def test_close_soundings_make_no_spike(rbfkit, options):
    points, values = soundings()
    queries = np.repeat(points[-10:], 100, axis=0) + 0.02 * scatter(1000) - 0.01
    assert largest(Fit(rbfkit, points, values, *options)(queries) - 100 * hills(queries)) < 40


@pytest.mark.parametrize("options", [[], METHODS[2], [*THIN_PLATE, "--neighbors", 12]])
def test_a_neighbourhood_on_one_track(rbfkit, options):
    points = np.mgrid[0:1:600j, 0:1:3j].reshape(2, -1).T @ [[0.6, 0.8], [-0.8, 0.6]]
    queries = points[::7] + 0.002
    assert largest(Fit(rbfkit, points, hills(points), *options)(queries) - hills(queries)) < 0.02


def test_defaults_stay_near_the_range_across_a_wide_gap(rbfkit):
    points, queries = spread(3000), scatter(2000)
    points = points[np.abs(points[:, 0] - 0.5) > 0.3]
    # Both shores rise steeply towards the gap.
    values = np.exp(-30 * (np.abs(points[:, 0] - 0.5) - 0.3)) + 0.02 * rough(points)
    fitted = Fit(rbfkit, points, values)(queries)
    assert values.min() - 0.25 < fitted.min() < fitted.max() < values.max() + 0.25


@pytest.mark.parametrize("form", ["p.csv", "p.h5"])
def test_empty_cells_and_fill_values_are_counted(rbfkit, form):
    x, y = (points := spread(30)).T
    z = hills(points)
    rows = [f"{a},{b},{c if i > 2 else ''}" for i, (a, b, c) in enumerate(zip(x, y, z))]
    Path("p.csv").write_text("\n".join(["x,y,z", *rows]))
    with h5py.File("p.h5", "w") as file:
        file["x"], file["y"], file["z"] = x, y, np.where(np.arange(30) > 2, z, 77)
        file["z"].attrs["_FillValue"] = 77.0
    fit = Fit(rbfkit, form, None, *THIN_PLATE)
    assert (fit.report["points"], fit.report["missing"]) == (27, 3)
    assert largest(fit(points) - RBFInterpolator(points[3:], z[3:])(points)) < 1e-9


@EVERY_WAY
@pytest.mark.parametrize(("dims", "spanned"), [(2, 1), (3, 1), (3, 2)])
def test_points_on_a_line_or_plane(rbfkit, options, dims, spanned):
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(dims, dims)))[0]
    own, queries = spread(250, spanned), 0.1 + 0.8 * scatter(50, spanned)
    fit = Fit(rbfkit, 1000 + own @ axes[:spanned], hills(own), *options)
    placed = 1000 + queries @ axes[:spanned]
    on, above, below = fit(np.vstack([placed + s * axes[-1] for s in (0, 0.02, -0.02)])).reshape(
        3, -1
    )
    assert largest(on - hills(queries)) < 0.01
    assert largest(above - on) < 0.2
    assert largest(below - on) < 0.2


@EVERY_WAY
@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_very_few_points(rbfkit, options, count):
    points, values = spread(count), np.arange(count) + 5.0
    fitted = Fit(rbfkit, points, values, *options)(np.vstack([points, scatter(20)]))
    assert largest(fitted - values.mean()) < 10
    assert not options or largest(fitted[:count] - values) < 1e-5


@EVERY_WAY
@pytest.mark.parametrize("level", [0, -273.15])
def test_equal_values(rbfkit, options, level):
    fit = Fit(rbfkit, scatter(300), np.full(300, level), *options)
    assert largest(fit(3 * scatter(50) - 1) - level) < 1e-9


@pytest.mark.parametrize(
    "options", [[], *METHODS, ["--kernel", "quintic"], ["--kernel", "quartic"]]
)
def test_utm_coordinates_give_the_surface_that_the_origin_does(rbfkit, options):
    corner = np.array([484925.40, 6632864.49])
    far, queries = corner + 50 * spread(400), corner + 50 * scatter(100)
    values = 1800 + rough((far - corner) / 50)
    near = Fit(rbfkit, far - corner, values, *options)(queries - corner)
    assert largest(Fit(rbfkit, far, values, *options)(queries) - near) < 1e-5 * np.ptp(values)


@pytest.mark.parametrize("options", [[], THIN_PLATE, ["--kernel", "gaussian"]])
@pytest.mark.parametrize(("length", "height"), [(1e-9, 1e12), (1e9, 1e-20)])
def test_units_do_not_matter(rbfkit, options, length, height):
    points, queries = spread(150), scatter(100)
    values = rough(points)
    scaled = Fit(rbfkit, length * points, height * values, *options)(length * queries) / height
    assert rms(scaled - Fit(rbfkit, points, values, *options)(queries)) < 0.01 * np.ptp(values)


@pytest.mark.parametrize("kernel", [*SHAPED, "wendland"])
@pytest.mark.parametrize("layout", ["uniform", "clusters"])
def test_epsilon_comes_from_the_data(rbfkit, kernel, layout):
    points, queries = np.split(survey(layout, 360), [300])
    fit = Fit(rbfkit, 5000 * points, hills(points), "--kernel", kernel)
    assert rms(fit(5000 * queries) - hills(queries)) < 0.03 * np.ptp(hills(points))


@pytest.mark.parametrize("method", ["auto", "dense", "fast", "local"])
@pytest.mark.parametrize("kernel", ["gaussian", "multiquadric"])
def test_an_epsilon_that_gives_noise_is_refused(rbfkit, kernel, method):
    points = scatter(300)
    options = ["--kernel", kernel, "--epsilon", 0.01, "--method", method]
    assert "--epsilon" in rbfkit.error(
        "fit", save("p.h5", points, rough(points)), "-o", "m.h5", *options
    )


def test_missing_rows_are_left_out_and_counted(rbfkit):
    points, queries = spread(60), scatter(20)
    values = hills(points)
    expected = RBFInterpolator(points[4:], values[4:])(queries)
    points[0, 1], values[1:4] = np.nan, [np.nan, np.inf, 3.4028235e38]
    fit = Fit(rbfkit, points, values, *THIN_PLATE)
    assert (fit.report["points"], fit.report["missing"]) == (56, 4)
    assert largest(fit(queries) - expected) < 1e-9


def test_a_forced_dense_fit_beyond_memory_is_refused_at_once(rbfkit):
    points = scatter(600000, 1)
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    message = rbfkit.error("fit", save("p.h5", points, points[:, 0]), "-o", "m.h5", *METHODS[0])
    assert "a dense fit of" in message
    assert "leave out --method" in message
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss <= max(before, 1 << 20)


def on_sphere(degrees):
    lon, lat = np.radians(degrees).T
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def test_distances_are_chords_of_the_globe(rbfkit):
    places, queries = (scatter(n, seed=n) * [360, 170] - [180, 85] for n in (150, 50))
    values = hills(on_sphere(places))
    table = save_table("p.csv", lat=places[:, 1], lon=places[:, 0], z=values)
    fit = Fit(rbfkit, table, None, "--kernel", "linear", "--smoothing", 1e5)
    expected = RBFInterpolator(6371008.8 * on_sphere(places), values, None, 1e5, "linear")
    assert largest(fit(queries) - expected(6371008.8 * on_sphere(queries))) < 1e-9


@EVERY_WAY
@pytest.mark.parametrize("box", [(170, -10, 20, 20), (0, 80, 360, 10)], ids=["date line", "pole"])
def test_the_globe_has_no_seam(rbfkit, options, box):
    places, queries = (box[:2] + unit * box[2:] for unit in (spread(600), 0.1 + 0.8 * scatter(80)))
    values, truth = (hills(2 * on_sphere(p)) for p in (places, queries))
    places[::2, 0] = (places[::2, 0] + 180) % 360 - 180
    fit = Fit(rbfkit, places, values, *GLOBE, *options)
    east, west = fit(np.vstack([queries, queries - [360, 0]])).reshape(2, -1)
    assert largest(east - west) < 1e-6 * np.ptp(values)
    assert rms(east - truth) < 0.005 * np.ptp(values)


@EVERY_WAY
@pytest.mark.parametrize("metres", [30, 1000, 30000])
def test_a_small_survey_in_degrees_is_like_one_in_metres(rbfkit, options, metres):
    unit, queries = spread(300), scatter(100)
    corner, size = np.array([11, 60]), metres / 111195 * np.array([2, 1])
    flat = Fit(rbfkit, metres * unit, rough(unit), *options)(metres * queries)
    curved = Fit(rbfkit, corner + size * unit, rough(unit), *GLOBE, *options)
    assert rms(curved(corner + size * queries) - flat) < 0.01 * np.ptp(flat)


def test_one_place_under_two_longitudes_is_merged(rbfkit):
    places = np.array([[180, 10], [-180, 10], [0, 90], [77, 90], [20, 0], [100, -40], [-60, 5.0]])
    fit = Fit(rbfkit, places, np.arange(7.0), *GLOBE, "--kernel", "linear")
    assert fit.report["merged"] == 2
    assert fit(places[:4]) == pytest.approx([0.5, 0.5, 2.5, 2.5])
