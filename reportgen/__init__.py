"""A dataset and a short spec in; a linear regression report out."""

from typing import TYPE_CHECKING

from reportgen.errors import DataError, InputError, MachineError, ModelError, ReportgenError, SpecError
from reportgen.version import __version__

if TYPE_CHECKING:
    from reportgen.run.api import Report, build, build_all

__all__ = [
    "DataError",
    "InputError",
    "MachineError",
    "ModelError",
    "Report",
    "ReportgenError",
    "SpecError",
    "__version__",
    "build",
    "build_all",
]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `reportgen --help` does not wait for numpy.
    if name in ("Report", "build", "build_all"):
        from reportgen.run import api

        return getattr(api, name)
    raise AttributeError(f"module 'reportgen' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
