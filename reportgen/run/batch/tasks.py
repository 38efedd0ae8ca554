"""From specs to one task for each report. A spec with `each` has its data read once."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct

from reportgen.data.table import Table
from reportgen.errors import ModelError
from reportgen.messages import Message
from reportgen.output.files.history import HistoryFolder, history_folder
from reportgen.output.files.names import folder_names
from reportgen.run.batch.events import Failed, Notice, Started
from reportgen.run.batch.specs import LoadedSpec
from reportgen.run.reading import GroupTables


class Task(Struct, frozen=True, eq=False):
    """One report to make. Its table is loaded only when its turn comes."""

    loaded: LoadedSpec
    group: str | None
    folder: Path
    load: Callable[[], Table]
    groups: GroupTables | None = None  # this one among them

    @property
    def history(self) -> HistoryFolder | None:
        return history_folder(self.loaded.spec, self.loaded.origin, self.group, self.loaded.question)

    def failed(self, error: Exception) -> Failed:
        """The event for this error, with the spec's file and line in its message."""
        # Other messages, and the spec's place in front of this one, may hold a path or a cell.
        cause = error.message if isinstance(error, ModelError) else None
        try:
            with self.loaded.origin.locating_errors():
                raise error
        except Exception as located:
            # The error is kept for the index, and its frames must not keep the table.
            traceback.clear_frames(error.__traceback__)
            wants_junit = self.group is None and self.loaded.wants_junit  # the index covers a group
            return Failed(
                self.loaded.name, self.group, self.folder, located, cause, wants_junit, self.loaded.question
            )


def task_lists(specs: Sequence[LoadedSpec | Failed]) -> Iterator[list[Task] | Failed | Notice | Started]:
    """Lists of tasks: one for all the specs without `each`, then one for each spec's groups."""
    yield from (loaded for loaded in specs if isinstance(loaded, Failed))
    valid = [loaded for loaded in specs if isinstance(loaded, LoadedSpec)]
    if singles := [loaded for loaded in valid if loaded.spec.each is None]:
        yield Started(len(singles))
        yield [Task(o, None, o.folder, o.table) for o in singles]
    for loaded in valid:
        if loaded.spec.each is not None:
            yield from _group_tasks(loaded)


def _group_tasks(loaded: LoadedSpec) -> Iterator[list[Task] | Failed | Notice | Started]:
    try:
        with loaded.origin.locating_errors():
            groups = loaded.groups()
    except Exception as error:
        yield loaded.failed(error)
        return
    if groups.ungrouped:
        message = Message(
            "{spec}: rows in no report, as '{each}' is empty: {count:,}.",
            spec=loaded.question or loaded.name,
            each=loaded.spec.each,
            count=groups.ungrouped,
        )
        yield Notice(message, loaded.spec.language)
    folders = folder_names(groups.names)
    yield Started(len(folders))
    yield [
        Task(loaded, name, loaded.folder / folders[name], partial(groups.table, name), groups)
        for name in groups.names
    ]
