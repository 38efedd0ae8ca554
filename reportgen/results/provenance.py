"""The versions that a run depends on."""

import platform
from functools import cache
from importlib import metadata

from reportgen.version import __version__

_LIBRARIES = ("numpy", "scipy", "polars", "matplotlib", "weasyprint")


@cache
def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in _LIBRARIES}
    return {"reportgen": __version__, "python": platform.python_version(), **libraries}
