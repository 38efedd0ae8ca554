"""Making data and specs, and calling the command line, for the tests of unattended runs."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl

from reportgen.cli import main

ROOT = Path(__file__).parents[2]
TV = ROOT / "tests" / "course" / "tv.csv"
WEEK = 7 * 86_400
START = 1_741_000_000  # 3 March 2025
NO_PROGRESS_LINES = 86_400  # seconds between them, so that a slow run adds nothing to standard error


def environment(**variables):
    """Without what the CI service that runs these tests may have set."""
    kept = {
        name: value for name, value in os.environ.items() if not name.startswith(("GITHUB_", "SOURCE_DATE"))
    }
    return kept | {name: str(value) for name, value in variables.items()}


def reportgen(*arguments, **variables):
    """The command line, in this process."""
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.dict(os.environ, environment(**variables), clear=True),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
    return subprocess.CompletedProcess(arguments, code, out.getvalue(), err.getvalue())


def start(*arguments, prelude="", **options):
    """The command line, in a process of its own that first runs `prelude`."""
    unhurried = f"from reportgen.cli import progress; progress._SECONDS_BETWEEN_LINES = {NO_PROGRESS_LINES}"
    script = f"import sys\n{prelude}\n{unhurried}\nfrom reportgen.cli import main\nsys.exit(main())"
    usual = {"env": environment(), "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", script, *map(str, arguments)], **usual | options)


def finish(process):
    try:
        out, err = process.communicate(timeout=300)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def rows(count, seed=0, slope=1.0, shift=0.0, **constants):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=count)
    frame = pl.DataFrame({"x": x, "y": 10 + shift + slope * x + rng.normal(size=count)})
    return frame.with_columns(**{name: pl.lit(value) for name, value in constants.items()})


def groups(*names, count=60):
    return pl.concat(rows(count, seed, region=name) for seed, name in enumerate(names))


def project(folder, frame=None, name="spec", formats=("json",), **keys):
    """Write a spec, and its data if given. Reports go to out/<name>."""
    folder.mkdir(parents=True, exist_ok=True)
    if frame is not None:
        frame.write_csv(folder / "data.csv")
    output = {"formats": list(formats)} | keys.pop("output", {})
    spec = {"data": "data.csv", "response": "y", "predictors": ["x"], "output": output} | keys
    path = folder / f"{name}.yaml"
    path.write_text(json.dumps(spec, indent=1, ensure_ascii=False), encoding="utf-8")
    return path


def out(spec):
    return spec.parent / "out" / spec.stem


def results(folder):
    return json.loads((folder / "results.json").read_bytes())


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
