"""The numbers of Esri ASCII grids, which rbfkit reads and writes without GDAL's help."""

from pathlib import Path

import h5py
import numpy as np
import pytest

from terrain_support import gdal_values, needs_gdal

pytestmark = needs_gdal
HEADER = "ncols {}\nnrows {}\nxllcorner 10\nyllcorner 20\ncellsize 2\nNODATA_value -9999\n"
SMALL = HEADER.format(3, 2)


def read_back(rbfkit, name):
    """North row first. Voids at the edge stay as they are."""
    rbfkit("fill", name, "-o", "copy.h5")
    with h5py.File("copy.h5") as file:
        return file["z"][:][::-1]


@pytest.mark.parametrize(
    "text",
    [
        SMALL + "1.5 2 -9999\n4 5e1 6\n",
        SMALL.upper().replace("\n", "\r\n") + " 1.5\t2 -9999.0\r\n 4 50 6\r\n\r\n\x1a",
        SMALL + "\n1.5 2\n-9999 4\n50 6",
        SMALL + "1,5 2 -9999\n4 50 6\n",
        SMALL + "1.5 2 NaN\n4 50 6\n",
        SMALL + "1.5 2 -1.#IND\n4 50 6\n",
        SMALL + "1.5 2 3.4028235e38\n4 50 6\n",
    ],
)
def test_saved_forms_give_the_same_grid(rbfkit, text):
    Path("g.asc").write_bytes(text.encode())
    np.testing.assert_array_equal(read_back(rbfkit, "g.asc"), [[1.5, 2, np.nan], [4, 50, 6]])


def test_a_first_node_of_nan_is_no_header(rbfkit):
    Path("g.asc").write_text(SMALL + "nan 2 3\n4 5 6\n")
    np.testing.assert_array_equal(read_back(rbfkit, "g.asc"), [[np.nan, 2, 3], [4, 5, 6]])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("1 2 3\n4 5x 6\n", "g.asc: line 8: '5x' is not a number"),
        ("1 2 3\n4 5\n", "g.asc has 5 numbers, and its header promises 2 rows of 3"),
        ("1 2 3 4\n5 6 7 8\n", "g.asc has 8 numbers"),
    ],
)
def test_a_damaged_grid_is_refused(rbfkit, body, message):
    Path("g.asc").write_text(SMALL + body)
    assert message in rbfkit.error("fill", "g.asc", "-o", "copy.h5")


def test_a_large_grid_is_read_and_written_exactly(rbfkit):
    random = np.random.default_rng(0)
    heights = random.normal(size=(230, 301)) * 10.0 ** random.integers(-12, 12, (230, 301))
    np.savetxt("g.asc", heights, header=HEADER.format(301, 230).strip(), comments="")
    assert np.array_equal(read_back(rbfkit, "g.asc"), heights)
    rbfkit("fill", "g.asc", "-o", "double.asc")
    assert np.array_equal(np.loadtxt("double.asc", skiprows=6), heights)
    rbfkit("fill", "g.asc", "-o", "single.asc", "--precision", "single")
    assert np.abs(np.loadtxt("single.asc", skiprows=6) / heights - 1).max() <= 5.1e-9
    assert np.abs(gdal_values("single.asc")[::-1] / heights - 1).max() <= 1e-7
