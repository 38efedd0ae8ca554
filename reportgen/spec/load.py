"""Reading a spec from YAML or a mapping, and pointing errors at its lines."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec import Struct, structs
from msgspec.structs import replace
from ruamel.yaml import YAML, MappingNode, SequenceNode
from ruamel.yaml.error import YAMLError

from reportgen import limits
from reportgen.encoding import detect_encoding
from reportgen.errors import InputError, Key, ModelError, SpecError, errors_in
from reportgen.messages import Message, from_library, joined
from reportgen.spec.convert import questions_in, to_output, to_sections, to_spec
from reportgen.spec.questions import inherited, lines_of
from reportgen.spec.schema import Output, Spec
from reportgen.spec.term_grammar import rejoined

_DATA_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".sav", ".dta", ".sas7bdat", ".gz")
_LANGUAGE_LINE = re.compile(r"""^(?:language|\s*"language") *: *["']?(\w+)""", re.MULTILINE)


class Origin(Struct, frozen=True):
    """Where a spec came from. `path` is None for a mapping."""

    path: Path | None = None
    lines: Mapping[Key, int] = {}
    language: str | None = None  # of its errors
    question: int | None = None  # among the spec's, from 0

    @property
    def folder(self) -> Path:
        """What the spec's paths are relative to."""
        return self.path.parent if self.path else Path()

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        """Have errors shown in the spec's language, after the file and line of any key that they point at."""
        with errors_in(self.language):
            try:
                yield
            except InputError as error:
                place = self._place_of(error)
                if place is None:
                    raise
                raise type(error)(joined(": ", [place, error.message])) from None

    def _place_of(self, error: InputError) -> str | None:
        key = error.key
        if self.question is not None and (key is not None or isinstance(error, ModelError)):
            if self.path is None:
                return Message("Question {number}", number=self.question + 1)
            own, above = lines_of(self.lines, self.question, key or ())
            place = _place(self.path, own)
            return Message("{place}, which inherits line {line}", place=place, line=above) if above else place
        if self.path is None or key is None:
            return None
        known = (key[:depth] for depth in range(len(key), 0, -1))
        return _place(self.path, next((self.lines[key] for key in known if key in self.lines), None))


def load_spec(
    source: str | os.PathLike[str] | Mapping[str, Any], language: str | None = None
) -> tuple[Spec, Origin]:
    """`language` stands in for the spec's own, in errors. A faulty spec's is taken from what can be read."""
    if isinstance(source, Mapping):
        origin = Origin(language=language or str(source.get("language", "en")))
        with origin.locating_errors():
            return _with_questions(source, origin), origin
    lines: dict[Key, int] = {}
    path = Path(source)
    origin = Origin(path, lines, language)
    with origin.locating_errors():
        text = _read(path)
    written = _LANGUAGE_LINE.search(text)
    with replace(origin, language=language or (written[1] if written else None)).locating_errors():
        node = _parse(text, path)
    origin = replace(origin, language=language or _language_of(node))
    with origin.locating_errors():
        spec = _with_questions(_Tree(lines).build(node, ()), origin)
    return spec, replace(origin, language=language or spec.language)


def _with_questions(tree: object, origin: Origin) -> Spec:
    """Each question is a whole spec. The one above them need not be: it is never fitted."""
    top, listed = questions_in(tree)
    if not listed:
        return _converted(top)
    frame = to_sections({"response": "", "predictors": [""]} | top)
    questions = []
    for number, own in enumerate(listed):
        with replace(origin, question=number).locating_errors():
            question = _converted(inherited(top, own))
        questions.append(structs.replace(question, output=structs.replace(question.output, folder=None)))
    return structs.replace(frame, questions=tuple(questions))


def _converted(keys: Mapping[str, object]) -> Spec:
    spec = to_spec(keys)
    return structs.replace(spec, predictors=rejoined(spec.predictors))


def load_output(source: Path | Mapping[str, Any]) -> Output:
    """Where a spec that may be faulty sends its files; the defaults, if that cannot be read either."""
    try:
        return to_output(
            source if isinstance(source, Mapping) else _Tree({}).build(_parse(_read(source), source), ())
        )
    except SpecError:
        return Output()


def _place(path: Path, line: int | None) -> str:
    return Message("{path}, line {line}", path=path, line=line) if line else str(path)


def _language_of(node: Any) -> str | None:
    entries = node.value if isinstance(node, MappingNode) else ()
    return next((str(value.value) for name, value in entries if name.value == "language"), None)


def _read(path: Path) -> str:
    if path.suffix.lower() in _DATA_SUFFIXES:
        raise SpecError(
            Message("This is data, not a spec. Write one with `reportgen init`, or use --data, -y and -x."),
            (),
        )
    try:
        with path.open("rb") as file:
            raw = file.read(limits.SPEC_BYTES + 1)
    except OSError as error:
        raise SpecError(
            Message("Cannot read the spec: {cause}. Check the path.", cause=from_library(error.strerror)), ()
        ) from None
    encoding = detect_encoding(raw)
    if len(raw) > limits.SPEC_BYTES or encoding is None:
        raise SpecError(
            Message(
                "A spec is YAML text of at most {limit} kB. For data, use --data.",
                limit=limits.SPEC_BYTES // 1024,
            ),
            (),
        )
    return raw.decode(encoding)


def _parse(text: str, path: Path) -> Any:
    try:
        node = YAML(typ="safe", pure=True).compose(text)
    except RecursionError:
        raise _too_deep(()) from None
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = _place(path, mark.line + 1 if mark else None)
        problem = from_library(getattr(error, "problem", "") or "") or Message(
            "it holds characters that YAML does not allow"
        )
        raise SpecError(
            Message(
                "{place}: This is not valid YAML: {problem}. Indent with spaces, and put quotes around text "
                "that holds a colon or starts with a symbol.",
                place=place,
                problem=problem,
            )
        ) from None
    if node is None:
        raise SpecError(Message("The spec is empty. It needs 'data', 'response' and 'predictors'."), ())
    return node


def _too_deep(key: Key) -> SpecError:
    return SpecError(
        Message("The spec nests more than {limit} levels deep. Flatten it.", limit=limits.SPEC_DEPTH), key
    )


def _lines_of_words(node: Any) -> Iterator[int]:
    """For a fault inside a query. YAML may fold its lines, but keeps its words."""
    start, is_block = node.start_mark, node.style in ("|", ">")
    lines = start.buffer[start.pointer : node.end_mark.pointer].split("\n")
    for number, line in enumerate(lines[is_block:], start.line + 1 + is_block):
        yield from [number] * len(line.split())


class _Tree:
    """Turns YAML nodes into mappings, lists and text as typed, noting each key's line."""

    def __init__(self, lines: dict[Key, int]) -> None:
        self._lines = lines
        self._values = 0

    def build(self, node: Any, key: Key, depth: int = 0) -> Any:
        self._values += 1
        if depth > limits.SPEC_DEPTH:
            raise _too_deep(key)
        if self._values > limits.SPEC_VALUES:
            raise SpecError(
                Message("With its aliases, the spec holds over {limit:,} values.", limit=limits.SPEC_VALUES),
                key,
            )
        if isinstance(node, MappingNode):
            return self._mapping(node, key, depth + 1)
        if isinstance(node, SequenceNode):
            self._lines.update({(*key, i): item.start_mark.line + 1 for i, item in enumerate(node.value)})
            return [self.build(item, (*key, i), depth + 1) for i, item in enumerate(node.value)]
        if key[-2:] == ("data", "query"):
            self._lines.update({(*key, i): line for i, line in enumerate(_lines_of_words(node))})
        # A level may be called "null" or "NULL"; only an empty value is no value.
        return None if node.value == "" and not node.style else node.value

    def _mapping(self, node: MappingNode, key: Key, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for name_node, value in node.value:
            name = name_node.value
            if not isinstance(name, str):
                raise SpecError(Message("A key must be a name, not a list or a mapping."), key)
            if name == "<<" and isinstance(value, MappingNode):
                merged |= self.build(value, key, depth)
                continue
            earlier = self._lines.get((*key, name))
            self._lines[*key, name] = name_node.start_mark.line + 1
            if name in own:
                raise SpecError(
                    Message(
                        "'{name}' is already given on line {earlier}. Keep one.", name=name, earlier=earlier
                    ),
                    (*key, name),
                )
            own[name] = self.build(value, (*key, name), depth)
        return merged | own
