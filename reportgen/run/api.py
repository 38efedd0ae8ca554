"""The Python API."""

import html
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.table import Table
from reportgen.document.narrator import voice_for
from reportgen.document.page_one.headline import headline, title
from reportgen.errors import InputError, MachineError, SpecError, errors_in, suggest
from reportgen.language.voice import Voice
from reportgen.messages import Message
from reportgen.output.files.history import history_folder, read_history
from reportgen.output.files.inputs import Inputs, named_inputs, spec_inputs
from reportgen.output.files.writing import Content, write_files
from reportgen.output.formats import FILE_NAMES, Renderer
from reportgen.results.result import Result
from reportgen.run import pipeline
from reportgen.run.reading import SharedReading
from reportgen.spec.load import Origin, load_spec
from reportgen.spec.questions import question_names
from reportgen.spec.schema import Spec, Verdict

_FORMAT_BY_SUFFIX = {Path(name).suffix: format for format, name in FILE_NAMES.items()}
_FRAME_STYLE = "width:100%;height:52em;border:0;background:white"


class Record(dict[str, Any]):
    """A part of results.json, whose keys can also be read as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"There is no '{name}'. {suggest(name, self)}")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*self, *super().__dir__()]


class Report:
    """A finished analysis. It is worded, drawn and written only when asked."""

    def __init__(
        self, voice: Voice, result: Result, renderer: Renderer, origin: Origin, inputs: Inputs
    ) -> None:
        self._result = result
        self._voice, self._renderer, self._origin, self._inputs = voice, renderer, origin, inputs

    @property
    def title(self) -> str:
        """The question that it answers, with its group."""
        return title(self._voice, self._result)

    @property
    def group(self) -> str | None:
        """The value of the spec's `each` that it is about."""
        return self._result.table.group

    @property
    def verdict(self) -> Verdict:
        """`usable`, `caution` or `unreliable`."""
        return self._result.judgement.verdict

    @cached_property
    def headline(self) -> str:
        """The answer in a sentence."""
        return headline(self._voice, self._result)

    @property
    def findings(self) -> list[Record]:
        """The most important first, each with `code`, `severity`, `text`, `rows`, `variables` and `refit`."""
        return list(self._results["findings"])

    @property
    def model(self) -> Record:
        """`r_squared`, `coefficients`, `terms` and the rest of the fit."""
        return Record(self._results["model"])

    @property
    def passed(self) -> bool:
        """Whether every gate passed."""
        return not self._result.failed_gates

    def to_dict(self) -> dict[str, Any]:
        """What results.json holds."""
        with errors_in(self._origin.language):
            results: dict[str, Any] = msgspec.json.decode(self._renderer.render("json"))
        return results

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the report as .html, .pdf, .docx, .md, .xlsx, .json, .xml (JUnit) or .csv (its rows)."""
        path = Path(path)
        format = _FORMAT_BY_SUFFIX.get(path.suffix.lower())
        with self._origin.locating_errors():
            if format is None:
                raise InputError(
                    Message(
                        "The suffix of '{path}' names no format. {hint}",
                        path=path,
                        hint=suggest(path.suffix, _FORMAT_BY_SUFFIX),
                    )
                )
            return self._written(path, self._renderer.content(format))

    def save_predictions(self, path: str | os.PathLike[str]) -> Path:
        """Write the scored rows of the spec's `predict` file, as CSV."""
        with self._origin.locating_errors():
            if self._renderer.predictions is None:
                raise SpecError(Message("There is no file to score. Add `predict: FILE` to the spec."), ())
            return self._written(Path(path), self._renderer.predictions)

    def _written(self, path: Path, content: Content) -> Path:
        self._inputs.refuse_to_replace([path])
        write_files({path: content})
        return path

    @cached_property
    def _results(self) -> Record:
        return Record(_as_records(self.to_dict()))

    def __repr__(self) -> str:
        return f"<Report, {self.verdict}: {self.headline}>"

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles and the notebook's apart.
        with errors_in(self._origin.language):
            page, label = html.escape(self._renderer.render("html").decode()), html.escape(self.headline)
        return f'<iframe sandbox title="{label}" srcdoc="{page}" style="{_FRAME_STYLE}"></iframe>'


def build(
    spec: str | os.PathLike[str] | Mapping[str, Any],
    data: object | None = None,
    *,
    group: str | None = None,
    question: int | str | None = None,
) -> Report:
    """Analyse the data as the spec says. Nothing is drawn or written, and a history is only read.

    `spec` is a YAML file or a mapping. `data` stands in for the spec's: a path, or a pandas, polars or
    Arrow table. `group` picks one value of the spec's `each`, and `question` one of its `questions`, by its
    title or its number from 1. Every error is a `ReportgenError`.
    """
    whole, origin = load_spec(spec)
    with origin.locating_errors():
        _refuse_fork()
        asked = _questions(whole, origin, named_inputs(spec, data))[_chosen(whole.questions, question)]
    with asked.origin.locating_errors():
        return asked.report(_table(asked.spec, SharedReading([asked.spec], origin.folder, data), group))


def build_all(spec: str | os.PathLike[str] | Mapping[str, Any], data: object | None = None) -> list[Report]:
    """As `build`, for every question and every group in order, from one reading of the data."""
    whole, origin = load_spec(spec)
    with origin.locating_errors():
        _refuse_fork()
    reading, reports = SharedReading(whole.questions or [whole], origin.folder, data), []
    for number, asked in enumerate(_questions(whole, origin, named_inputs(spec, data))):
        with asked.origin.locating_errors():
            reports += [asked.report(table) for table in _tables(asked.spec, reading, number)]
    return reports


class _Asked(Struct, frozen=True, eq=False):
    """A spec that has no questions, or one of them."""

    spec: Spec
    origin: Origin
    question: str | None
    inputs: Inputs

    def report(self, table: Table) -> Report:
        spec, origin = self.spec, self.origin
        words, look = pipeline.load_style(spec, origin.folder)
        history = read_history(history_folder(spec, origin, table.group, self.question))
        result = pipeline.analyse(table, history, pipeline.run_date())
        voice = voice_for(result, words)
        name = ".".join(filter(None, [origin.path.stem if origin.path else "report", self.question]))
        inputs = self.inputs | spec_inputs(spec, origin, look)
        return Report(voice, result, Renderer(voice, result, look, name), origin, inputs)


def _questions(whole: Spec, origin: Origin, inputs: Inputs) -> list[_Asked]:
    return [
        _Asked(whole.questions[i], replace(origin, question=i), name, inputs)
        for i, name in enumerate(question_names(whole.questions))
    ] or [_Asked(whole, origin, None, inputs)]


def _chosen(questions: Sequence[Spec], question: int | str | None) -> int:
    if not questions:
        if question is not None:
            message = Message(
                "To pick a question, the spec needs 'questions'. Add it, or leave question= out."
            )
            raise SpecError(message, ())
        return 0
    for number, one in enumerate(questions, 1):
        if question is not None and question in (number, one.title):
            return number - 1
    choices = suggest(str(question or ""), (one.title or str(i) for i, one in enumerate(questions, 1)))
    message = Message(
        "With 'questions', name the one to build, as question=, or call build_all(). {choices}",
        choices=choices,
    )
    raise SpecError(message, ("questions",))


def _tables(spec: Spec, reading: SharedReading, question: int) -> Iterator[Table]:
    if spec.each is None:
        yield reading.table(question)
    else:
        groups = reading.groups(question)
        yield from map(groups.table, groups.names)


def _table(spec: Spec, reading: SharedReading, group: str | None) -> Table:
    if spec.each is None:
        if group is not None:
            raise SpecError(
                Message("To pick a group, the spec needs 'each'. Add it, or leave group= out."), ()
            )
        return reading.table(0)
    groups = reading.groups(0)
    if group is None or str(group) not in groups.names:
        choices = suggest(str(group or ""), groups.names)
        raise SpecError(
            Message("With 'each', name the group to build, as group=. {choices}", choices=choices), ("each",)
        )
    return groups.table(str(group))


def _refuse_fork() -> None:
    if _first_process() != os.getpid():
        raise MachineError(
            Message(
                "This process was forked from one that had already called build(), and polars would "
                'hang in it. Start the workers with multiprocessing.get_context("spawn").'
            )
        )


@cache
def _first_process() -> int:
    """The id of the process that first built a report. A forked child inherits it."""
    return os.getpid()


def _as_records(value: Any) -> Any:
    if isinstance(value, dict):
        return Record({name: _as_records(item) for name, item in value.items()})
    return [_as_records(item) for item in value] if isinstance(value, list) else value
