"""The stages, in order. Only `deliver` writes, and only `analyse` and `produce` need run on a worker."""

import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Literal

from msgspec.structs import replace
from threadpoolctl import ThreadpoolController

from reportgen.assessment.analysis import Analysis
from reportgen.assessment.changes import compare
from reportgen.assessment.gates import check_gates
from reportgen.assessment.judge import judge
from reportgen.assessment.snapshot import History, Snapshot, take_snapshot
from reportgen.data.long_text import refuse_long_levels
from reportgen.data.table import Table
from reportgen.deliver.output_folder import Delivery, OutputFolder
from reportgen.errors import InputError, MachineError
from reportgen.model.estimation import estimate
from reportgen.narrative.digest import Digest, digest
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import Words
from reportgen.render.formats import FILE_NAMES, Renderer
from reportgen.render.look import Look, load_look
from reportgen.render.press import IN_PROCESS, RenderProcesses
from reportgen.spec.schema import Format, Spec

Stage = Literal["read", "analyse"] | Format

# A Dask worker may run several tasks as threads, which matplotlib and WeasyPrint do not allow for.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True, eq=False)
class Job:
    """All that one report is made from, so that a worker needs no file of the user's."""

    name: str  # the spec's
    table: Table
    words: Words
    look: Look
    formats: tuple[Format, ...]
    history: History | None  # None when the spec keeps none
    date: datetime
    wants_job_summary: bool = False


@dataclass(frozen=True, eq=False)
class Product:
    """One report, rendered and not yet written."""

    files: Mapping[Format, bytes]
    unmade: Mapping[Format, MachineError]  # the formats that this machine lacks a library for
    fingerprint: str
    digest: Digest
    snapshot: Snapshot | None
    job_summary: str | None  # Markdown that names no row


def run_date() -> datetime:
    """Now, or SOURCE_DATE_EPOCH, which makes a run repeatable to the byte."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        return datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC).replace(microsecond=0)
    except (ValueError, OverflowError, OSError):
        raise InputError(f"SOURCE_DATE_EPOCH is '{epoch}'. Set it to whole seconds since 1970.") from None


def load_style(spec: Spec, folder: Path) -> tuple[Words, Look]:
    """The wording and the look, with whatever the user's templates folder changes."""
    look = load_look(spec.output, folder)
    return Words(spec.language, folder / spec.output.templates if spec.output.templates else None), look


def analyse(table: Table, history: History | None, date: datetime) -> Analysis:
    refuse_long_levels(table)
    # One thread is the faster on blocks of this size, and gives the same digits on any number of cores.
    with _thread_pools().limit(limits=1, user_api="blas"):
        estimation = estimate(table)
        judgement = judge(estimation)
    gates = tuple(check_gates(estimation, judgement.verdict))
    if history is None:
        return Analysis(estimation, judgement, date, gates)
    snapshot = replace(take_snapshot(estimation, judgement, date), spec_file=history.spec_file)
    changes = compare(snapshot, estimation.inference, history)
    snapshot = replace(snapshot, status=changes.status if changes else None)
    return Analysis(estimation, judgement, date, gates, changes, snapshot)


def produce(
    job: Job, on_stage: Callable[[Stage], None] = lambda _: None, processes: RenderProcesses = IN_PROCESS
) -> Product:
    with _ONE_AT_A_TIME:
        on_stage("analyse")
        analysis = analyse(job.table, job.history, job.date)
        voice, discreet = Voice(analysis, job.words), Voice(analysis, job.words, name_rows=False)
        renderer = Renderer(voice, job.look, job.name, processes)
        files, unmade = {}, {}
        for format in job.formats:
            on_stage(format)
            try:
                files[format] = renderer.render(format)
            except MachineError as error:
                unmade[format] = error
        summary = (
            Renderer(discreet, job.look, job.name).render("md").decode() if job.wants_job_summary else None
        )
        return Product(
            files, unmade, renderer.fingerprint, digest(voice, discreet), analysis.snapshot, summary
        )


def deliver(product: Product, folder: OutputFolder, history: Path | None) -> Delivery:
    """Put the report in its folder and the run in its history, both or neither."""
    contents = {FILE_NAMES[format]: content for format, content in product.files.items()}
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
