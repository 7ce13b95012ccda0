"""Held-out errors, against refits with SciPy."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from scipy.interpolate import RBFInterpolator

from fitting_support import (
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


def validate(rbfkit, points, values, *options):
    """The report and the predictions [rows][columns]."""
    source = points if values is None else save("points.h5", points, values)
    report = rbfkit.report("validate", source, "--residuals", "residuals.h5", *options)
    with h5py.File("residuals.h5") as file:
        return report, file["values"][:, 1::3].squeeze()


def refits(points, values, rows=None, **keywords):
    return np.array(
        [
            RBFInterpolator(np.delete(points, i, 0), np.delete(values, i, 0), **keywords)(
                points[[i]]
            )[0]
            for i in rows or range(len(points))
        ]
    )


@pytest.mark.filterwarnings("ignore:`degree`")
@pytest.mark.parametrize(
    "settings",
    [
        {"kernel": "thin_plate_spline"},
        {"kernel": "quintic", "smoothing": 1e-4},
        {"kernel": "gaussian", "epsilon": 8, "degree": -1},
        {"kernel": "cubic", "degree": 0},
    ],
)
def test_leave_one_out_equals_refitting(rbfkit, settings):
    points = spread(45)
    values = np.column_stack([rough(points), 100 * hills(points)])
    options = [word for name, value in settings.items() for word in (f"--{name}", value)]
    report, predicted = validate(rbfkit, points, values, *options)
    residuals = values - refits(points, values, **settings)
    assert largest(values - predicted - residuals) < 1e-7
    assert (report["holdout"], report["held_out"], len(report["candidates"])) == ("loo", 45, 1)
    expected = [rms(residuals), np.abs(residuals).mean(), residuals.mean(), largest(residuals)]
    assert [report[name] for name in ("rmse", "mae", "bias", "max_error")] == pytest.approx(
        expected
    )
    assert report["column_rmse"][0] == pytest.approx([rms(column) for column in residuals.T])
    assert report["r2"] == pytest.approx(np.mean(1 - (residuals**2).mean(0) / values.var(0)))


def test_leave_one_out_without_a_closed_form(rbfkit):
    points = spread(40)
    values = np.column_stack([rough(points), hills(points)])
    loo = [*THIN_PLATE, "--holdout", "loo"]
    predicted = validate(rbfkit, points, values, *loo, "--neighbors", 9)[1]
    assert largest(predicted - refits(points, values, neighbors=9)) < 1e-9
    values[:10, 0] = np.nan
    predicted = validate(rbfkit, points, values, *loo)[1]
    assert np.isnan(predicted[:10, 0]).all()
    assert largest(predicted[10:, 0] - refits(points[10:], values[10:, 0])) < 1e-9


def test_leave_one_out_limits_overshoot_as_a_refit_does(rbfkit):
    points = spread(30)
    values, options = 1.0 * (points[:, 0] > 0.5), ["--kernel", "cubic", "--overshoot", 0.02]
    values[0] = 1.5
    predicted = validate(rbfkit, points, values, *options)[1]
    assert largest(predicted - validate(rbfkit, points, values, *options, "--folds", 30)[1]) < 1e-9
    assert largest(predicted - refits(points, values, kernel="cubic")) > 0.05


def test_a_point_that_the_polynomial_needs_is_refitted(rbfkit):
    points = np.array([*([x, 0] for x in range(9)), [3, 2.0]])
    values = hills(points / 9)
    predicted = validate(rbfkit, points, values, *THIN_PLATE)[1]
    assert predicted[9] == pytest.approx(
        Fit(rbfkit, points[:9], values[:9], *THIN_PLATE)(points[9:])[0]
    )


def test_leave_one_out_on_many_points(rbfkit):
    points = scatter(3500)
    values = rough(points)
    predicted = validate(rbfkit, points, values, *THIN_PLATE, "--holdout", "loo")[1]
    expected = refits(points, values, range(0, 3500, 250), neighbors=400)
    assert rms(predicted[::250] - expected) < 0.02 * rms(predicted - values)
    assert validate(rbfkit, points, values, *THIN_PLATE)[0]["holdout"] == "folds"


def test_as_many_folds_as_points_is_leave_one_out(rbfkit):
    points = spread(30)
    report, predicted = validate(rbfkit, points, rough(points), *THIN_PLATE, "--folds", 99)
    assert (report["holdout"], report["folds"]) == ("folds", 30)
    assert largest(predicted - refits(points, rough(points))) < 1e-9


def test_blocks_are_the_squares_asked_for(rbfkit):
    points = np.vstack([[0, 0], spread(120)])
    values, square = rough(points), (points // 0.5) @ [1, 2]
    report, predicted = validate(rbfkit, points, values, *THIN_PLATE, "--block-size", 0.5)
    assert (report["holdout"], report["folds"]) == ("blocks", 4)
    for inside in (square == k for k in range(4)):
        expected = RBFInterpolator(points[~inside], values[~inside])(points[inside])
        assert largest(predicted[inside] - expected) < 1e-9


def test_blocks_show_the_error_between_tracks(rbfkit):
    points = survey("tracks", 2400)
    folds, blocks = (
        validate(rbfkit, points, rough(points), *THIN_PLATE, "--holdout", way)[0]["rmse"]
        for way in ("folds", "blocks")
    )
    assert blocks > 4 * folds


def test_folds_follow_the_seed_and_not_the_rows_order(rbfkit):
    points = spread(100)
    values, options = rough(points), [*THIN_PLATE, "--folds", 4]
    first = validate(rbfkit, points, values, *options)[1]
    assert largest(validate(rbfkit, points[::-1], values[::-1], *options)[1][::-1] - first) < 1e-9
    assert largest(validate(rbfkit, points, values, *options, "--seed", 1)[1] - first) > 0.01


@pytest.mark.parametrize("holdout", ["loo", "folds", "blocks"])
def test_a_row_never_informs_its_own_prediction(rbfkit, holdout):
    """Not through a repeat of it, nor through the automatic choice."""
    points = np.vstack([spread(60), spread(60)[:20] + 1e-9])
    values, options = hills(points), ["--holdout", holdout, "--compare", "none", "--folds", 3]
    before = validate(rbfkit, points, values, *options)[1]
    values[[7, 67]] += 5
    after = validate(rbfkit, points, values, *options)[1]
    assert largest((after - before)[[7, 67]]) < 1e-3
    assert largest(after - before) > 0.05


def test_test_points_are_matched_by_name_and_scored(rbfkit):
    points, queries = spread(70), scatter(25)
    truth = rough(queries)
    truth[3] = np.nan
    save_table("fit.csv", a=points[:, 0], b=points[:, 1], v=rough(points))
    save_table("test.csv", v=truth, other=truth * 0, b=queries[:, 1], a=queries[:, 0])
    report, predicted = validate(rbfkit, "fit.csv", None, "--test", "test.csv")
    assert report["candidates"] == ["auto", "linear", "thin_plate", "cubic"]
    assert (report["holdout"], report["held_out"]) == ("test", 24)
    known = ~np.isnan(truth)
    assert largest((predicted - Fit(rbfkit, "fit.csv", None)(queries))[known]) < 1e-12
    for row, kernel in enumerate(["linear", "thin_plate_spline", "cubic"], 1):
        errors = RBFInterpolator(points, rough(points), kernel=kernel)(queries) - truth
        assert report["candidate_rmse"][row] == pytest.approx(rms(errors[known]))
    assert report["best"] == report["candidates"][np.argmin(report["candidate_rmse"])]


def test_a_refused_candidate_is_shown_as_such(rbfkit):
    points = spread(200)
    source = save("points.h5", points, rough(points))
    flat = ["--kernel", "gaussian", "--epsilon", 0.01]
    assert "--epsilon" in rbfkit.error("validate", source, *flat, "--residuals", "r.csv")
    assert not list(Path().glob("*r.csv*"))
    report = rbfkit.report("validate", source, *flat, "--compare", "linear")
    assert report["candidate_rmse"] == [None, report["rmse"]]
    assert report["candidate"] == report["best"] == "linear"
    table = rbfkit("validate", source, *flat, "--compare", "linear").stdout
    assert f"refused: {report['candidate_refusal'][0]}" in table


def test_outliers_and_residuals_keep_the_inputs_rows(rbfkit):
    points = spread(300)
    values = hills(points)
    values[[5, 100, 200]] += [np.nan, -2, 3]
    table = save_table("points.csv", x=points[:, 0], y=points[:, 1], z=values)
    options = ["validate", table, "--kernel", "linear", "--outliers", 2]
    report = rbfkit.report(*options, "--residuals", "r.csv")
    assert report["outlier_rows"] == [201, 101]
    assert report["outlier_coords"] == points[[200, 100]].tolist()
    assert report["outlier_scores"][0] > 10 > -10 > report["outlier_scores"][1]
    written = np.genfromtxt("r.csv", delimiter=",", names=True)
    assert written.dtype.names == ("x", "y", "observed", "predicted", "residual")
    np.testing.assert_array_equal(written["observed"], values)
    np.testing.assert_array_equal(written["residual"], values - written["predicted"])
    assert [line.split()[0] for line in rbfkit(*options).stdout.splitlines()[-2:]] == ["201", "101"]


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_preview(rbfkit, dims):
    points = spread(80, dims)
    rbfkit("validate", save("p.h5", points, rough(points)), *THIN_PLATE, "--preview", "p.png")
    red, _, blue = np.asarray(Image.open("p.png").convert("RGB"), int)[30:590, 88:648].T
    assert (red > blue + 40).sum() > 100
    assert (blue > red + 40).sum() > 100


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--test p.h5 --folds 3", 2, "nothing is held out"),
        ("--holdout loo --block-size 1", 2, "--holdout blocks"),
        ("--block-size 9", 1, "one block"),
        ("--compare linear,spline", 2, "spline"),
        ("--test cube.h5", 1, "3 coordinates"),
        ("--test cube.h5 --residuals cube.h5", 2, "input"),
        ("--residuals r.tif", 2, ".csv"),
        ("--residuals -", 2, "needs a file"),
        ("--kernel quadric --holdout loo", 1, "--holdout folds"),
    ],
)
def test_refusals(rbfkit, options, status, words):
    points = scatter(1100)
    save("cube.h5", scatter(9, 3), np.zeros(9))
    source = save("p.h5", points, hills(points))
    assert words in rbfkit.error("validate", source, *options.split(), status=status)
