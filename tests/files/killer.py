"""Run `reportgen run` on each spec, and signal the nth run at its nth use of the project's files.

Usage: killer.py SIGNAL SPEC...      It prints each run's exit status.
"""

import os
import pkgutil
import sys
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

import reportgen
from reportgen.cli import main
from reportgen.language.catalogue import load_catalogue


def load_for_every_child():
    for module in pkgutil.walk_packages(reportgen.__path__, "reportgen."):
        if module.name.endswith((".batch.run", ".document.compose", ".explain")):
            import_module(module.name)
    load_catalogue("en")


def run(spec, number, moment):
    events = 0

    def count(event, arguments):
        nonlocal events
        is_writing = events or event == "os.mkdir"
        if is_writing and arguments and str(arguments[0]).startswith(str(spec.parent)):
            events += 1
            if events == moment:
                os.kill(os.getpid(), number)

    sys.addaudithook(count)
    with redirect_stdout(sys.stderr):
        return main(["run", str(spec)])


if __name__ == "__main__":
    load_for_every_child()
    for moment, spec in enumerate(sys.argv[2:], 1):
        # Forking is safe while polars has done no work.
        if not (child := os.fork()):
            os._exit(run(Path(spec), int(sys.argv[1]), moment))
        os.write(1, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
