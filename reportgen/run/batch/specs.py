"""Loading the specs of a request, each with its wording, its look and its output folder."""

import os
from collections.abc import Collection, Iterator, Sequence
from functools import reduce
from operator import or_
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.table import Table
from reportgen.errors import InputError, ReportgenError, SpecError
from reportgen.language.words import Words
from reportgen.messages import Message, joined
from reportgen.output.files.inputs import Inputs, named_inputs, spec_inputs
from reportgen.output.files.names import folder_names
from reportgen.output.files.output_folder import OutputFolder
from reportgen.output.files.writing import real_path
from reportgen.output.formats import FILE_NAMES, INDEX_NAMES, PREDICTIONS
from reportgen.output.look import Look
from reportgen.run.batch.events import Failed
from reportgen.run.batch.request import BatchRequest, SpecSource
from reportgen.run.pipeline import load_style
from reportgen.run.reading import GroupTables, SharedReading
from reportgen.spec.load import Origin, load_output, load_spec
from reportgen.spec.questions import question_names
from reportgen.spec.schema import Format, Output, Spec


class LoadedSpec(Struct, frozen=True, eq=False):
    """A spec with the request's options applied, ready to run."""

    name: str
    spec: Spec
    origin: Origin
    data: Path | None
    folder: Path
    words: Words
    look: Look
    inputs: Inputs  # of every spec in the request
    reading: SharedReading
    questions: tuple["LoadedSpec", ...] = ()  # with any, it has only an index of its own
    question: str | None = None  # its name, if it is one

    def table(self) -> Table:
        return self.reading.table(self.origin.question or 0)

    def groups(self) -> GroupTables:
        return self.reading.groups(self.origin.question or 0)

    def failed(self, error: Exception) -> Failed:
        return Failed(self.name, None, self.folder, error, None, self.wants_junit, self.question)

    @property
    def wants_junit(self) -> bool:
        return "junit" in self.spec.output.formats


def load_specs(request: BatchRequest) -> list[LoadedSpec | Failed]:
    """Every spec of the request, in order, or the reason why it cannot run."""
    specs: list[LoadedSpec | Failed] = []
    for name, source, out in _sources(request):
        try:
            specs.append(_load(request, name, source, out))
        except ReportgenError as error:
            specs.append(_failed(request, name, source, out, error))
    inputs = reduce(
        or_, (loaded.inputs for loaded in specs if isinstance(loaded, LoadedSpec)), request_inputs(request)
    )
    owners: dict[Path, str] = {}
    return [
        _with_folder_checked(_protecting(loaded, inputs), owners)
        if isinstance(loaded, LoadedSpec)
        else loaded
        for loaded in specs
    ]


def reports_of(loaded: LoadedSpec | Failed) -> Sequence[LoadedSpec | Failed]:
    """Its questions, or else itself."""
    return loaded.questions if isinstance(loaded, LoadedSpec) and loaded.questions else [loaded]


def index_names(formats: Collection[Format]) -> list[str]:
    return [name for format, name in INDEX_NAMES.items() if format in ("html", *formats)]


def all_failed(request: BatchRequest, error: Exception) -> list[Failed]:
    """A failure for each spec, for an error that stops the whole request."""
    return [_failed(request, name, source, out, error) for name, source, out in _sources(request)]


def request_language(request: BatchRequest) -> str | None:
    """The language for an error that stops the whole request: that of its first spec."""
    try:
        return load_spec(request.specs[0], request.language)[1].language
    except ReportgenError as error:
        return error.language


def request_inputs(request: BatchRequest) -> Inputs:
    """The files that the request itself names."""
    return reduce(or_, (named_inputs(source, request.data) for source in request.specs))


def _sources(request: BatchRequest) -> Iterator[tuple[str, SpecSource, Path | None]]:
    """Each spec's name and source, and the folder that the request gives it."""
    names = _distinct_names(request)
    subfolders = folder_names(list(names))
    for name, source in names.items():
        yield name, source, request.out / subfolders[name] if request.out and len(names) > 1 else request.out


def _distinct_names(request: BatchRequest) -> dict[str, SpecSource]:
    """A name for each spec: its file's stem; if those repeat, its folder's name, or else its path."""
    paths = {Path(os.path.abspath(source)): source for source in request.specs if isinstance(source, Path)}  # noqa: PTH100
    if not paths:
        return {request.data.stem if request.data else "report": request.specs[0]}
    common = os.path.commonpath([path.parent for path in paths])
    by_stem, by_folder = ([path.stem for path in paths], [path.parent.name for path in paths])
    by_path = [path.relative_to(common).as_posix() for path in paths]
    names = next(names for names in (by_stem, by_folder, by_path) if len(set(names)) == len(paths))
    return dict(zip(names, paths.values(), strict=True))


def _load(request: BatchRequest, name: str, source: SpecSource, out: Path | None) -> LoadedSpec:
    spec, origin = load_spec(source, request.language)
    spec = _with_options(spec, request)
    reading = SharedReading(spec.questions or [spec], origin.folder, request.data)
    folder = out or _own_folder(name, source, spec.output)

    def loaded(spec: Spec, origin: Origin, folder: Path, question: str | None = None) -> LoadedSpec:
        words, look = _style(spec, origin, request)
        inputs = spec_inputs(spec, origin, look)
        return LoadedSpec(
            name, spec, origin, request.data, folder, words, look, inputs, reading, (), question
        )

    whole = loaded(spec, origin, folder)
    questions = tuple(
        loaded(spec.questions[i], replace(origin, question=i), folder / subfolder, question)
        for i, (question, subfolder) in enumerate(folder_names(question_names(spec.questions)).items())
    )
    inputs = reduce(or_, (question.inputs for question in questions), whole.inputs)
    return replace(whole, questions=questions, inputs=inputs)


def _with_options(spec: Spec, request: BatchRequest) -> Spec:
    output = replace(spec.output, formats=tuple(dict.fromkeys(request.formats or spec.output.formats)))
    questions = tuple(_with_options(question, request) for question in spec.questions)
    return replace(spec, language=request.language or spec.language, output=output, questions=questions)


def _protecting(loaded: LoadedSpec, inputs: Inputs) -> LoadedSpec:
    questions = tuple(_protecting(question, inputs) for question in loaded.questions)
    return replace(loaded, inputs=inputs, questions=questions)


def _style(spec: Spec, origin: Origin, request: BatchRequest) -> tuple[Words, Look]:
    with origin.locating_errors():
        try:
            return load_style(spec, origin.folder)
        except SpecError as error:
            if request.language and error.key == ("language",):
                raise InputError(joined(": ", ["--language", error.message])) from None
            raise


def _failed(
    request: BatchRequest, name: str, source: SpecSource, out: Path | None, error: Exception
) -> Failed:
    output = load_output(source)
    wants_junit = "junit" in (request.formats or output.formats)
    return Failed(name, None, out or _own_folder(name, source, output), error, wants_junit=wants_junit)


def _own_folder(name: str, source: SpecSource, output: Output) -> Path:
    """The output folder when the request gives none."""
    base, stem = (source.parent, source.stem) if isinstance(source, Path) else (Path(), name)
    return base / (output.folder or Path("out", stem))


def _with_folder_checked(loaded: LoadedSpec, owners: dict[Path, str]) -> LoadedSpec | Failed:
    """The spec, or a failure if another uses its folder or it would replace a protected file."""
    try:
        with loaded.origin.locating_errors():
            owner = owners.setdefault(real_path(loaded.folder), loaded.name)
            if owner != loaded.name:
                message = Message(
                    "'{owner}' already uses '{folder}'. Give each spec its own folder.",
                    owner=owner,
                    folder=loaded.folder,
                )
                raise SpecError(message, ("output", "folder"))
            for one in (loaded, *loaded.questions):
                OutputFolder(one.folder, one.inputs).check(_file_names(one.spec))
    except ReportgenError as error:
        return loaded.failed(error)
    return loaded


def _file_names(spec: Spec) -> list[str]:
    formats = spec.output.formats
    if spec.questions:
        return index_names(formats)
    names = index_names(formats) if spec.each else [FILE_NAMES[format] for format in formats]
    return [*names, PREDICTIONS] if spec.predict_file else names
