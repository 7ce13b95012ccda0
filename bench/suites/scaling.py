"""How time grows with the number of points."""

from matplotlib.figure import Figure

from harness import Bench, format_seconds
from width import inputs
from width.contestant import Options
from width.race import Job, always, in_python

SIZES = (100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000)
PLATE: Options = {"kernel": "thin_plate"}
# The legend's name, the contestant, its options and its line.
LINES: tuple[tuple[str, str, str, Options, str], ...] = (
    ("SciPy, exact", "peers", "scipy_fit", PLATE, "C3s--"),
    ("ferreus-rbf, exact", "peers", "ferreus_fit", PLATE, "C1^--"),
    ("SciPy, 30 neighbours", "peers", "scipy_fit", PLATE | {"neighbors": 30}, "C7v--"),
    ("rbfkit, exact", "ours", "fit", PLATE, "C0o-"),
    ("rbfkit, no options", "ours", "fit", {}, "C2o-"),
)
LONGEST_SECONDS = 2.5


def case_plot(bench: Bench) -> None:
    "Thin-plate on rough terrain, from Python; the picture goes to scaling.png in the build folder."
    times: dict[str, list[float]] = {line[0]: [] for line in LINES}
    for size in SIZES:
        inputs.scattered(bench, size)
        cells = {}
        for name, module, call, options, _ in LINES:
            if times[name] and times[name][-1] > LONGEST_SECONDS:
                continue
            job = Job(name, SIZES, inputs.scattered, call, [], options=always(**options))
            times[name].append(in_python(bench, job, size, module, call).call)
            cells[name] = format_seconds(times[name][-1])
        bench.row(f"{size:,}", **cells)
    figure = Figure((7, 4.2), dpi=110, layout="constrained")
    axes = figure.subplots()
    for name, *_, style in LINES:
        axes.loglog(SIZES[: len(times[name])], times[name], style, label=name, markersize=4)
    axes.set(xlabel="points, and as many queries", ylabel="seconds to fit and evaluate")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(bench.build / "scaling.png")
