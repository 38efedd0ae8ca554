"""Run `reportgen run` on each spec, and signal the nth run at its nth use of the project's files.

Usage: killer.py SIGNAL SPEC...      It prints each run's exit status.
"""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path

from reportgen.cli import main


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
    for moment, spec in enumerate(sys.argv[2:], 1):
        # Forking is safe while polars has done no work.
        if not (child := os.fork()):
            os._exit(run(Path(spec), int(sys.argv[1]), moment))
        os.write(1, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
