"""Starting a worker that imports a rendering library while this process reads and fits."""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import TypeVar

from reportgen.errors import ReportgenError
from reportgen.output.pages.processes import IN_PROCESS, RenderProcesses, warm_up_for_pages, warm_up_for_pdf
from reportgen.run.batch.executors import Workers
from reportgen.run.batch.request import BatchRequest

T = TypeVar("T")


def warm_up_renderer(workers: Workers, request: BatchRequest) -> RenderProcesses:
    """Start that worker. Call this before importing the pipeline, so that the imports overlap."""
    formats = request.formats or _formats_in_spec(request)
    if workers.is_remote or workers.count < 2 or not {"html", "pdf"} & set(formats):
        return IN_PROCESS
    # The worker imports only the library that is needed last. Importing both would delay this process.
    ready = workers.send(warm_up_for_pdf if "pdf" in formats else warm_up_for_pages)

    def on_worker(work: Callable[[], T]) -> T:
        ready()  # or the pool would hand the work to a new, cold process
        return workers.send(work)()

    return RenderProcesses(pdf=on_worker) if "pdf" in formats else RenderProcesses(page=on_worker)


def _formats_in_spec(request: BatchRequest) -> Collection[str]:
    from reportgen.spec.load import load_spec

    with suppress(ReportgenError):  # it is reported when the spec is loaded for the run
        return load_spec(request.specs[0])[0].output.formats
    return ()
