"""Reading and writing delimited text, as whole commands."""

import h5py
import numpy as np

from harness import Bench

ROWS = 5_000_000

PANDAS_EVALUATE = """
import numpy, pandas
from scipy.interpolate import RBFInterpolator
data = numpy.loadtxt("points.csv", delimiter=",")
table = pandas.read_csv("queries.csv", usecols=[0, 1])
table["value"] = RBFInterpolator(data[:, :2], data[:, 2])(table.to_numpy())
table.to_csv("pandas.csv", index=False)
"""


def prepare(bench: Bench) -> None:
    """Makes a 30-point model, so that the files and not the sums take the time."""
    random = np.random.default_rng(0)
    np.savetxt(bench.work / "points.csv", 1000 * random.random((30, 3)), delimiter=",")
    with h5py.File(bench.work / "queries.h5", "w") as file:
        file["points"] = np.round(1000 * random.random((ROWS, 2)), 3)
    bench.rbfkit("fit", "points.csv", "-o", "model.h5", "--kernel", "thin_plate")
    bench.rbfkit("eval", "model.h5", "queries.h5", "-o", "queries.csv")


def case_text(bench: Bench) -> None:
    "5,000,000 rows of three numbers: their ranges, and an evaluation from text to text."
    prepare(bench)
    ours = bench.rbfkit("info", "queries.csv", repeats=3)
    theirs = bench.python("import pandas; t = pandas.read_csv('queries.csv'); t.min(), t.max()")
    bench.compare("read", ours.seconds, "pandas", theirs.seconds, MB=round(ours.megabytes))
    ours = bench.rbfkit("eval", "model.h5", "queries.csv", "-o", "out.csv", repeats=3)
    theirs = bench.python(PANDAS_EVALUATE)
    bench.compare("eval", ours.seconds, "pandas + SciPy", theirs.seconds, MB=round(ours.megabytes))


def case_start(bench: Bench) -> None:
    "The whole command on 30 points."
    np.savetxt(bench.work / "points.csv", np.random.default_rng(0).random((30, 3)), delimiter=",")
    run = bench.rbfkit("fit", "points.csv", "-o", "model.h5", "--kernel", "thin_plate", repeats=20)
    bench.row("fit", milliseconds=f"{1000 * run.seconds:.1f}")
