"""Runs the command that the environment variable RBFKIT names, in each test's own folder."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


class Command:
    def __init__(self, path):
        self.path = path

    def __call__(self, *arguments, status=0, **keywords):
        """Runs to the end and checks the exit status. Keywords go to subprocess.run."""
        done = subprocess.run(
            [self.path, *map(str, arguments)],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=120,
            check=False,
            **keywords,
        )
        assert "Sanitizer" not in done.stderr, done.stderr
        assert "runtime error" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    def report(self, *arguments, **keywords):
        return json.loads(self(*arguments, "--json", **keywords).stdout)

    def error(self, *arguments, status=1, **keywords):
        """The message of a run that must fail."""
        return self(*arguments, status=status, **keywords).stderr


BUILD = Path(os.environ.get("RBFKIT_BUILD", ROOT / "build"))
COMMAND = Path(os.environ.get("RBFKIT", BUILD / "bin/rbfkit")).resolve()


@pytest.fixture
def rbfkit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command(str(COMMAND))


@pytest.fixture(scope="session")
def example_data():
    return ROOT / "examples/data"
