"""Loading the tables of a spec's questions, from one reading of the data."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from reportgen.data.load import Groups, load, load_groups, load_questions
from reportgen.data.table import Table
from reportgen.errors import InputError
from reportgen.spec.schema import Spec


class SharedReading:
    """Nothing is read until it is asked for, and nothing is held once every question has had its rows."""

    def __init__(self, specs: Sequence[Spec], folder: Path, data: object | None) -> None:
        self._specs, self._folder, self._data = specs, folder, data
        self._unread = list(range(len(specs)))
        self._waiting: dict[int, Callable[[], Table | Groups]] = {}

    def table(self, question: int) -> Table:
        rows = self._rows(question)
        assert isinstance(rows, Table)
        return rows

    def groups(self, question: int) -> Groups:
        """For a question with `each`."""
        rows = self._rows(question)
        assert isinstance(rows, Groups)
        return rows

    def _rows(self, question: int) -> Table | Groups:
        spec = self._specs[question]
        alike = [i for i in self._unread if _source_of(self._specs[i]) == _source_of(spec)]
        self._unread = [i for i in self._unread if i not in alike]
        if len(alike) > 1 and not spec.each:
            # If any of them is at fault, each reads alone, so that the fault is its own and stops no other.
            with suppress(InputError):
                tables = load_questions([self._specs[i] for i in alike], self._folder, self._data)
                self._waiting |= {i: iter([one]).__next__ for i, one in zip(alike, tables, strict=True)}
        if question in self._waiting:
            return self._waiting.pop(question)()
        return (load_groups if spec.each else load)(spec, self._folder, self._data)


def _source_of(spec: Spec) -> object:
    return spec.source, spec.columns, spec.rows.keep, spec.rows.exclude, spec.each
