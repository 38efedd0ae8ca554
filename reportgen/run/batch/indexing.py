"""Writing the index of a spec's groups or questions, or of several specs that share an output folder."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from reportgen.data.export import Export
from reportgen.document.booklet import questions_index
from reportgen.document.index import Entry, Index, group_index, plain_index
from reportgen.errors import MachineError
from reportgen.messages import Message
from reportgen.output.files.names import EARLIER
from reportgen.output.files.output_folder import OutputFolder
from reportgen.output.files.writing import Content
from reportgen.output.formats import FILE_NAMES, INDEX_NAMES, INDEX_PAGE, PREDICTIONS
from reportgen.output.index import IndexRenderer
from reportgen.output.pages.processes import RenderProcesses
from reportgen.output.text.markdown import index_markdown
from reportgen.results.exports import gathered
from reportgen.run.batch.events import Failed, Indexed, Notice, Written
from reportgen.run.batch.specs import LoadedSpec
from reportgen.run.batch.tasks import Task
from reportgen.spec.schema import Format

Outcome = Written | Failed


class Indexer(Struct, frozen=True, eq=False):
    """Each method yields the index once it is written, and then raises if a format could not be made."""

    loaded: LoadedSpec  # it lends its language and look
    outcomes: Sequence[Outcome]
    date: datetime
    processes: RenderProcesses

    def of_groups(self, tasks: Sequence[Task]) -> Iterator[Indexed | Notice]:
        loaded, by_group = self.loaded, {outcome.group: outcome for outcome in self.outcomes}
        entries = [_entry(str(task.group), by_group[task.group], loaded.folder) for task in tasks]
        entries += _stale_entries(loaded.folder, {task.folder for task in tasks})
        if any(isinstance(outcome, Written) for outcome in self.outcomes):
            index = group_index(loaded.words, self.date, entries)
        else:
            index = plain_index(loaded.words, loaded.spec.title, self.date, entries)
        further, new_rows = {}, tasks[0].groups.new_rows if tasks[0].groups else None
        # A file to score is put together again, if it says which group each of its rows is in.
        if new_rows and new_rows.plan.spec.each in new_rows.dataset.columns:
            parts = [
                one.predictions.dataset
                for one in self.outcomes
                if isinstance(one, Written) and one.predictions
            ]
            further[PREDICTIONS] = Export(gathered(new_rows, parts))
            if left := len(new_rows.dataset) - sum(map(len, parts)):
                message = Message(
                    "{spec}: rows with no estimate, as their group has no report: {count:,}.",
                    spec=loaded.question or loaded.name,
                    count=left,
                )
                yield Notice(message, loaded.spec.language)
        formats = loaded.spec.output.formats
        yield from self._write(index, loaded.folder, loaded.name, formats, is_summed_up=True, further=further)

    def of_questions(self) -> Iterator[Indexed]:
        loaded = self.loaded
        titles = {question.question: question.spec.title for question in loaded.questions}

        def title(outcome: Outcome) -> str:
            if isinstance(outcome, Written):
                return outcome.title
            return ", ".join(filter(None, [titles[outcome.question] or outcome.question, outcome.group]))

        in_order = sorted(self.outcomes, key=lambda outcome: list(titles).index(outcome.question))
        entries = [_entry(title(outcome), outcome, loaded.folder) for outcome in in_order]
        entries += _stale_entries(loaded.folder, {question.folder for question in loaded.questions})
        index = questions_index(loaded.words, loaded.spec, self.date, entries)
        return self._write(index, loaded.folder, loaded.name, loaded.spec.output.formats)

    def of_specs(self, folder: Path, formats: Collection[Format]) -> Iterator[Indexed]:
        entries = [
            _entry(", ".join(filter(None, [one.spec, one.question, one.group])), one, folder)
            for one in self.outcomes
        ]
        ours = {folder / outcome.folder.relative_to(folder).parts[0] for outcome in self.outcomes}
        index = plain_index(self.loaded.words, None, self.date, entries + _stale_entries(folder, ours))
        return self._write(index, folder, None, formats)

    def _write(
        self,
        index: Index,
        folder: Path,
        name: str | None,
        formats: Collection[Format],
        is_summed_up: bool = False,
        further: Mapping[str, Content] | None = None,
    ) -> Iterator[Indexed]:
        loaded = self.loaded
        written = (outcome for outcome in self.outcomes if isinstance(outcome, Written))
        pages = {_link(one, folder): one.first_page for one in written if one.first_page}
        renderer = IndexRenderer(
            index, loaded.words, loaded.look, name or "reportgen", self.date, pages, self.processes
        )
        contents, unmade = dict(further or {}), []
        with loaded.origin.locating_errors():
            for format in renderer.formats_among(formats):
                try:
                    contents[INDEX_NAMES[format]] = renderer.render(format)
                except MachineError as error:
                    unmade.append(error)
            delivery = OutputFolder(folder, loaded.inputs).publish(contents)
            summary = index_markdown(index) if is_summed_up else None
            yield Indexed(name, delivery, summary, index.language, index, name and loaded.question)
            if unmade:
                raise unmade[0]


def _entry(name: str, outcome: Outcome, base: Path) -> Entry:
    if isinstance(outcome, Failed):
        return Entry(name, _old_report(outcome.folder, base), outcome.error, outcome.cause)
    return Entry(name, _link(outcome, base), outcome.synopsis)


def _link(outcome: Written, base: Path) -> str:
    written = {path.name: path for path in outcome.delivery.written}
    return next(written[name] for name in FILE_NAMES.values() if name in written).relative_to(base).as_posix()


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
