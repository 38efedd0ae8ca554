"""Loading the tables of a spec's questions, from one reading of the data, each with any file to score."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from reportgen.data.bind.new_rows import by_group, read_new_rows
from reportgen.data.load import Groups, load, load_groups, load_questions
from reportgen.data.table import Table
from reportgen.errors import InputError
from reportgen.spec.schema import Spec


class GroupTables:
    """A question's groups. The file to score is read once, as the first table's columns were."""

    def __init__(self, groups: Groups, folder: Path) -> None:
        self._groups, self._folder = groups, folder
        self.names, self.ungrouped = groups.names, groups.ungrouped
        self.new_rows: Table | None = None
        self._shares: dict[str, Table] = {}

    def table(self, name: str) -> Table:
        table = self._groups.table(name)
        if self.new_rows is None and (new_rows := read_new_rows(table, self._folder)):
            self.new_rows, self._shares = new_rows, by_group(new_rows, self.names)
        return replace(table, new_rows=self._shares.get(name))


class SharedReading:
    """Nothing is read until it is asked for, and nothing is held once every question has had its rows."""

    def __init__(self, specs: Sequence[Spec], folder: Path, data: object | None) -> None:
        self._specs, self._folder, self._data = specs, folder, data
        self._unread = list(range(len(specs)))
        self._waiting: dict[int, Callable[[], Table | Groups]] = {}

    def table(self, question: int) -> Table:
        rows = self._rows(question)
        assert isinstance(rows, Table)
        return replace(rows, new_rows=read_new_rows(rows, self._folder))

    def groups(self, question: int) -> GroupTables:
        """For a question with `each`."""
        rows = self._rows(question)
        assert isinstance(rows, Groups)
        return GroupTables(rows, self._folder)

    def _rows(self, question: int) -> Table | Groups:
        spec = self._specs[question]
        alike = [i for i in self._unread if _source_of(self._specs[i]) == _source_of(spec)]
        self._unread = [i for i in self._unread if i not in alike]
        # After a fault, a question reads alone, so that only its own can stop it.
        with suppress(InputError):
            if len(alike) > 1:
                binders = load_questions([self._specs[i] for i in alike], self._folder, self._data)
                self._waiting |= dict(zip(alike, binders, strict=True))
            if question in self._waiting:
                return self._waiting.pop(question)()
        return (load_groups if spec.each else load)(spec, self._folder, self._data)


def _source_of(spec: Spec) -> object:
    return spec.source, spec.columns
