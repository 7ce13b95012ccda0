"""What the suites share: timing, a child's peak memory, and tables of ratios.

def case_grid(bench: Bench) -> None:
    "One line that says what is measured."
    points = bench.data("points/glacier.xyz")
    ours = bench.rbfkit("grid", points, "-o", "grid.nc")
    theirs = bench.run("gmt", "surface", points, ...)
    bench.compare("glacier", ours.seconds, "GMT", theirs.seconds, target=2, MB=ours.megabytes)
"""

import json
import math
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


class Skipped(Exception):
    """The case cannot run here, for the reason given."""


@dataclass(frozen=True)
class Run:
    """A child process that has ended well."""

    seconds: float
    megabytes: float
    stdout: str

    def json(self) -> Any:
        return json.loads(self.stdout)


def best_time(call: Callable[[], object], repeats: int = 3, least: float = 0.05) -> float:
    """Seconds a call in the best of `repeats` rounds, each of which lasts `least` or longer."""
    best, calls = math.inf, 1
    while repeats > 0:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        elapsed = time.perf_counter() - start
        if elapsed < least:
            calls *= 4
        else:
            best, repeats = min(best, elapsed / calls), repeats - 1
    return best


def format_seconds(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


@dataclass
class Bench:
    """One case's surroundings. Children run in `work`, a folder that is removed afterwards."""

    build: Path
    data_folder: Path | None
    work: Path
    rows: list[dict[str, object]] = field(default_factory=list)

    def data(self, name: str) -> Path:
        """A file of the data folder. Without it the case is skipped."""
        if self.data_folder is None or not (self.data_folder / name).exists():
            raise Skipped(f"it needs {name} in the folder given by --data")
        return self.data_folder / name

    def run(self, *command: object, repeats: int = 1) -> Run:
        """The quickest of `repeats` runs of a command."""
        words = [str(word) for word in command]
        return min((self._run_once(words) for _ in range(repeats)), key=lambda run: run.seconds)

    def rbfkit(self, *arguments: object, repeats: int = 1) -> Run:
        return self.run(self.build / "bin/rbfkit", *arguments, repeats=repeats)

    def driver(self, name: str, *arguments: object, repeats: int = 1) -> Run:
        """Runs the program built from drivers/NAME.c."""
        return self.run(self.build / f"bin/bench_{name}", *arguments, repeats=repeats)

    def python(self, code: str, *arguments: object, repeats: int = 1) -> Run:
        """Runs code in a fresh interpreter, so that its peak memory is its own."""
        return self.run(sys.executable, "-c", code, *arguments, repeats=repeats)

    def _run_once(self, words: list[str]) -> Run:
        # A child's own ru_maxrss starts from this interpreter's, so a small parent measures it.
        usage = self.work / ".peak-kilobytes"
        command = ["time", "--format=%M", f"--output={usage}", *words]
        start = time.perf_counter()
        child = subprocess.run(command, cwd=self.work, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if child.returncode != 0:
            raise RuntimeError(f"{' '.join(words)} failed:\n{child.stderr}")
        return Run(seconds, int(usage.read_text()) / 1024, child.stdout)

    def row(self, name: str, **columns: object) -> None:
        """Adds a line to the case's table."""
        self.rows.append({"case": name, **columns})

    def compare(
        self, name: str, ours: float, peer: str, theirs: float, target: float = 2, **columns: object
    ) -> None:
        """Adds a line with two times in seconds, their ratio, and whether it meets `target`."""
        ratio = theirs / ours
        self.row(
            name,
            rbfkit=format_seconds(ours),
            peer=peer,
            peer_time=format_seconds(theirs),
            ratio=f"{ratio:.1f}×",
            target=f"{target:g}× {'met' if ratio >= target else 'MISSED'}",
            **columns,
        )

    def print_table(self) -> None:
        """Prints the lines so far as a Markdown table, and starts a new one."""
        names = list(dict.fromkeys(name for row in self.rows for name in row))
        lines = [[name.replace("_", " ") for name in names], ["---"] * len(names)]
        lines += [[_cell(row.get(name, "")) for name in names] for row in self.rows]
        widths = [max(map(len, column)) for column in zip(*lines)]
        for line in lines if self.rows else []:
            print("|", " | ".join(map(str.ljust, line, widths)), "|", flush=True)
        self.rows.clear()


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.4g}"
    return str(value)
