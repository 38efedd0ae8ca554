"""A worker that gets ready to typeset while this process reads and fits."""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import TypeVar

from reportgen.batch.request import Request
from reportgen.batch.workers import Workers
from reportgen.errors import ReportgenError
from reportgen.render.press import HERE, Press, warm_up_for_pages, warm_up_for_pdf

T = TypeVar("T")


def start_press(workers: Workers, request: Request) -> Press:
    """Call it before importing the pipeline, so that both processes load their libraries at once."""
    formats = request.formats or _formats_in_spec(request)
    if workers.is_remote or workers.count < 2 or not {"html", "pdf"} & set(formats):
        return HERE
    # It takes one library, the last that is needed; with both it would keep this process waiting.
    ready = workers.send(warm_up_for_pdf if "pdf" in formats else warm_up_for_pages)

    def there(work: Callable[[], T]) -> T:
        ready()  # or the pool would hand the work to a new, cold process
        return workers.send(work)()

    return Press(pdf=there) if "pdf" in formats else Press(page=there)


def _formats_in_spec(request: Request) -> Collection[str]:
    from reportgen.spec.load import load_spec

    with suppress(ReportgenError):  # it is reported when the order is taken
        return load_spec(request.specs[0])[0].output.formats
    return ()
