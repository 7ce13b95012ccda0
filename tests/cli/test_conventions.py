"""HDF5 and netCDF as other programs write them, and ours as those programs read them."""

from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr

from terrain_support import gdalinfo, needs_gdal, needs_gmt, read_grid, tool, write_grid

X, Y = np.arange(5.0) + 10, 2 * np.arange(3.0) + 40
Z = np.arange(15.0).reshape(3, 5)


def copy(rbfkit, path, *options):
    rbfkit("fill", path, *options, "-o", "out.nc")
    return xr.load_dataset("out.nc", decode_times=False)


PACKINGS = {
    "several markers": ("i2", [1, -1, -2], {"missing_value": np.int16([-1, -2])}),
    "unsigned": ("i1", [-56, -1, 3], {"_Unsigned": "true", "_FillValue": np.int8(-1)}),
    "never written": ("i2", [7, -32767, 8], {}),
    "stored range": ("i2", [5, 50, 9], {"scale_factor": 0.5, "valid_range": np.int16([0, 9])}),
}


def write_packed(kind, row, attributes):
    with netCDF4.Dataset("in.nc", "w") as file:
        for name in "yx":
            file.createDimension(name, 3)
            file.createVariable(name, "f8", name)[:] = [0, 1, 2]
        z = file.createVariable("z", kind, ("y", "x"), fill_value=attributes.get("_FillValue"))
        z[:] = np.array([row, row[:1] * 3, row], kind)
        z.setncatts({name: value for name, value in attributes.items() if name != "_FillValue"})


@pytest.mark.parametrize("packing", PACKINGS)
def test_packing_is_undone_as_netcdf4_does(rbfkit, packing):
    write_packed(*PACKINGS[packing])
    with netCDF4.Dataset("in.nc") as file:
        expected = file["z"][:].astype(float).filled(np.nan)
    assert np.isnan(expected).any()
    np.testing.assert_array_equal(copy(rbfkit, "in.nc").z, expected)


def test_valid_range_in_real_units(rbfkit):
    limits = {"scale_factor": 0.01, "add_offset": 300.0, "valid_range": [150.0, 350.0]}
    write_packed("i2", [-1000, 6000, 5000], limits)
    np.testing.assert_allclose(copy(rbfkit, "in.nc").z[0], [290, np.nan, 350])


@pytest.mark.parametrize("order", ["tab", "tba", "abt", "bat", "atb"])
@pytest.mark.parametrize(
    ("key", "words"),
    [("units", ["degreesE", "degrees_north"]), ("standard_name", ["longitude", "latitude"])],
)
def test_axes_are_known_by_their_attributes(rbfkit, order, key, words):
    coords = {"b": ("b", X, {key: words[0]}), "a": ("a", Y, {key: words[1]}), "t": [0, 6]}
    stack = xr.DataArray([Z, -Z], coords, ["t", "a", "b"], "h")
    stack.transpose(*order).to_netcdf("in.nc")
    found = copy(rbfkit, "in.nc")
    np.testing.assert_array_equal(found.z, stack)
    np.testing.assert_array_equal(found.x, X)
    assert found.y.units == "degrees_north"
    assert list(found.time) == [0, 6]


@pytest.mark.parametrize(
    "units", ["hours since 1900-01-01 00:00:0.0", "days since 2001-2-3T06:00Z"]
)
def test_a_stack_keeps_its_times(rbfkit, units):
    coords = {"time": ("time", [12, 1000.5], {"units": units}), "y": Y, "x": X}
    xr.DataArray([Z, -Z], coords, list(coords), "h").to_netcdf("in.nc")
    copy(rbfkit, "in.nc")
    lag = xr.load_dataset("out.nc").time.values - xr.load_dataset("in.nc").time.values
    assert np.abs(lag).max() < np.timedelta64(1, "ms")


def test_plain_hdf5_with_x_first_in_a_group(rbfkit):
    with h5py.File("in.h5", "w") as file:
        file["run/x"], file["run/y"], file["run/h"] = X, Y, Z.T
    found = copy(rbfkit, "in.h5", "--values", "run/h")
    np.testing.assert_array_equal(found.z, Z)
    np.testing.assert_array_equal(found.y, Y)


def test_list_of_scales_longer_than_the_rank(rbfkit):
    write_grid("in.h5", X, Y, Z)
    with h5py.File("in.h5", "a") as file:
        lists = np.empty(400, object)
        lists[:] = [np.array([file["x"].ref] * (1 + i % 2), h5py.ref_dtype) for i in range(400)]
        file["z"].attrs.create("DIMENSION_LIST", lists, dtype=h5py.vlen_dtype(h5py.ref_dtype))
    np.testing.assert_array_equal(copy(rbfkit, "in.h5").z, Z)


@needs_gdal
def test_kilometres_under_a_system_in_metres(rbfkit):
    wkt = tool("gdalsrsinfo", "-o", "wkt2", "--single-line", "EPSG:32610").strip()
    coords = {"x": ("x", X, {"units": "km"}), "y": ("y", Y, {"units": "km"})}
    grid = xr.DataArray(Z, coords, ["y", "x"], attrs={"grid_mapping": "crs: x y"})
    xr.Dataset({"z": grid, "crs": ((), 0, {"crs_wkt": wkt})}).to_netcdf("in.nc")
    found = copy(rbfkit, "in.nc")
    np.testing.assert_array_equal(found.x, 1000 * X)
    assert found.x.units == "m"
    assert "UTM zone 10N" in found.grid_mapping.crs_wkt


@needs_gdal
@needs_gmt
@pytest.mark.parametrize(("crs", "units"), [("EPSG:32610", "m"), ("EPSG:2227", "US_survey_foot")])
def test_units_reach_xarray_gdal_and_gmt(rbfkit, crs, units):
    write_grid("in.h5", X, Y, Z + 0.1)
    with h5py.File("in.h5", "a") as file:
        file["z"].attrs["units"] = "fathom"
    found = copy(rbfkit, "in.h5", "--crs", crs, "--precision", "single")
    assert (found.z.units, found.x.units, found.y.units) == ("fathom", units, units)
    assert found.z.actual_range.dtype == found.z.dtype
    assert list(found.z.actual_range) == [found.z.min(), found.z.max()]
    assert "[fathom]" in tool("gmt", "grdinfo", "out.nc")
    rbfkit("fill", "out.nc", "-o", "out.tif")
    for path in "out.nc", "out.tif":
        facts = gdalinfo(path)
        assert facts["bands"][0]["unit"] == "fathom"
        assert facts["geoTransform"] == [9.5, 1, 0, 45, 0, -2]
    assert rbfkit.report("info", "out.tif")["units"] == "fathom"


@pytest.mark.parametrize(("names", "times"), [("3,2,1", [3, 2, 1]), ("3,1,2", [0, 1, 2])])
def test_times_are_monotonic(rbfkit, names, times):
    Path("in.csv").write_text(f"x,y,{names}\n0,0,1,2,3\n1,0,2,3,4\n0,1,3,4,5\n1,1,5,6,7\n")
    rbfkit("grid", "in.csv", "--values", "3-5", "--size", 3, "-o", "g.nc")
    assert list(xr.load_dataset("g.nc").time) == times


def test_fortran_texts_lose_their_padding(rbfkit):
    padded = h5py.h5t.FORTRAN_S1.copy()
    padded.set_size(6)
    with h5py.File("in.h5", "w") as file:
        file["x"], file["y"], file["z"] = Z
        site = h5py.h5d.create(file.id, b"site", padded, h5py.h5s.create_simple((5,)))
        site.write(h5py.h5s.ALL, h5py.h5s.ALL, np.array([b"a", b"b", b"a", b"a", b"c"], "S6"))
    assert rbfkit.report("info", "in.h5", "--where", "site==a")["rows"] == 3


@needs_gdal
def test_signed_bytes(rbfkit):
    np.int8(Z - 7).view("u1").tofile("in.bin")
    Path("in.hdr").write_text("ENVI\nsamples = 5\nlines = 3\nbands = 1\ndata type = 1\n")
    tool("gdal_translate", "-q", "-co", "PIXELTYPE=SIGNEDBYTE", "in.bin", "in.tif")
    rbfkit("fill", "in.tif", "-o", "out.nc")
    np.testing.assert_array_equal(read_grid("out.nc")[2], Z[::-1] - 7)
