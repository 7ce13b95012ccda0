"""What fits choose by themselves, how sure they say they are, and how they resist bad points."""

import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator

from fitting_support import Fit, franke, hills, largest, rms, rough, save_table, scatter, spread

QUERIES = scatter(2000, seed=9)


def noise(count, size, seed=3):
    return size * np.random.default_rng(seed).normal(size=count)


def thin_plate_error(points, values, truth, queries=QUERIES):
    return rms(RBFInterpolator(points, values)(queries) - truth)


@pytest.mark.parametrize(("count", "size"), [(150, 0), (400, 0.3), (3000, 0.05)])
def test_the_reported_options_reproduce_the_choice(rbfkit, count, size):
    points = scatter(count)
    values = rough(points * [1, 0.3]) + noise(count, size)
    chosen = Fit(rbfkit, points, values, "--threads", 1)
    assert Fit(rbfkit, points, values, "--threads", 2).report["options"] == chosen.report["options"]
    again = Fit(rbfkit, points, values, *chosen.report["options"].split())
    assert largest(again(QUERIES) - chosen(QUERIES)) < 1e-5 * np.ptp(values)


def test_smooth_data_get_an_exact_fit_of_high_order(rbfkit):
    points = spread(200)
    fit = Fit(rbfkit, points, franke(points))
    assert largest(fit(points) - franke(points)) < 1e-4
    plain = thin_plate_error(points, franke(points), franke(QUERIES))
    assert rms(fit(QUERIES) - franke(QUERIES)) < 0.4 * plain


@pytest.mark.parametrize("options", ["", "--kernel thin_plate --smoothing auto"])
def test_noisy_data_are_smoothed_and_the_error_is_foreseen(rbfkit, options):
    points = scatter(600)
    fit = Fit(rbfkit, points, hills(points) + noise(600, 0.1), *options.split())
    assert rms(fit(QUERIES) - hills(QUERIES)) < 0.04
    assert fit.report["expected_error"] == pytest.approx(0.105, rel=0.2)


def test_smoothing_zero_chooses_among_exact_fits(rbfkit):
    points = scatter(300)
    values = hills(points) + noise(300, 0.1)
    fit = Fit(rbfkit, points, values, "--smoothing", 0)
    assert largest(fit(points) - values) <= 1e-6 * np.ptp(values)


def test_the_grain_is_found(rbfkit):
    angle, points = np.radians(60), scatter(700)
    squeeze = np.array([[np.sin(angle) / 5, np.cos(angle)], [np.cos(angle) / 5, -np.sin(angle)]])
    values, truth = rough(points @ squeeze), rough(QUERIES @ squeeze)
    fit = Fit(rbfkit, points, values)
    assert rms(fit(QUERIES) - truth) < 0.85 * thin_plate_error(points, values, truth)


def test_coordinates_in_unlike_units_are_scaled(rbfkit):
    units, points, queries = [5e4, 5e4, 30], scatter(500, 3), scatter(500, 3, seed=1)
    fit = Fit(rbfkit, points * units, hills(points))
    alike = thin_plate_error(points, hills(points), hills(queries), queries)
    assert rms(fit(queries * units) - hills(queries)) < 1.2 * alike


@pytest.mark.parametrize(("count", "size"), [(400, 0), (400, 0.5), (5000, 0)])
def test_standard_errors_are_calibrated(rbfkit, count, size):
    def ground(points):
        return rough(points) * (0.1 + points[:, 0])

    points = scatter(count)
    fit = Fit(rbfkit, points, ground(points) + noise(count, size))
    errors = np.abs(fit(QUERIES) - ground(QUERIES) - noise(len(QUERIES), size, seed=4))
    stated = fit.uncertainty(QUERIES)
    assert 0.9 < np.mean(errors < 1.96 * stated) < 0.985
    ranked = errors[np.argsort(stated)]
    assert size > 0 or rms(ranked[-400:]) > 2 * rms(ranked[:400])


def test_uncertainty_grows_away_from_the_data(rbfkit):
    points = spread(300)
    fit = Fit(rbfkit, points, rough(points), "--kernel", "thin_plate")
    at, inside, beside, far = fit.uncertainty(
        np.array([points[0], [0.5, 0.5], [1.2, 0.5], [3, 0.5]])
    )
    assert 0 <= at < 0.1 * inside
    assert inside < beside < far


def test_stated_errors_weigh_the_points(rbfkit):
    points, sizes = scatter(500), np.resize([0.01, 0.5], 500)
    values = hills(points) + noise(500, sizes)
    table = save_table("p.csv", x=points[:, 0], y=points[:, 1], z=values, e=sizes)
    weighted = Fit(rbfkit, table, None, "--error-column", "e")(QUERIES)
    alike = Fit(rbfkit, points, values)(QUERIES)
    assert rms(weighted - hills(QUERIES)) < 0.3 * rms(alike - hills(QUERIES))


@pytest.mark.parametrize("options", ["", "--kernel thin_plate"])
def test_a_robust_fit_ignores_gross_errors(rbfkit, options):
    points = scatter(800)
    values = rough(points)
    clean = rms(Fit(rbfkit, points, values, *options.split())(QUERIES) - rough(QUERIES))
    assert Fit(rbfkit, points, values, "--robust", *options.split()).report["outliers"] <= 4
    values[::40] += np.resize([30, -20, 900], 20)
    fit = Fit(rbfkit, points, values, "--robust", *options.split())
    assert 20 <= fit.report["outliers"] <= 28
    assert rms(fit(QUERIES) - rough(QUERIES)) < 1.15 * clean


def cliff(count):
    points = scatter(count)
    return points, 100.0 * (points @ [1, 0.4] > 0.7)


@pytest.mark.parametrize("count", [300, 4000])
def test_defaults_do_not_overshoot_a_cliff(rbfkit, count):
    assert largest(Fit(rbfkit, *cliff(count))(QUERIES) - 50) < 65


@pytest.mark.parametrize("count", [300, 4000])
def test_a_limit_on_overshoot_holds_and_keeps_the_data(rbfkit, count):
    points, values = cliff(count)
    limited = Fit(rbfkit, points, values, "--kernel", "thin_plate", "--overshoot", 0.01)
    fitted = limited(np.vstack([points, QUERIES]))
    assert largest(fitted - 50) <= 51
    assert largest(fitted[:count] - values) < 1e-3


def friedman(points):
    a, b, c, d, e = points[:, -5:].T
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


@pytest.mark.parametrize(("count", "dims"), [(300, 10), (400, 40), (1600, 6)])
def test_idle_coordinates_and_unlike_units_do_no_harm(rbfkit, count, dims):
    units = 10.0 ** (np.arange(dims) % 7 - 3)
    points, queries = scatter(count, dims), scatter(500, dims, seed=1)
    fit = Fit(rbfkit, points * units, friedman(points) + noise(count, 0.5))
    assert rms(fit(queries * units) - friedman(queries)) < 0.35
    assert fit.report["expected_error"] == pytest.approx(0.55, rel=0.25)
    again = Fit(
        rbfkit, points * units, friedman(points) + noise(count, 0.5), *fit.report["options"].split()
    )
    assert largest(again(queries * units) - fit(queries * units)) < 1e-4


def test_columns_share_their_scales_and_a_constant_one_has_no_say(rbfkit):
    def columns(points):
        return np.c_[friedman(points), np.full(len(points), 7.0), 1e6 * np.sin(3 * points[:, 0])]

    points, queries = scatter(300, 8), scatter(300, 8, seed=1)
    points[:, 1] = queries[:, 1] = 4
    errors = Fit(rbfkit, points, columns(points))(queries) - columns(queries)
    assert np.all(np.sqrt(np.mean(errors**2, axis=0)) < [0.25, 1e-6, 100])


@pytest.mark.parametrize(("count", "size", "bound"), [(17, 0, 0.003), (500, 0.2, 0.036)])
def test_a_short_or_noisy_series_gives_its_smooth_curve(rbfkit, count, size, bound):
    def wave(times):
        return np.sin(14 * times[:, 0]) * np.exp(-times[:, 0])

    times = scatter(count, 1)
    between = np.linspace(times.min(), times.max(), 300)[:, None]
    fit = Fit(rbfkit, times, wave(times) + noise(count, size))
    assert rms(fit(between) - wave(between)) < bound


def test_a_noisy_slope_comes_out_plane(rbfkit):
    points = scatter(200)
    fit = Fit(rbfkit, points, points @ [3, 1] + noise(200, 0.3))
    assert rms(fit(QUERIES) - QUERIES @ [3, 1]) < 0.06


def test_time_counts_between_stations_that_are_far_apart(rbfkit):
    def weather(points):
        return hills(points[:, :2]) + np.sin(20 * points[:, 2] + 3 * points[:, 0])

    points = np.c_[np.repeat(spread(50), 60, axis=0), np.tile(np.linspace(0, 1, 60), 50)]
    units, queries = [1e5, 1e5, 365], scatter(500, 3, seed=1)
    fit = Fit(rbfkit, points * units, weather(points) + noise(3000, 0.05))
    assert rms(fit(queries * units) - weather(queries)) < 0.15


def terrain(points):
    return 200 * rough(points / 6) + 300 * hills(points)


def contours(ground, interval, side=160):
    """Where the levels cross the lines of a raster."""
    nodes = np.stack(np.mgrid[0 : 1 : side * 1j, 0 : 1 : side * 1j], axis=-1)
    heights = ground(nodes.reshape(-1, 2)).reshape(side, side)
    rows = []
    for places, lines in ((nodes, heights), (nodes.transpose(1, 0, 2), heights.T)):
        level = np.floor(np.maximum(lines[:-1], lines[1:]) / interval) * interval
        at = level > np.minimum(lines[:-1], lines[1:])
        share = (level - lines[:-1])[at] / np.diff(lines, axis=0)[at]
        crossings = places[:-1][at] + share[:, None] * np.diff(places, axis=0)[at]
        rows.append(np.c_[crossings, level[at]])
    return np.vstack(rows)[:, :2], np.vstack(rows)[:, 2]


def on_lines(lines, along):
    points = np.mgrid[0 : 1 : lines * 1j, 0 : 1 : along * 1j].reshape(2, -1).T
    return points, terrain(points)


@pytest.mark.parametrize(
    "survey",
    [lambda: contours(terrain, 50), lambda: on_lines(30, 300), lambda: on_lines(30, 30)],
    ids=["contours", "tracks", "lattice"],
)
def test_stated_errors_hold_between_lines_of_data(rbfkit, survey):
    fit = Fit(rbfkit, *survey())
    errors = np.abs(fit(QUERIES) - terrain(QUERIES))
    stated = fit.uncertainty(QUERIES)
    assert np.mean(errors < 1.96 * stated) > 0.92
    assert rms(stated) < 2.5 * rms(errors)
    assert 0.5 < fit.report["expected_error"] / rms(errors) < 2


def test_a_plain_stays_within_an_interval_of_its_last_contour(rbfkit):
    def basin(points):
        return 3000 * np.maximum(np.hypot(*(points - 0.5).T) - 0.3, 0) - 0.01

    floor = 0.5 + 0.3 * (QUERIES - 0.5)
    assert largest(Fit(rbfkit, *contours(basin, 50))(floor)) < 35


def test_standard_errors_cover_ripples_where_the_values_are_all_zero(rbfkit):
    def rain(points):
        return np.maximum(hills(points) - 0.7, 0) ** 2

    fit = Fit(rbfkit, scatter(500), rain(scatter(500)))
    assert np.mean(np.abs(fit(QUERIES) - rain(QUERIES)) <= 1.96 * fit.uncertainty(QUERIES)) > 0.9


@pytest.mark.parametrize(
    ("dims", "count", "power"), [(1, 12, 1), (2, 40, 1), (10, 40, 1), (1, 100, 2), (5, 100, 2)]
)
def test_planes_and_quadratics_are_reproduced_with_no_options(rbfkit, dims, count, power):
    points, queries = np.split(np.random.default_rng(count).random((2 * count, dims)), 2)
    values, truth = ((x @ np.arange(1, dims + 1)) ** power for x in (points, queries))
    assert np.abs(Fit(rbfkit, points, values)(queries) - truth).max() < 1e-9 * np.ptp(values)
