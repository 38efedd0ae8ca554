#!/usr/bin/env python3
"""Install reportgen and all that it needs into .venv, then build an example report or run the tests."""

import argparse
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts" if os.name == "nt" else "bin") / "python"

# A fallback font goes with Pango: a bare system has none for the scripts that our typeface lacks.
PANGO = {
    "apt-get": ["libpango-1.0-0", "libpangoft2-1.0-0", "libharfbuzz-subset0", "fonts-dejavu-core"],
    "dnf": ["pango", "harfbuzz", "dejavu-sans-fonts"],
    "brew": ["pango"],
}
HAS_PDF_LIBRARIES = (
    "from reportgen.output.pages import pdf; assert pdf.load_weasyprint().text.ffi.harfbuzz_subset"
)
VENV_MODULE = {"apt-get": [f"python3.{sys.version_info.minor}-venv"]}


def run(*command: object) -> None:
    if code := subprocess.call([str(part) for part in command], cwd=ROOT):
        sys.exit(code)


def install_with_system(what: str, packages: dict[str, list[str]]) -> None:
    manager = next((name for name in packages if shutil.which(name)), None)
    if manager is None:
        sys.exit(f"{what} is missing. Install it with your system's package manager, and run this again.")
    print(f"{what} is missing, so installing {' '.join(packages[manager])} with {manager}.", flush=True)
    if manager == "brew":
        run(manager, "install", *packages[manager])
        return
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    if manager == "apt-get":
        run(*as_root, manager, "update", "-qq")
    run(*as_root, manager, "install", "-y", "-q", *packages[manager])


def succeeds(*command: object) -> bool:
    return subprocess.run([str(part) for part in command], capture_output=True, check=False).returncode == 0


def install(extra: str) -> None:
    if not (PYTHON.exists() and succeeds(PYTHON, "-m", "pip", "--version")):
        if importlib.util.find_spec("ensurepip") is None:
            install_with_system("Python's venv module", VENV_MODULE)
        run(sys.executable, "-m", "venv", VENV)
    print(f"Installing reportgen[{extra}] into {VENV}.", flush=True)
    run(PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".[{extra}]")
    # An editable install leaves this to the first run, which may not be allowed to write.
    run(PYTHON, "-m", "compileall", "-q", "reportgen")
    if not succeeds(PYTHON, "-c", HAS_PDF_LIBRARIES):
        install_with_system("Pango or HarfBuzz, which a PDF needs,", PANGO)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["example", "test"])
    task = parser.parse_args().task
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is what an older Python meets first
        sys.exit("reportgen needs Python 3.11 or later.")
    if task == "example":
        install("all")
        run(PYTHON, "-m", "reportgen", "run", "examples/house_prices/spec.yaml", "--out", "out/example")
    else:
        install("dev")
        run(PYTHON, "-m", "pytest", "--quiet", "--numprocesses", "auto")


if __name__ == "__main__":
    main()
