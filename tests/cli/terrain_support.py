"""What the tests of grid, fill and edit share."""

import json
import shutil
import subprocess

import h5py
import numpy as np
import pytest

needs_gdal = pytest.mark.skipif(not shutil.which("gdalinfo"), reason="needs GDAL's programs")
needs_gmt = pytest.mark.skipif(not shutil.which("gmt"), reason="needs GMT")


def tool(*command):
    words = [str(word) for word in command]
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def gdalinfo(path):
    return json.loads(tool("gdalinfo", "-json", path))


def gdal_values(path):
    """The first band in real units, south row first, as GDAL reads it."""
    tool(
        "gdal_translate", "-q", "-unscale", "-b", 1, "-ot", "Float64", "-of", "ENVI", path, "e.bin"
    )
    with open("e.hdr") as header:
        width = next(int(line.split("=")[1]) for line in header if line.startswith("samples"))
    return np.fromfile("e.bin").reshape(-1, width)[::-1]


def scatter(count, seed=0, low=0, high=100):
    return np.random.default_rng(seed).uniform(low, high, (2, count))


def hills(x, y):
    return 50 * np.sin(x / 17) * np.cos(y / 23) + 0.3 * x


def write_points(path, header, *columns):
    np.savetxt(path, np.column_stack(columns), "%.17g", ",", header=header, comments="")


def write_grid(path, x, y, z):
    with h5py.File(path, "w") as file:
        file["x"], file["y"], file["z"] = x, y, z


def read_grid(path, layer="z"):
    """x and y at every node, and the layer."""
    with h5py.File(path) as file:
        return *np.meshgrid(file["x"][:], file["y"][:]), file[layer][:]


def worst(differences):
    """NaN if any is, which fails every comparison."""
    return np.abs(differences).max()
