"""The stages, in order. Only `deliver` writes, and only `analyse` and `produce` need run on a worker."""

import os
import threading
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from threadpoolctl import ThreadpoolController

from reportgen.data.export import Export
from reportgen.data.table import Table
from reportgen.document.narrator import voice_for
from reportgen.document.page_one.headline import title
from reportgen.document.synopsis import Synopsis, synopsis
from reportgen.errors import InputError, MachineError
from reportgen.language.words import Words
from reportgen.messages import Message
from reportgen.output.files.output_folder import Delivery, OutputFolder
from reportgen.output.formats import FILE_NAMES, PREDICTIONS, Renderer
from reportgen.output.look import Look, load_look
from reportgen.output.pages.processes import IN_PROCESS, RenderProcesses
from reportgen.results.analyse import analyse_table
from reportgen.results.history.snapshot import History, Snapshot
from reportgen.results.result import Result
from reportgen.spec.schema import Format, Spec

if TYPE_CHECKING:
    from reportgen.output.pages.booklet import FirstPage

Stage = Literal["read", "analyse"] | Format

# A Dask worker may run several tasks as threads, which matplotlib and WeasyPrint do not allow for.
_ONE_AT_A_TIME = threading.Lock()


class Job(Struct, frozen=True, eq=False):
    """All that one report is made from, so that a worker needs no file of the user's."""

    name: str  # the spec's
    table: Table
    words: Words
    look: Look
    formats: tuple[Format, ...]
    history: History | None  # None when the spec keeps none
    date: datetime
    wants_job_summary: bool = False
    index_link: str | None = None  # from the report to the index of its batch
    wants_first_page: bool = False  # for an index to bind in


class Product(Struct, frozen=True, eq=False):
    """One report, rendered and not yet written."""

    files: Mapping[str, bytes | Export]  # by name
    unmade: Mapping[Format, MachineError]  # the formats that this machine lacks a library for
    fingerprint: str
    synopsis: Synopsis
    snapshot: Snapshot | None
    job_summary: str | None  # Markdown that names no row
    title: str
    first_page: "FirstPage | None"


def run_date() -> datetime:
    """Now, or SOURCE_DATE_EPOCH, which makes a run repeatable to the byte."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        return datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC).replace(microsecond=0)
    except (ValueError, OverflowError, OSError):
        raise InputError(
            Message("SOURCE_DATE_EPOCH is '{epoch}'. Set it to whole seconds since 1970.", epoch=epoch)
        ) from None


def load_style(spec: Spec, folder: Path) -> tuple[Words, Look]:
    """The wording and the look, with whatever the user's templates folder changes."""
    look = load_look(spec.output, folder)
    return Words(spec.language, folder / spec.output.templates if spec.output.templates else None), look


def analyse(table: Table, history: History | None, date: datetime) -> Result:

    # One thread is the faster on blocks of this size, and gives the same digits on any number of cores.
    with _thread_pools().limit(limits=1, user_api="blas"):
        return analyse_table(table, history, date)


def produce(
    job: Job, on_stage: Callable[[Stage], None] = lambda _: None, processes: RenderProcesses = IN_PROCESS
) -> Product:
    with _ONE_AT_A_TIME:
        on_stage("analyse")
        result = analyse(job.table, job.history, job.date)
        voice = voice_for(result, job.words)
        renderer = Renderer(voice, result, job.look, job.name, processes, job.index_link)
        files, unmade = {}, {}
        for format in job.formats:
            on_stage(format)
            try:
                files[FILE_NAMES[format]] = renderer.content(format)
            except MachineError as error:
                unmade[format] = error
        if renderer.predictions:
            files[PREDICTIONS] = renderer.predictions
        summary = (
            Renderer(voice.without_row_names(), result, job.look, job.name).render("md").decode()
            if job.wants_job_summary
            else None
        )
        return Product(
            files,
            unmade,
            renderer.fingerprint,
            synopsis(voice, result),
            result.snapshot,
            summary,
            title(voice, result),
            renderer.first_page() if job.wants_first_page else None,
        )


def deliver(product: Product, folder: OutputFolder, history: Path | None) -> Delivery:
    """Put the report in its folder and the run in its history, both or neither."""
    contents = product.files
    if product.unmade:
        # The other formats are still of use, unless they would stand beside an older run's.
        others = (name for name in FILE_NAMES.values() if name not in contents)
        if contents and not any((folder.path / name).exists() for name in others):
            folder.publish(contents, product.fingerprint)
        raise next(iter(product.unmade.values()))
    entry = (history, product.snapshot) if history and product.snapshot else None
    return folder.publish(contents, product.fingerprint, entry)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
