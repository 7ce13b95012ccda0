"""Polylines as text. A breakline's heights show in the grid where it was read to lie."""

from pathlib import Path

import numpy as np
import pytest

from terrain_support import read_grid

GRID = ["--region", "0/4000/0/4000", "--spacing", 1000, "--kernel", "linear", "-o", "g.nc"]
FORMS = {
    "plain": "1000 2000 7.5\n3000 2000 7.5\n",
    "carriage returns": "x,y,z\r1000,2000,7.5\r3000,2000,7.5\r",
    "another order": "Ridge\nelev;northing;easting\nm;m;m\n7,5;2000;1000\n7,5;2000;3000\n",
    "y first": "y,x,z\n2000,1000,7.5\n2000,3000,7.5\n",
    "thousands": "1.000,0;2.000,0;7,5\n3.000,0;2.000,0;7,5\n",
    "comments": "\ufeff# ridge\n> -Z1\n1000,2000,7.5 #west\n# on\n3000,2000,7.5\r\n\n",
}
FAULTS = {
    "x,y,z\n#DIV/0!,2,3\n4,5,6\n7,8,9\n": "line 2: a cell is not a number",
    "x,y,id\n1,2,3\n4,5,3\n": "line 2: a polyline has only the columns",
    "a,b,c\n1,2,3\n4,5,3\n": "line 2: a polyline has only the columns",
    "1,2,3\n4,5\n": "line 2: a vertex has x and y, and a height only if",
    "1,2,3\n\n4,5,6\n": "polyline 1 is a single point",
}


@pytest.fixture
def grid(rbfkit):
    Path("in.csv").write_text("0,0,0\n4000,0,0\n0,4000,0\n4000,4000,0\n")
    return ["grid", "in.csv", "--breaklines", "lines.txt", *GRID]


@pytest.mark.parametrize("form", FORMS)
def test_forms(rbfkit, grid, form):
    Path("lines.txt").write_bytes(FORMS[form].encode())
    rbfkit(*grid)
    np.testing.assert_allclose(read_grid("g.nc")[2][2, 1:4], 7.5, atol=0.01)


@pytest.mark.parametrize("content", FAULTS)
def test_faults_are_named(rbfkit, grid, content):
    Path("lines.txt").write_text(content)
    assert FAULTS[content] in rbfkit.error(*grid)


def test_a_batch_list_with_carriage_returns(rbfkit):
    Path("in.csv").write_text("4,5,6\n")
    Path("more.csv").write_text("1,2,3\n")
    Path("list").write_bytes(b"in.csv\rmore.csv\r")
    assert len(rbfkit("batch", "info", "--list", "list").stdout.splitlines()) == 2
