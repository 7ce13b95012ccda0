"""Runs the installed SciPy's own tests of RBFInterpolator against ours."""

import os
import subprocess
import sys
from pathlib import Path


def test_scipy_suite_passes(tmp_path):
    search_path = [str(Path(__file__).parent), *sys.path]
    command = [sys.executable, "-m", "pytest", "-q", "-p", "scipy_swap", "-p", "no:cacheprovider"]
    # test_chunking patches a private method, and the other never uses the class.
    command += ["-k", "not test_chunking and not test_conditionally_positive_definite"]
    done = subprocess.run(
        [*command, "--pyargs", "scipy.interpolate.tests.test_rbfinterp"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(search_path)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(done.stdout.rsplit(" passed", 1)[0].split()[-1]) > 150, done.stdout
