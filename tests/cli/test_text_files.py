"""Delimited text as people save it, and the rules that choose its columns."""

import csv
import io
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator

RNG = np.random.default_rng(1)
XYZ = np.round(RNG.uniform(0, 50, (30, 3)), 2)
QUERIES = np.round(RNG.uniform(0, 50, (7, 2)), 2)
EXACT = ("--kernel", "thin_plate")


def lines(separator=",", rows=XYZ, start="", end="\n"):
    return "".join(start + separator.join(map(str, row)) + end for row in rows)


def table(text):
    return np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1, ndmin=2)


def surface(rbfkit, content, *options):
    """The fitted function at QUERIES."""
    Path("in.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    rbfkit("fit", "in.csv", "-o", "m.h5", *EXACT, *options)
    return table(rbfkit("eval", "m.h5", "-", input=lines(rows=QUERIES)).stdout)[:, 2]


@pytest.fixture(scope="module")
def expected():

    return RBFInterpolator(XYZ[:, :2], XYZ[:, 2])(QUERIES)


NUMBERED = [[i + 1, *row] for i, row in enumerate(XYZ)]
FORMS = {
    "plain": lines(),
    "header": "x,y,z\n" + lines(),
    "bom, crlf, capitals": "\ufeffX,Y,Z\r\n" + lines(end="\r\n"),
    "carriage returns": "x,y,z\r" + lines(end="\r"),
    "no last newline": lines().strip(),
    "decimal commas": "x;y;z\n" + lines(";").replace(".", ","),
    "tabs, decimal commas": lines("\t").replace(".", ","),
    "quoted decimal commas": lines('"#"', start='"', end='"\n').replace(".", ",").replace("#", ","),
    "aligned": lines("  \t ", start="  "),
    "spaces after commas": "x, y, z\n" + lines(", "),
    "bars": lines("|"),
    "title": "Survey of 12 May, 2020\n\nx,y,z\n" + lines(),
    "padded title": "Survey,,\n,,\nx,y,z\n" + lines() + ",,\n",
    "title over labels": "Survey,,,\nname,x,y,z\n" + lines(start="a,"),
    "total": "name,x,y,z\n" + lines(start="a,") + "Total,700,800,900\n",
    "dates and an empty column": "day,x,y,t,note\n" + lines(start="2020-05-12,", end=",\n"),
    "title of three words": "Lake bed survey\n" + lines(" "),
    "units row": "x,y,z\nm,m,m\n" + lines(),
    "count": "30\n" + lines(" "),
    "segments": "> one\n" + lines(" ", XYZ[:9]) + "> -Z2\n# note\n" + lines(" ", XYZ[9:]),
    "commented header": "# z y x\n" + lines(" ", XYZ[:, ::-1]),
    "repeated header": "x,y,z\n" + lines(rows=XYZ[:9]) + "x,y,z\n" + lines(rows=XYZ[9:]),
    "trailing separators": "x,y,z,\n" + lines(end=",\n"),
    "reordered": "Depth (m),Northing,Easting\n" + lines(rows=XYZ[:, ::-1]),
    "row numbers": lines(rows=NUMBERED),
    "pandas index": ",a,b,c\n" + lines(rows=NUMBERED),
    "pandas numbered header": "0,1,2\n" + lines(),
    "R row names": '"x" "y" "z"\n' + lines(" ", [[f'"{i}"', *row] for i, *row in NUMBERED]),
    "labels": "name,x,y,z\n" + lines(start='"a, ""b""\nc",'),
    "labels like comments": "name,x,y,z\nA," + lines(start="#7,")[3:],
    "fortran": lines(" ", [[f"{v:.6E}".replace("E", "D") for v in row] for row in XYZ]),
    "missing": lines() + "1,2,\n1,3,NaN\n1,4,NA\n,5,1\n1,6,3.4028235e38\n1,7,-9999\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_give_the_clean_result(rbfkit, expected, form):
    np.testing.assert_allclose(surface(rbfkit, FORMS[form]), expected, atol=1e-7)


def test_line_of_counts_with_as_many_cells_as_a_point(rbfkit):
    Path("in.dat").write_text("3 30 16\n" + lines(" ", XYZ / 10))
    assert rbfkit.report("info", "in.dat")["rows"] == 30
    assert rbfkit.report("info", "in.dat", "--header", "no")["rows"] == 31


FAULTS = {
    "": "is empty",
    "x,y,z\n": "no points",
    "x,y,z\n1,2,3\n4,5,six\n7,8,9\n": "line 3 has 'six' in column z",
    "1,2,oops\n4,5,6\n7,8,9\n": "line 1 has 'oops'",
    "x,y,z\n1,2,3\n\n4,5,6\n7,8\n": "line 5 has 2 cells",
    "1 2 3\n4 5 6\n7 8 9 10\n": "line 3 has 4 cells",
    "1\t2\t1,234\n4\t5\t870\n": "--decimal comma",
    "x;y;z\n1,5;2;1.23,5\n2,5;3;2.23,5\n": "line 2 has '1.23,5'",
    "x;y;z\n4.567.890;512.345;1\n4.567.891;512.346;2\n": "line 2 has '512.345', whose point",
    "1\t2\t0.125\n4\t5\t2,345\n7\t8\t0.375\n": "line 2 has '2,345'",
    "1,2,3 m\n4,5,6 m\n": "line 1 has '3 m'",
    "x,y,z\n1,2,3\n#DIV/0!,5,6\n7,8,9\n": "line 3 has '#DIV/0!'",
    "x,y,z,grade\n1,2,3,4\n5,6,7,9\n": "--coords x,y,z --values grade",
    "x,y,a,b\n1,2,3,4\n5,6,7,9\n": "--values a,b",
}


@pytest.mark.parametrize("content", FAULTS)
def test_faults_are_named(rbfkit, content):
    Path("in.csv").write_text(content)
    message = rbfkit.error("fit", "in.csv", "-o", "m.h5")
    assert "in.csv" in message
    assert FAULTS[content] in message
    assert not Path("m.h5").exists()


def test_utf16_is_named(rbfkit):
    Path("in.csv").write_text(lines(), encoding="utf-16")
    assert "UTF-16" in rbfkit.error("info", "in.csv")


@pytest.mark.parametrize(
    ("header", "options", "coords", "values"),
    [
        ("a,b,c,d", [], "a,b,c", "d"),
        ("id,lat,lon,t", [], "lon,lat", "t"),
        ("x,y,z,grade", ["--values", "grade"], "x,y,z", "grade"),
        ("x,y,elev,zinc", ["--values", "ZINC"], "x,y", "zinc"),
        ("x,y,day1,day2", ["--values", "day*"], "x,y", "day1,day2"),
        ("x,y,2001,2002", ["--values", "2002"], "x,y", "2002"),
        ("a,b,c,d", ["--coords", "4,1", "--values", "2-3"], "d,a", "b,c"),
        ("x,y,z,sigma", ["--error-column", "sigma"], "x,y", "z"),
        ("x,y,z,flag", ["--where", "flag>0"], "x,y", "z"),
    ],
)
def test_column_rules(rbfkit, header, options, coords, values):
    Path("in.csv").write_text(header + "\n" + lines(rows=np.c_[XYZ, XYZ[::-1, 0]]))
    report = rbfkit.report("fit", "in.csv", "-o", "m.h5", *EXACT, *options)
    assert (",".join(report["coords"]), ",".join(report["values"])) == (coords, values)


def test_a_series_keeps_its_counting_coordinate(rbfkit):
    Path("in.csv").write_text(lines(rows=enumerate(XYZ[:, 0])))
    assert rbfkit.report("fit", "in.csv", "-o", "m.h5", *EXACT)["coords"] == ["1"]


def test_where_and_nodata(rbfkit, expected):
    extra = "1,1,5,bad,1\n2,2,5,good,0\n3,3,77,good,1\n4,4,5,good,\n"
    content = "x,y,z,kind,q\n" + lines(end=",good,1\n") + extra
    options = ("--where", "kind==good", "--where", "q>=1 && x<100", "--nodata", 77)
    np.testing.assert_allclose(surface(rbfkit, content, *options), expected, atol=1e-7)
    assert "--where" in rbfkit.error("info", "in.csv", "--where", "q~1", status=2)


def test_files_join_by_name(rbfkit, expected):
    Path("b.csv").write_text("c;a;b\n" + lines(";", XYZ[12:, [2, 0, 1]]))
    found = surface(rbfkit, "a,b,c\n" + lines(rows=XYZ[:12]), "b.csv")
    np.testing.assert_allclose(found, expected, atol=1e-7)


def test_degrees_are_not_merged_with_metres(rbfkit):
    Path("a.csv").write_text("lon,lat,z\n" + lines())
    Path("b.csv").write_text("x,y,z\n" + lines())
    assert "--crs" in rbfkit.error("fit", "a.csv", "b.csv", "-o", "m.h5")


def test_eval_takes_the_models_names_and_keeps_every_row(rbfkit, expected):
    surface(rbfkit, "u,v,w\n" + lines())
    queries = "k,v,u\n" + lines(rows=QUERIES[:, ::-1], start="9,") + "9,,1\n"
    output = rbfkit("eval", "m.h5", "-", "--gradient", input=queries).stdout
    assert output.startswith("u,v,w,dw_du,dw_dv\n")
    np.testing.assert_allclose(table(output)[:, 2], [*expected, np.nan], atol=1e-7)
    assert "'v'" in rbfkit.error("eval", "m.h5", "-", input="k,u\n1,2\n")
    assert "needs 2" in rbfkit.error("eval", "m.h5", "-", input="1\n2\n")


def test_names_stay_text(rbfkit):
    surface(rbfkit, 'x,y,"=SUM(A1,""B"")"\n' + lines())
    output = rbfkit("eval", "m.h5", "in.csv").stdout
    assert next(csv.reader(io.StringIO(output))) == ["x", "y", '\'=SUM(A1,"B")']


def test_many_blocks_read_and_write_exactly(rbfkit):
    surface(rbfkit, lines())
    points = RNG.normal(size=(280_000, 2)) * 10.0 ** RNG.integers(-30, 30, (280_000, 1))
    with h5py.File("q.h5", "w") as file:
        file["points"] = points
    rbfkit("eval", "m.h5", "q.h5", "-o", "q.csv")
    rbfkit("eval", "m.h5", "q.csv", "-o", "back.h5")
    with h5py.File("back.h5") as file:
        np.testing.assert_array_equal(file["points"], points)
    with open("q.csv", "a") as file:
        file.write("1,x,3\n")
    assert "line 280002 has 'x'" in rbfkit.error("eval", "m.h5", "q.csv", "-o", "bad.csv")
    assert not list(Path().glob("*bad*"))


def test_quoted_newlines_across_blocks(rbfkit):
    Path("in.csv").write_text(
        "note,x,y,z\n" + f'"{"1,2,3,4" + chr(10)}{"a" * 90}",1,2,3\n' * 50_000
    )
    assert rbfkit.report("info", "in.csv")["rows"] == 50_000


LARGE = np.array([[512345.25, 4567890, -1234.5], [999.5, 1000, 12], [1000.75, 25000, 1234567.125]])


@pytest.mark.parametrize(
    ("separator", "mark", "point"),
    [
        (",", ",", "."),
        (";", ".", ","),
        (";", ",", "."),
        (";", "'", "."),
        (";", " ", ","),
        ("\t", " ", ","),
        ("\t", ",", "."),
        (" ", ",", "."),
        (" ", "\u202f", ","),
    ],
)
def test_grouped_thousands(rbfkit, separator, mark, point):
    marks, quote = str.maketrans(",.", mark + point), '"' * (separator == ",")
    rows = [[quote + f"{v:,.12g}".translate(marks) + quote for v in row] for row in LARGE]
    Path("in.csv").write_text("".join(separator.join(row) + "\n" for row in rows))
    rbfkit("fit", "in.csv", "--kernel", "linear", "-o", "m.h5")
    np.testing.assert_allclose(table(rbfkit("eval", "m.h5", "in.csv").stdout), LARGE, rtol=1e-9)


@pytest.mark.parametrize(
    ("content", "options", "wanted"),
    [
        ('x,y,z\n0.5,1,"1,234"\n2,3.5,"2,000"\n', [], "1234 to 2000"),
        ("x;y;z\n1;2;1,234\n4;5;870\n", [], "1.234 to 870"),
        ("x;y;z\n1;2;1,234\n4;5;870\n", ["--decimal", "point"], "870 to 1234"),
        ("x;y;z\n1;2;1.234\n4;5;870\n", ["--decimal", "comma"], "870 to 1234"),
        ("100 200\t5\n300 400\t6\n", [], "5 to 6"),
        ("123,4 456,7 789,1\n223,4 556,7 889,1\n", [], "789.1 to 889.1"),
    ],
)
def test_what_settles_a_doubtful_mark(rbfkit, content, options, wanted):
    Path("in.csv").write_text(content)
    assert rbfkit.report("info", "in.csv", *options)["columns"][2].endswith(wanted)


def test_a_refused_fit_names_its_file(rbfkit, tmp_path):
    (tmp_path / "blank.csv").write_text("x,y,z\n0,0,\n1,0,\n0,1,\n")
    assert "blank.csv" in rbfkit.error("fit", "blank.csv", "-o", "model.h5")
