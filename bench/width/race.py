"""Runs one job through C, the command and Python, and through its peers."""

import json
import math
import shutil
import signal
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from harness import Bench, format_seconds
from width import ours
from width.contestant import Options

# A peer is stopped at ten times our slowest way, within these seconds, but not before three times.
LEAST_PATIENCE, MOST_PATIENCE = 1.5, 12


def always(**options: object) -> Callable[[int], Options]:
    return lambda size: options


@dataclass(frozen=True)
class Job:
    """`call` names the job in drivers/call.c and in ours.py, or is empty.

    `commands` are timed together, after the `set_up` ones, and the options go to the first of them
    all. A peer is a function of peers.py, or a name and a shell command that may use {size}
    and {step}, the spacing of so many nodes a side.
    """

    name: str
    sizes: Sequence[int]
    make_inputs: Callable[[Bench, int], None]
    call: str
    peers: Sequence[str | tuple[str, str]]
    commands: Sequence[str] = ()
    set_up: Sequence[str] = ()
    options: Callable[[int], Options] = field(default=lambda size: {})
    files: tuple[str, str] = ("points.csv", "queries.csv")
    reading: Options = field(default_factory=dict)


@dataclass(frozen=True)
class Times:
    """Where `stopped`, these are lower bounds."""

    name: str
    call: float
    whole: float
    error: float | None = None
    stopped: bool = False


def in_python(bench: Bench, job: Job, size: int, module: str, name: str, limit: float = 0) -> Times:
    allow_alarm = f'"$@" || [ $? = {128 + signal.SIGALRM} ]'
    command = [
        sys.executable,
        "-m",
        "width.contestant",
        f"width.{module}",
        name,
        limit,
        time.time(),
    ]
    run = bench.run(
        "sh", "-c", allow_alarm, "sh", *command, *job.files, json.dumps(job.options(size))
    )
    if not run.stdout.strip().endswith("}"):
        return Times(name, limit, limit, stopped=True)
    return Times(name, **json.loads(run.stdout.splitlines()[-1]))


def in_shell(bench: Bench, name: str, script: str, limit: float) -> Times:
    command = f'timeout {limit} sh -c "$0" || [ $? = 124 ]'
    seconds = bench.run("sh", "-c", command, script).seconds
    if seconds < 0.5:
        seconds = bench.run("sh", "-c", script, repeats=3).seconds
    return Times(name, math.inf, seconds, stopped=seconds >= limit)


def time_commands(bench: Bench, job: Job, flags: list[str]) -> float:
    lines = [line.split() for line in (*job.set_up, *job.commands)]
    lines[0] += flags
    seconds = [bench.rbfkit(*line).seconds for line in lines]
    return sum(
        first if first > 1 else bench.rbfkit(*line, repeats=3).seconds
        for line, first in list(zip(lines, seconds))[len(job.set_up) :]
    )


def ratio(theirs: float, own: float, peer: Times) -> str:
    """Bold if under 2."""
    if not own or math.isinf(theirs):
        return ""
    times = theirs / own
    text = f"{'>' if peer.stopped else ''}{times:.{0 if times >= 9.95 else 1}f}"
    return f"**{text}**" if times < 1.95 else text


def race(bench: Bench, job: Job, size: int) -> dict[str, str]:
    shutil.rmtree(bench.work)
    bench.work.mkdir()
    job.make_inputs(bench, size)
    options = [(name, str(value)) for name, value in (job.options(size) | job.reading).items()]
    words = [word for pair in options for word in pair]
    flags = [f"--{name}={value}" for name, value in options]
    c = bench.driver("call", job.call, *job.files, *words).json()["call"] if job.call else 0
    command = time_commands(bench, job, flags) if job.commands else 0
    has_python = hasattr(ours, job.call)
    python = in_python(bench, job, size, "ours", job.call) if has_python else Times("", 0, 0)
    slowest, peers = max(c, command, python.call), []
    limit = max(min(10 * slowest, MOST_PATIENCE), 3 * slowest, LEAST_PATIENCE)
    for peer in job.peers:
        if isinstance(peer, str):
            peers.append(in_python(bench, job, size, "peers", peer, limit))
        else:
            peers.append(
                in_shell(bench, peer[0], peer[1].format(step=1 / (size - 1), size=size), limit)
            )
        limit = min(limit, max(LEAST_PATIENCE, 1.1 * peers[0].whole))
    call, whole = min(peers, key=lambda t: t.call), min(peers, key=lambda t: t.whole)
    errors = ["–" if t.error is None else f"{t.error:.3g}" for t in (python, call)]
    return {
        "sizes": f"{size:,}",
        "time": format_seconds(c or command),
        "C": ratio(call.call, c, call),
        "Python": ratio(call.call, python.call, call),
        "command": ratio(whole.whole, command, whole),
        "peers": " ".join([call.name, whole.name]),
        "errors": "" if python.error is None else " : ".join(errors),
    }


def add_line(bench: Bench, job: Job, races: list[dict[str, str]]) -> None:
    """One line for all sizes. Errors are those of the largest size that a peer finished."""
    cells = {name: [race[name] for race in races if race[name]] for name in races[0]}
    peers = dict.fromkeys(name.partition("_")[0] for name in " ".join(cells.pop("peers")).split())
    errors = [pair for pair in cells.pop("errors") if "–" not in pair]
    columns = {name: " / ".join(texts) for name, texts in cells.items()}
    columns |= {"peer": ", ".join(peers), "error": errors[-1] if errors else ""}
    bench.row(job.name, **{name: text for name, text in columns.items() if text})
