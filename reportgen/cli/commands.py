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
    from reportgen.run.batch.request import BatchRequest


def run(arguments: Namespace, console: Console) -> None:
    request = _request(arguments)
    try:
        _run(request, arguments, console)
    except Exception as error:
        from reportgen.run.batch.failures import record_stopped_run

        record_stopped_run(request, error)
        raise


def _run(request: "BatchRequest", arguments: Namespace, console: Console) -> None:
    from reportgen.run.batch.executors import default_worker_count, local_workers
    from reportgen.run.workers.dask_cluster import dask_workers
    from reportgen.run.workers.tuning import defer_numpy_tools, tune_process
    from reportgen.run.workers.warm_up import warm_up_renderer

    tune_process()
    progress = Progress(console)
    place = (
        dask_workers(arguments.scheduler)
        if arguments.scheduler
        else local_workers(arguments.jobs or default_worker_count())
    )
    with place as workers, progress.shown():
        processes = warm_up_renderer(workers, request)
        defer_numpy_tools()
        from reportgen.cli.events import print_events
        from reportgen.run.batch.run import Batch
        from reportgen.run.pipeline import run_date

        gc.freeze()  # the libraries need not be searched for garbage, on the way or at exit
        wants_job_summary = github.summary_file() is not None
        batch = Batch(
            workers,
            run_date(),
            wants_job_summary,
            progress.stage,
            processes,
            not arguments.no_history,
            arguments.send,
        )
        print_events(batch.run(request), console, progress, names_specs=len(request.specs) > 1)


def check(arguments: Namespace, console: Console) -> None:
    from reportgen.cli.events import print_events
    from reportgen.run.batch.check import check

    request, progress = _request(arguments), Progress(console)
    with progress.shown():
        print_events(check(request), console, progress, names_specs=len(request.specs) > 1)


def suggest(arguments: Namespace, console: Console) -> None:
    from reportgen.run.batch.suggest import suggest_spec

    console.write(suggest_spec(_request(arguments)), sys.stdout)


def init(arguments: Namespace, console: Console) -> None:
    from reportgen.output.files.writing import create_file
    from reportgen.run.starter.text import starter_spec

    target: Path = arguments.out or Path(f"{arguments.file.stem}.yaml")
    text = starter_spec(
        arguments.file, arguments.response, arguments.predictors, target.parent, arguments.language
    )
    if target == Path("-"):
        console.write(text.rstrip("\n"), sys.stdout)
    else:
        create_file(target, text.encode())
        console.say(str(target))


def schema(_arguments: Namespace, console: Console) -> None:
    from reportgen.spec.schema import json_schema

    console.write(json.dumps(json_schema(), indent=2), sys.stdout)


def _request(arguments: Namespace) -> "BatchRequest":
    from reportgen.run.batch.request import BatchRequest

    specs = arguments.specs or [{"response": arguments.response, "predictors": arguments.predictors}]
    options = vars(arguments)
    return BatchRequest(specs, arguments.data, options.get("out"), options.get("format"), arguments.language)


COMMANDS: Mapping[str, Callable[[Namespace, Console], None]] = {
    "run": run,
    "check": check,
    "suggest": suggest,
    "init": init,
    "schema": schema,
}
