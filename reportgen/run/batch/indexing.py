"""Writing the index of a spec's groups, or of several specs that share an output folder."""

import os
from collections.abc import Collection, Sequence
from datetime import datetime
from pathlib import Path

from reportgen.document.index import Entry, Index, group_index, plain_index
from reportgen.output.files.names import EARLIER
from reportgen.output.files.output_folder import Delivery, OutputFolder
from reportgen.output.formats import FILE_NAMES, INDEX_PAGE
from reportgen.output.index import index_files
from reportgen.output.text.markdown import index_markdown
from reportgen.run.batch.events import Failed, Indexed, Written
from reportgen.run.batch.specs import LoadedSpec
from reportgen.run.batch.tasks import Task

Outcome = Written | Failed


def index_groups(tasks: Sequence[Task], outcomes: Sequence[Outcome], date: datetime) -> Indexed:
    """Write the index of one spec's groups."""
    loaded = tasks[0].loaded
    by_group = {outcome.group: outcome for outcome in outcomes}
    entries = [_entry(str(task.group), by_group[task.group], loaded.folder) for task in tasks]
    entries += _stale_entries(loaded.folder, {task.folder for task in tasks})
    if any(isinstance(outcome, Written) for outcome in outcomes):
        index = group_index(loaded.words, date, entries)
    else:
        index = plain_index(loaded.words, loaded.spec.title, date, entries)
    return Indexed(
        loaded.name,
        _write(index, loaded, loaded.folder, loaded.name, date),
        index_markdown(index),
        index.language,
    )


def index_specs(
    folder: Path, first_valid: LoadedSpec, outcomes: Sequence[Outcome], date: datetime
) -> Indexed:
    """Write the index of several specs, in the language and look of the first valid one."""
    named = [(", ".join(filter(None, [outcome.spec, outcome.group])), outcome) for outcome in outcomes]
    entries = [_entry(name, outcome, folder) for name, outcome in named]
    ours = {outcome.folder for outcome in outcomes}
    entries += _stale_entries(folder, ours | {path.parent for path in ours})
    index = plain_index(first_valid.words, None, date, entries)
    return Indexed(None, _write(index, first_valid, folder, "reportgen", date), None, index.language)


def _entry(name: str, outcome: Outcome, base: Path) -> Entry:
    if isinstance(outcome, Failed):
        return Entry(name, _old_report(outcome.folder, base), outcome.error, outcome.cause)
    best = min(outcome.delivery.written, key=lambda path: list(FILE_NAMES.values()).index(path.name))
    return Entry(name, best.relative_to(base).as_posix(), outcome.synopsis)


def _stale_entries(base: Path, current: Collection[Path]) -> list[Entry]:
    """Entries for the reports in subfolders that this run did not write. They stay on disk."""
    # By identity, since a file system may ignore letter case or accents in a name.
    inodes = {folder.stat().st_ino for folder in current if folder.is_dir()}
    others = (
        path for path in sorted(base.glob("*/")) if path.name != EARLIER and path.stat().st_ino not in inodes
    )
    return [Entry(path.name, link, None) for path in others if (link := _old_report(path, base))]


def _old_report(folder: Path, base: Path) -> str | None:
    """A link, relative to `base`, to a report that an earlier run left in this folder."""
    paths = (folder / name for name in (INDEX_PAGE, *FILE_NAMES.values()) if name != FILE_NAMES["junit"])
    return next((path.relative_to(base).as_posix() for path in paths if os.path.isfile(path)), None)  # noqa: PTH113


def _write(index: Index, loaded: LoadedSpec, folder: Path, name: str, date: datetime) -> Delivery:
    with loaded.origin.locating_errors():
        contents = index_files(index, loaded.look, loaded.spec.output.formats, name, date)
    return OutputFolder(folder, loaded.inputs).publish(contents)
