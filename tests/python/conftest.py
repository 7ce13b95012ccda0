import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def hills():
    """Points in the unit square, and a smooth surface's values there."""
    points = np.random.default_rng(0).random((300, 2))
    return points, np.sin(3 * points[:, 0]) + np.cos(2 * points[:, 1])


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the command that comes with the package, in the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        words = [sys.executable, "-m", "rbfkit", *map(str, arguments)]
        done = subprocess.run(words, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def example_data():
    return Path(__file__).resolve().parents[2] / "examples/data"
