import subprocess
import sys

import pytest

from pages import ROOT


def check(root):
    command = [sys.executable, ROOT / ".ci/includes", root]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_projects_includes_run_one_way():
    done = check(ROOT)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("source", "include", "target"),
    [
        ("cli/a.c", '"core/memory.h"', "core/memory.h"),
        ("python/extension/a.c", '"../../io/output.h"', "io/output.h"),
        ("io/a.c", '"interp/kernel.h"', "interp/kernel.h"),
        ("io/a.c", "<rbfkit/fit.h>", "core/include/rbfkit/fit.h"),
        ("io/a.c", "<rbfkit.h>", "rbfkit.h"),
        ("interp/a.c", "<rbfkit/table.h>", "io/include/rbfkit/table.h"),
        ("interp/validate/a.c", '"interp/network/b.h"', "interp/network/b.h"),
        ("interp/terrain/a.h", '"interp/surface/b.h"', "interp/surface/b.h"),
        ("interp/surface/a.c", "<rbfkit/kmeans.h>", "core/include/rbfkit/kmeans.h"),
        ("solvers/a.c", '"interp/kernel.h"', "interp/kernel.h"),
        ("core/a.c", '"solvers/panel.h"', "solvers/panel.h"),
        ("core/include/rbfkit/a.h", '"core/memory.h"', "core/memory.h"),
    ],
)
def test_an_include_the_wrong_way_fails(source, include, target, tmp_path):
    for path, text in {target: "", source: f"\n#include {include}\n"}.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    done = check(tmp_path)
    assert done.returncode == 1
    assert done.stderr.startswith(f"{source}:2: ")
    assert done.stderr.endswith(f"may not include {target}\n")
