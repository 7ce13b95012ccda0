"""Damage is named, and a data file reaches neither other people's files nor the network."""

import http.server
import os
import shutil
import threading
from pathlib import Path

import h5py
import numpy as np
import pytest

from terrain_support import hills, needs_gdal, read_grid, scatter, tool, write_grid, write_points

Z = np.arange(12.0).reshape(3, 4)
STORED = Path(__file__).parent / "data/0.1.0"
TRUSTING = {**os.environ, "RBFKIT_TRUST_FILES": "1"}


@pytest.mark.usefixtures("leaky_library")  # HDF5, when a checksum fails
def test_a_changed_bit_in_any_array_of_a_model_is_noticed(rbfkit):
    x, y = scatter(700)
    write_points("in.csv", "x,y,z", x, y, hills(x, y))
    rbfkit("fit", "in.csv", "--kernel", "linear", "-o", "m.h5")
    whole = Path("m.h5").read_bytes()
    for name in "weights", "centers", "coefficients", "frame_origin":
        with h5py.File("m.h5") as file:
            at = whole.index(file["model"][name][:].tobytes())
        Path("bad.h5").write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        assert "damaged" in rbfkit.error("eval", "bad.h5", "in.csv")


@pytest.mark.parametrize("name", ["stretched", "local", "neighbors", "classifier", "surface"])
def test_a_model_with_any_array_cut_short_is_refused(rbfkit, name):
    with h5py.File(STORED / f"{name}.h5") as file:
        arrays = {key: array[()] for key, array in file["model"].items() if array.size > 1}
    for key, array in arrays.items():
        shutil.copy(STORED / f"{name}.h5", "m.h5")
        with h5py.File("m.h5", "a") as file:
            del file["model"][key]
            file["model"][key] = array[:-1] if len(array) > 1 else array[:, :-1]
        message = rbfkit.error("eval", "m.h5", STORED / f"{name}.csv", "--uncertainty")
        assert "damaged" in message, key


def test_a_model_with_rows_of_no_texts_is_refused(rbfkit):
    shutil.copy(STORED / "dense.h5", "m.h5")
    with h5py.File("m.h5", "a") as file:
        file["report/coord_units"] = np.empty((2, 0), "S1")
    assert "damaged" in rbfkit.error("grid", "m.h5", "-o", "g.nc")


@pytest.mark.usefixtures("leaky_library")
def test_damaged_structure_is_refused(rbfkit):
    for name, mark in ("dense.h5", b"BTLF"), ("grid.nc", b"degrees_east"):
        whole = (STORED / name).read_bytes()
        Path(name).write_bytes(whole.replace(mark, mark[:-1] + b"!"))
        assert "damaged" in rbfkit.error("grid", name, "-o", "g.nc")
    [message] = rbfkit.error("fill", "grid.nc", "-o", "g.nc").splitlines()
    assert "damaged" in message


def test_endless_queries_are_refused(rbfkit):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("points", (10**13, 2), "f8", chunks=(100, 2))
    assert "the most allowed" in rbfkit.error("eval", STORED / "dense.h5", "in.h5")


def test_a_join_needs_its_tiles_wherever_they_lie(rbfkit):
    x, y = scatter(30)
    write_points("in.csv", "x,y,z", x, y, x + y)
    os.mkdir("out")
    for tile in 1, 2:
        rbfkit("grid", "in.csv", "--size", 9, "--tile", f"{tile}/2", "-o", f"{tile}%.nc")
    rbfkit("grid", "1%.nc", "2%.nc", "--join", "-o", "out/all.nc")
    assert rbfkit.report("info", "out/all.nc")["blank_nodes"] == 0
    os.remove("2%.nc")
    assert "2%.nc, which is missing" in rbfkit.error("fill", "out/all.nc", "-o", "g.nc")


def link(file, target):
    file["z"] = h5py.ExternalLink(target, "z")


def mapping(file, target):
    layout = h5py.VirtualLayout(Z.shape, "f8")
    layout[:] = h5py.VirtualSource(target, "z", Z.shape)
    file.create_virtual_dataset("z", layout)


def write_referring(refer, target):
    os.makedirs("in", exist_ok=True)
    with h5py.File("in/grid.h5", "w") as file:
        file["x"], file["y"] = np.arange(4), np.arange(3)
        refer(file, target)


@pytest.mark.parametrize("refer", [link, mapping])
def test_hdf5_refers_only_within_its_folder(rbfkit, refer):
    write_grid("private.h5", np.arange(4), np.arange(3), Z)
    for target in "../private.h5", os.path.abspath("private.h5"):
        write_referring(refer, target)
        assert "outside its folder" in rbfkit.error("fill", "in/grid.h5", "-o", "g.nc")
    rbfkit("fill", "in/grid.h5", "-o", "trusted.nc", env=TRUSTING)
    shutil.copy("private.h5", "in/part.h5")
    write_referring(refer, "part.h5")
    rbfkit("fill", "in/grid.h5", "-o", "beside.nc")
    for path in "trusted.nc", "beside.nc":
        np.testing.assert_array_equal(read_grid(path)[2], Z)


@pytest.mark.parametrize("refer", [None, link, mapping])
def test_external_storage_is_refused(rbfkit, refer):
    Z.tofile("private.bin")

    def store(file, target):
        file.create_dataset("z", Z.shape, "f8", external=[(target, 0, Z.nbytes)])

    write_referring(store, "private.bin")
    if refer:
        os.rename("in/grid.h5", "in/part.h5")
        write_referring(refer, "part.h5")
    assert "external storage" in rbfkit.error("fill", "in/grid.h5", "-o", "g.nc")


def test_a_dataset_mapped_to_itself(rbfkit):
    write_referring(mapping, ".")
    assert "damaged" in rbfkit.error("fill", "in/grid.h5", "-o", "g.nc")


@pytest.fixture
def server():
    """A web server on this machine that notes each request."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            mock.requests.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    mock = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    mock.requests, mock.url = [], f"http://127.0.0.1:{mock.server_port}/a"
    threading.Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
    yield mock
    mock.shutdown()
    mock.server_close()


def vrt(source, band="<SimpleSource>{}</SimpleSource>", kind=""):
    name = f'<SourceFilename relativeToVRT="0">{source}</SourceFilename>'
    return (
        '<VRTDataset rasterXSize="4" rasterYSize="3">'
        f'<VRTRasterBand dataType="Float64" band="1" {kind}>{band.format(name)}</VRTRasterBand>'
        "</VRTDataset>"
    )


SERVICE = """<GDAL_WMS><Service name="TMS"><ServerUrl>URL/${z}/${x}/${y}.png</ServerUrl></Service>
<DataWindow><UpperLeftX>0</UpperLeftX><UpperLeftY>1</UpperLeftY><LowerRightX>1</LowerRightX>
<LowerRightY>0</LowerRightY><TileLevel>0</TileLevel><TileCountX>1</TileCountX>
<TileCountY>1</TileCountY></DataWindow></GDAL_WMS>"""
LAYER = """<OGRVRTDataSource><OGRVRTLayer name="a"><SrcDataSource>URL.geojson</SrcDataSource>
</OGRVRTLayer></OGRVRTDataSource>"""
REACHING = {
    "address": {"a.vrt": vrt("/vsicurl/URL.tif")},
    "disguised": {"a.tif": vrt("URL.tif")},
    "service": {"a.tif": SERVICE},
    "nested": {"a.vrt": vrt("b.vrt"), "b.vrt": vrt("c.tif"), "c.tif": SERVICE},
    "vector": {"a.geojson": LAYER},
}


@needs_gdal
@pytest.mark.parametrize("case", REACHING)
def test_gdal_stays_off_the_network(rbfkit, server, case):
    for name, text in REACHING[case].items():
        Path(name).write_text(text.replace("URL", server.url))
    name = next(iter(REACHING[case]))
    direct = {key: value for key, value in os.environ.items() if "proxy" not in key.lower()}
    rbfkit.error("info", name, env=direct)
    assert server.requests == []
    # The same file does ask, once it is trusted.
    asked = {**direct, "RBFKIT_TRUST_FILES": "1"}
    rbfkit("info", name, env=asked, status=1)
    assert server.requests


@needs_gdal
def test_a_vrt_reads_rasters_and_no_other_file(rbfkit, example_data):
    tool("gdalbuildvrt", "-q", "a.vrt", example_data / "jacksboro_fault_dem.tif")
    assert rbfkit.report("info", "a.vrt")["nx"] == 403
    Z.tofile("private")
    Path("b.vrt").write_text(vrt("private", "{}", 'subClass="VRTRawRasterBand"'))
    assert "not a local raster" in rbfkit.error("info", "b.vrt")
    assert rbfkit.report("info", "b.vrt", env=TRUSTING)["range"] == [0, 11]


@needs_gdal
def test_a_coordinate_system_is_not_any_file(rbfkit):
    Path("private").write_text(tool("gdalsrsinfo", "-o", "wkt1", "--single-line", "EPSG:32610"))
    with h5py.File("in.h5", "w") as file:
        file["points"], file["values"] = scatter(9).T, np.arange(9)
        file.attrs["crs"] = "private"
    assert "not a known coordinate system" in rbfkit.error("grid", "in.h5", "-o", "g.nc", status=2)
