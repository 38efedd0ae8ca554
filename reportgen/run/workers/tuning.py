"""Settings for our own processes. A program that imports us is left as it is."""

import gc
import logging
import sys
from importlib.util import LazyLoader, find_spec, module_from_spec

_REUSED_BYTES = 16 << 20  # more than any block of rows takes
_NUMPY_TOOLS = ("f2py", "testing")


def tune_process() -> None:
    # At Python's own pace, a fifth of the time goes on looking for garbage. This is about once a report.
    gc.set_threshold(400_000, 1, 1)
    # Once glibc has freed so much at once, it reuses smaller pieces, where it would ask the system for each.
    bytes(_REUSED_BYTES)
    # Under a read-only home it copes, but says so on every run, and cron would mail that.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)


def defer_numpy_tools() -> None:
    """SciPy copies all of numpy's names, and so would load a Fortran parser and a test framework."""
    import numpy

    for name in _NUMPY_TOOLS:
        if f"numpy.{name}" not in sys.modules and (spec := find_spec(f"numpy.{name}")) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            module = sys.modules[spec.name] = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, name, module)
