"""Features that other tests take one at a time, used together."""

from pathlib import Path

import h5py
import numpy as np
import pytest

from fitting_support import Fit, hills, rms, save, scatter, spread
from terrain_support import read_grid, worst, write_points


def test_the_automatic_choice_serves_columns_with_gaps(rbfkit):
    points, queries = spread(200), 0.1 + 0.8 * scatter(50)
    values = np.column_stack([hills(points), 50 * hills(points[:, ::-1])])
    values[::3, 0] = values[1::10, 1] = np.nan
    fitted = Fit(rbfkit, points, values)(queries)
    assert rms(fitted[:, 0] - hills(queries)) < 0.01
    assert rms(fitted[:, 1] / 50 - hills(queries[:, ::-1])) < 0.01


@pytest.mark.parametrize("reduce", ["none", "mean"])
def test_slopes_and_cell_means_keep_to_their_side_of_a_fault(rbfkit, reduce):
    def faulted(x, y):
        return np.where(x > 52, 80 - 0.2 * y, 0.1 * x)

    x, y = 100 * scatter(900).T
    write_points("p.csv", "x,y,z", x, y, faulted(x, y))
    Path("fault.txt").write_text("52 -50\n52 150\n")
    options = ["--kernel", "thin_plate", "--region", "0/100/0/100", "--spacing", 10]
    options += ["--faults", "fault.txt", "--layers", "slope", "--reduce", reduce]
    rbfkit("grid", "p.csv", *options, "-o", "g.h5")
    x, y, z = read_grid("g.h5")
    assert worst(z - faulted(x, y)) < 0.5
    slopes = np.degrees(np.arctan(np.where(x > 52, 0.2, 0.1)))
    assert worst(read_grid("g.h5", "slope")[2] - slopes) < 3


def test_a_classifier_writes_its_labels_to_hdf5(rbfkit):
    rows = [f"{a},{b},{'above' if a < b else 'low'}\n" for a, b in spread(80)]
    Path("t.csv").write_text("a,b,side\n" + "".join(rows))
    rbfkit("train", "t.csv", "--type", "pnn", "-o", "m.h5")
    rbfkit("eval", "m.h5", save("q.h5", [[0.9, 0.1], [0.1, 0.9], [0.7, 0.2]]), "-o", "v.h5")
    with h5py.File("v.h5") as file:
        assert list(file["labels"]) == [b"low", b"above", b"low"]
        assert list(file["values"][:].argmax(axis=1)) == [1, 0, 1]
