"""What each command does. Each imports only what it needs."""

import gc
import json
import sys
from argparse import Namespace
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.cli import github
from reportgen.cli.console import Console
from reportgen.cli.progress import Progress

if TYPE_CHECKING:
    from reportgen.batch.request import Request


def run(arguments: Namespace, console: Console) -> None:
    request = _request(arguments)
    try:
        _run(request, arguments, console)
    except Exception as error:
        from reportgen.batch.failures import record_stopped_run

        record_stopped_run(request, error)
        raise


def _run(request: "Request", arguments: Namespace, console: Console) -> None:
    from reportgen.batch.cluster import dask_workers
    from reportgen.batch.head_start import start_press
    from reportgen.batch.processes import tune_process
    from reportgen.batch.workers import local_workers, usual_count

    tune_process()
    progress = Progress(console)
    place = (
        dask_workers(arguments.scheduler)
        if arguments.scheduler
        else local_workers(arguments.jobs or usual_count())
    )
    with place as workers, progress.shown():
        press = start_press(workers, request)
        from reportgen.batch.run import Batch
        from reportgen.cli.events import tell
        from reportgen.pipeline import run_date

        gc.freeze()  # the libraries need not be searched for garbage, on the way or at exit
        wants_job_summary = github.summary_file() is not None
        batch = Batch(workers, run_date(), wants_job_summary, progress.stage, press, not arguments.no_history)
        tell(batch.run(request), console, progress, names_specs=len(request.specs) > 1)


def check(arguments: Namespace, console: Console) -> None:
    from reportgen.batch.check import check
    from reportgen.cli.events import tell

    request, progress = _request(arguments), Progress(console)
    with progress.shown():
        tell(check(request), console, progress, names_specs=len(request.specs) > 1)


def init(arguments: Namespace, console: Console) -> None:
    from reportgen.deliver.files import create_file
    from reportgen.starter import starter_spec

    target: Path = arguments.out or Path(f"{arguments.file.stem}.yaml")
    text = starter_spec(arguments.file, arguments.response, arguments.predictors, target.parent)
    if target == Path("-"):
        console.write(text.rstrip("\n"), sys.stdout)
    else:
        create_file(target, text.encode())
        console.say(str(target))


def schema(_arguments: Namespace, console: Console) -> None:
    from reportgen.spec.schema import json_schema

    console.write(json.dumps(json_schema(), indent=2), sys.stdout)


def _request(arguments: Namespace) -> "Request":
    from reportgen.batch.request import Request

    specs = arguments.specs or [{"response": arguments.response, "predictors": arguments.predictors}]
    options = vars(arguments)
    return Request(specs, arguments.data, options.get("out"), options.get("format"), arguments.language)


COMMANDS: Mapping[str, Callable[[Namespace, Console], None]] = {
    "run": run,
    "check": check,
    "init": init,
    "schema": schema,
}
