"""Writing the index of a spec's groups, or of several specs that share an output folder."""

import os
from collections.abc import Collection, Sequence
from datetime import datetime
from pathlib import Path

from reportgen.batch.orders import Order
from reportgen.batch.outcomes import Failed, Indexed, Written
from reportgen.batch.tasks import Task
from reportgen.deliver.names import EARLIER
from reportgen.deliver.output_folder import Delivery, OutputFolder
from reportgen.document.index import Entry, Index, group_index, plain_index
from reportgen.render.formats import FILE_NAMES, INDEX_PAGE
from reportgen.render.index import index_files
from reportgen.render.markdown import index_markdown

Outcome = Written | Failed


def index_groups(tasks: Sequence[Task], outcomes: Sequence[Outcome], date: datetime) -> Indexed:
    order = tasks[0].order
    by_group = {outcome.group: outcome for outcome in outcomes}
    entries = [_entry(str(task.group), by_group[task.group], order.folder) for task in tasks]
    entries += _left_over(order.folder, {task.folder for task in tasks})
    if any(isinstance(outcome, Written) for outcome in outcomes):
        index = group_index(order.words, date, entries)
    else:
        index = plain_index(order.words, order.spec.title, date, entries)
    return Indexed(order.name, _write(index, order, order.folder, order.name, date), index_markdown(index))


def index_specs(folder: Path, style: Order, outcomes: Sequence[Outcome], date: datetime) -> Indexed:
    """It takes its language and look from `style`."""
    named = [(", ".join(filter(None, [outcome.spec, outcome.group])), outcome) for outcome in outcomes]
    entries = [_entry(name, outcome, folder) for name, outcome in named]
    ours = {outcome.folder for outcome in outcomes}
    entries += _left_over(folder, ours | {path.parent for path in ours})
    index = plain_index(style.words, None, date, entries)
    return Indexed(None, _write(index, style, folder, "reportgen", date), None)


def _entry(name: str, outcome: Outcome, base: Path) -> Entry:
    if isinstance(outcome, Failed):
        return Entry(name, _old_report(outcome.folder, base), outcome.error, outcome.cause)
    best = min(outcome.delivery.written, key=lambda path: list(FILE_NAMES.values()).index(path.name))
    return Entry(name, best.relative_to(base).as_posix(), outcome.digest)


def _left_over(base: Path, current: Collection[Path]) -> list[Entry]:
    """Old reports are marked, never removed."""
    # By identity, since a file system may ignore letter case or accents in a name.
    inodes = {folder.stat().st_ino for folder in current if folder.is_dir()}
    others = (
        path for path in sorted(base.glob("*/")) if path.name != EARLIER and path.stat().st_ino not in inodes
    )
    return [Entry(path.name, link, None) for path in others if (link := _old_report(path, base))]


def _old_report(folder: Path, base: Path) -> str | None:
    paths = (folder / name for name in (INDEX_PAGE, *FILE_NAMES.values()) if name != FILE_NAMES["junit"])
    return next((path.relative_to(base).as_posix() for path in paths if os.path.isfile(path)), None)  # noqa: PTH113


def _write(index: Index, style: Order, folder: Path, name: str, date: datetime) -> Delivery:
    with style.origin.locating_errors():
        contents = index_files(index, style.look, style.spec.output.formats, name, date)
    return OutputFolder(folder, style.inputs).publish(contents)
