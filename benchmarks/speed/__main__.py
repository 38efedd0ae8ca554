"""Prints the tables of docs/speed.md."""

import argparse
import compileall
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import reportgen
from benchmarks.speed import families, features, targets


def show(head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n| {' | '.join(head)} |\n|{'---|' * len(head)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "part", nargs="?", choices=["targets", "families", "memory", "features"], help="all if left out"
    )
    parser.add_argument("--only", default="", help="the features whose name holds this text")
    parser.add_argument(
        "--baseline",
        type=Path,
        default=Path(__file__).with_name("baseline.py"),
        help="another script that takes the same arguments",
    )
    parser.add_argument("--python", type=Path, default=sys.executable, help="one that has glum and pyfixest")
    arguments = parser.parse_args()
    # As an installer would have done, and has done for the baseline's libraries.
    compileall.compile_dir(Path(reportgen.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        parts = {
            "targets": (targets.HEAD, targets.measure(Path(folder), arguments.baseline)),
            "families": (families.HEAD, families.measure(Path(folder), arguments.python)),
            "memory": (families.MEMORY_HEAD, families.measure_memory(Path(folder))),
            "features": (features.HEAD, features.measure(Path(folder), arguments.only)),
        }
        for name in [arguments.part] if arguments.part else parts:
            show(*parts[name])


if __name__ == "__main__":
    main()
