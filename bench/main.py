"""Finds the suites and runs their cases: the functions of suites/*.py named case_NAME."""

import argparse
import importlib
import os
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path

from harness import Bench, Skipped

Case = Callable[[Bench], None]
SUITES = sorted(path.stem for path in Path(__file__).parent.glob("suites/[!_]*.py"))


def cases_of(selection: str) -> dict[str, Case]:
    suite, _, wanted = selection.partition(":")
    if suite not in SUITES:
        sys.exit(f"there is no suite or folder '{suite}'; the suites are {', '.join(SUITES)}")
    members = vars(importlib.import_module(f"suites.{suite}"))
    cases = {name[5:]: case for name, case in members.items() if name.startswith("case_")}
    if wanted and wanted not in cases:
        sys.exit(f"{suite} has no case '{wanted}'; it has {', '.join(cases)}")
    return {f"{suite}:{name}": case for name, case in cases.items() if wanted in ("", name)}


def run_case(case: Case, data: Path | None) -> bool:
    with tempfile.TemporaryDirectory(prefix="rbfkit-bench-") as work:
        bench = Bench(Path(os.environ["RBFKIT_BUILD"]), data, Path(work))
        try:
            case(bench)
        except Skipped as reason:
            print(f"skipped: {reason}")
        except Exception:
            traceback.print_exc()
            return False
        finally:
            bench.print_table()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description="Time rbfkit beside its peers.")
    parser.add_argument("selections", nargs="*", metavar="SUITE[:CASE]", help="default: all")
    parser.add_argument("--data", type=Path, help="the folder of real data; it may also come first")
    parser.add_argument("--list", action="store_true", help="name the cases and run none")
    arguments = parser.parse_intermixed_args()
    selections, data = arguments.selections, arguments.data
    if selections and selections[0] not in SUITES and Path(selections[0]).is_dir():
        data = Path(selections.pop(0))

    failed = []
    for selection in selections or SUITES:
        for name, case in cases_of(selection).items():
            summary = (case.__doc__ or "").partition("\n")[0]
            print(
                f"{name:28}{summary}" if arguments.list else f"\n## {name}  {summary}", flush=True
            )
            if not arguments.list and not run_case(case, data and data.resolve()):
                failed.append(name)
    if failed:
        print(f"\nfailed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
