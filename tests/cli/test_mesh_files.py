"""Every way of saving one cloud gives one mesh, and every mesh format holds it."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image

from meshes import read_mesh, save, sphere

POINTS, NORMALS = sphere(200, 2.0, (1, 2, 3))
COLORS = np.round(127.5 + 127 * NORMALS)
QUICK = ("--resolution", 12)
NAMES = ["x", "y", "z", "nx", "ny", "nz", "red", "green", "blue"]


def write_ply(path, encoding, newline="\n"):
    """Puts another element first, a list and a label among the properties, and faces last."""
    kinds = ["double"] * 3 + ["float"] * 3 + ["uchar"] * 3
    header = ["ply", f"format {encoding} 1.0", "comment test", "element camera 1"]
    header += ["property list uint8 int16 lens", f"element vertex {len(POINTS)}"]
    header += ["property short label", "property list uchar int seen"]
    header += [f"property {kind} {name}" for kind, name in zip(kinds, NAMES)]
    header += ["element face 0", "property list uchar int vertex_indices", "end_header", ""]
    rows = np.column_stack([np.tile([-3, 1, 9], (len(POINTS), 1)), POINTS, NORMALS, COLORS])
    if encoding == "ascii":
        lines = ["2 5 6"] + [" ".join(f"{number:.17g}" for number in row) for row in rows]
        body = newline.join(lines).encode()
    else:
        order = "<" if "little" in encoding else ">"
        codes = ["i2", "u1", "i4"] + ["f8"] * 3 + ["f4"] * 3 + ["u1"] * 3
        layout = ",".join(order + code for code in codes)
        body = b"\2\0\0\0\0" + np.rec.fromarrays(rows.T, dtype=layout).tobytes()
    Path(path).write_bytes(newline.join(header).encode() + body)


def write_obj(path, faces):
    lines = ["v " + " ".join(map(str, [*p, *c / 255])) for p, c in zip(POINTS, COLORS)]
    lines += ["vn " + " ".join(map(str, n)) for n in (NORMALS[::-1] if faces else NORMALS)]
    if faces:
        lines += [f"f {i}//{-i} {i}/1/{-i} {i}//{len(POINTS) + 1 - i}" for i in range(1, 201)]
    Path(path).write_text("# a cloud\no thing\n" + "\n".join(lines))


def write_hdf5(path, **datasets):
    with h5py.File(path, "w") as file:
        for name, data in datasets.items():
            file[name] = data


ALL = POINTS, NORMALS, COLORS
WRITERS = {
    "text.ply": lambda path: write_ply(path, "ascii"),
    "windows.PLY": lambda path: write_ply(path, "ascii", "\r\n"),
    "little.ply": lambda path: write_ply(path, "binary_little_endian"),
    "big.ply": lambda path: write_ply(path, "binary_big_endian"),
    "cloud.obj": lambda path: write_obj(path, False),
    "faces.obj": lambda path: write_obj(path, True),
    "plain.xyz": lambda path: save(path, *ALL),
    "colours_first.txt": lambda path: save(path, POINTS, np.arange(200), COLORS, NORMALS),
    "named.csv": lambda path: save(
        path, np.hstack(ALL)[:, ::-1], delimiter=",", header=",".join(NAMES[::-1]), comments=""
    ),
    "matrices.h5": lambda path: write_hdf5(path, points=POINTS, normals=NORMALS, colors=COLORS),
    "matlab.h5": lambda path: write_hdf5(path, points=POINTS.T, normals=NORMALS.T, colors=COLORS.T),
    "columns.h5": lambda path: write_hdf5(path, **dict(zip(NAMES, np.hstack(ALL).T))),
}


def assert_is_the_ball(mesh):
    outward = (mesh.vertices - (1, 2, 3)) / 2
    assert abs(np.linalg.norm(outward, axis=1) - 1).max() < 0.02
    assert mesh.volume == pytest.approx(32 / 3 * np.pi, rel=0.005)
    if mesh.normals is not None:
        assert abs(mesh.normals - outward).max() < 0.04
        assert abs(mesh.colors - (127.5 + 127 * outward)).mean() < 10


@pytest.mark.parametrize("name", WRITERS)
def test_each_form_of_a_cloud_is_read_whole(rbfkit, name):
    WRITERS[name](name)
    report = rbfkit.report("mesh", name, "-o", "out.ply", *QUICK)
    assert (report["points"], report["normals_estimated"], report["normals_flipped"]) == (200, 0, 0)
    assert_is_the_ball(read_mesh("out.ply"))


def test_six_columns_may_end_in_colours_and_files_are_joined(rbfkit):
    save("a.xyz", POINTS[:120], COLORS[:120])
    save("b.xyz", POINTS[120:], NORMALS[120:], COLORS[120:])
    report = rbfkit.report("mesh", "a.xyz", "b.xyz", "-o", "out.ply", *QUICK)
    assert (report["points"], report["normals_estimated"]) == (200, 120)
    assert abs(read_mesh("out.ply").colors.mean() - 127.5) < 5


def test_obj_lines_continue_after_a_backslash(rbfkit):
    Path("a.obj").write_bytes(b"# from C:\\scans\\\nv 1 2 \\\n3\nv 4 \\\r\n5 \\\n6\n")
    assert rbfkit.report("info", "a.obj")["bounds"] == [[1, 2, 3], [4, 5, 6]]


def test_options_name_the_datasets(rbfkit):
    write_hdf5("scan.h5", **{"scan/p": POINTS, "scan/n": NORMALS, "scan/c": COLORS * 257})
    names = ("--coords", "/scan/p", "--normal-columns", "/scan/n", "--color-columns", "/scan/c")
    rbfkit("mesh", "scan.h5", "-o", "out.ply", *names, *QUICK)
    assert_is_the_ball(read_mesh("out.ply"))


def test_las_gives_every_class_with_its_colours(rbfkit):
    header = bytearray(227)
    header[:4], header[24:26] = b"LASF", b"\1\2"
    header[94:111] = np.array((227, 227, 0, 2, 26, 200), "<u2,<u4,<u4,u1,<u2,<u4").tobytes()
    header[131:179] = np.array([1e-4] * 3 + [0] * 3, "<f8").tobytes()
    rows = np.zeros(200, "3<i4,<u2,u1,u1,<u4,3<u2".replace("3<", "(3,)<"))
    rows["f0"], rows["f3"], rows["f5"] = POINTS * 1e4, np.arange(200) % 3, COLORS * 257
    Path("scan.las").write_bytes(header + rows.tobytes())
    assert rbfkit.report("mesh", "scan.las", "-o", "out.ply", *QUICK)["points"] == 200
    assert abs(read_mesh("out.ply").colors.mean() - 127.5) < 5


@pytest.mark.parametrize("suffix", [".ply", ".obj", ".stl", ".h5"])
@pytest.mark.parametrize("origin", [0, (484925.4, 6632864.49, 120)])
def test_each_mesh_format_holds_the_mesh_near_the_origin_or_far(rbfkit, suffix, origin):
    rbfkit(
        "mesh", save("cloud.xyz", POINTS + origin, NORMALS, COLORS), "-o", "out" + suffix, *QUICK
    )
    mesh = read_mesh("out" + suffix)
    mesh.vertices = mesh.vertices - origin
    assert_is_the_ball(mesh)
    if suffix != ".stl":
        again = rbfkit.report("mesh", "out" + suffix, "-o", "again.ply", *QUICK)
        assert (again["points"], again["normals_estimated"]) == (len(mesh.vertices), 0)


def test_the_preview_shows_a_lit_ball_four_times(rbfkit):
    rbfkit("mesh", save("cloud.xyz", POINTS), "-o", "out.ply", "--preview", "out.png", *QUICK)
    pixels = np.array(Image.open("out.png").convert("RGB"), int)
    assert (pixels < 255).any(axis=2).mean() == pytest.approx(np.pi / 4 * 0.81, abs=0.02)
    assert (pixels[..., 0] - pixels[..., 1]).max() < 20, "a back face shows"
    assert pixels[200, 200, 0] > pixels[420, 420, 0] + 50


def test_info_describes_a_cloud(rbfkit):
    write_ply("cloud.ply", "binary_big_endian")
    report = rbfkit.report("info", "cloud.ply")
    assert (report["format"], report["points"]) == ("PLY", 200)


HEADER = "ply\nformat ascii 1.0\nelement vertex 2\n" + "".join(
    f"property float {a}\n" for a in "xyz"
)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.ply", "", "not a PLY file"),
        ("a.ply", HEADER, "no 'end_header'"),
        ("a.ply", HEADER.replace("float z", "real z"), "line 6: 'real' is not a PLY type"),
        ("a.ply", HEADER + "end_header\n1 2 3\n", "cut short"),
        ("a.ply", HEADER + "end_header\n1 2\n3 4 5 6\n", "line 8: it has too few"),
        ("a.ply", HEADER + "end_header\n1 2 3 4\n5 6\n", "line 8: it has more numbers"),
        ("a.ply", HEADER + "end_header\n1 2 3\n4 5,5 6\n", "line 9: '5,5' is not a number"),
        ("a.ply", HEADER.replace("x 2", "x 99999999999") + "end_header\n", "cut short"),
        ("a.ply", HEADER.replace("ascii", "binary_big_endian") + "end_header\n" + "x" * 23, "cut"),
        ("a.obj", "v 1 2 3\nv 1 two 3\n", "line 2: 'two' is not a number"),
        ("a.obj", "v 1 2 3\nvn 0 0 1\nf 1//1 2//1 3//1\n", "not there"),
        ("a.csv", "lon,lat,z\n1,2,3\n", "project it first"),
    ],
)
def test_a_faulty_file_is_named_with_its_fault(rbfkit, name, text, words):
    Path(name).write_text(text)
    message = rbfkit.error("mesh", name, "-o", "out.ply")
    assert name in message
    assert words in message


def test_outputs_are_checked_before_the_work(rbfkit):
    write_hdf5("cloud.h5", points=POINTS)
    assert ".ply, .obj" in rbfkit.error("mesh", "cloud.h5", "-o", "out.png", status=2)
    message = rbfkit.error("mesh", "cloud.h5", "-o", "out.ply", "--volume", "cloud.h5", status=2)
    assert "would replace the input" in message
