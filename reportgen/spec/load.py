"""Reading a spec from YAML or a mapping, and pointing errors at its lines."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, MappingNode, SequenceNode
from ruamel.yaml.error import YAMLError

from reportgen import limits
from reportgen.encoding import detect_encoding
from reportgen.errors import InputError, Key, SpecError
from reportgen.spec.convert import to_output, to_spec
from reportgen.spec.schema import Output, Spec

_DATA_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".sav", ".dta", ".sas7bdat", ".gz")


@dataclass(frozen=True)
class Origin:
    """Where a spec came from. `path` is None for a mapping."""

    path: Path | None = None
    lines: Mapping[Key, int] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        """What the spec's paths are relative to."""
        return self.path.parent if self.path else Path()

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        """Put the file and line in front of any error that points at a key."""
        try:
            yield
        except InputError as error:
            if self.path is None or error.key is None:
                raise
            known = (error.key[:depth] for depth in range(len(error.key), 0, -1))
            line = next((self.lines[key] for key in known if key in self.lines), None)
            place = f"{self.path}, line {line}" if line else self.path
            raise type(error)(f"{place}: {error}") from None


def load_spec(source: str | os.PathLike[str] | Mapping[str, Any]) -> tuple[Spec, Origin]:
    if isinstance(source, Mapping):
        return to_spec(source), Origin()
    lines: dict[Key, int] = {}
    origin = Origin(Path(source), lines)
    with origin.locating_errors():
        return to_spec(_Tree(lines).build(_parse(Path(source)), ())), origin


def load_output(source: Path | Mapping[str, Any]) -> Output:
    """Where a spec that may be faulty sends its files; the defaults, if that cannot be read either."""
    try:
        return to_output(source if isinstance(source, Mapping) else _Tree({}).build(_parse(source), ()))
    except SpecError:
        return Output()


def _parse(path: Path) -> Any:
    if path.suffix.lower() in _DATA_SUFFIXES:
        raise SpecError(
            "This is data, not a spec. Write one with `reportgen init`, or use --data, -y and -x.", ()
        )
    try:
        with path.open("rb") as file:
            raw = file.read(limits.SPEC_BYTES + 1)
    except OSError as error:
        raise SpecError(f"Cannot read the spec: {error.strerror}. Check the path.", ()) from None
    encoding = detect_encoding(raw)
    if len(raw) > limits.SPEC_BYTES or encoding is None:
        raise SpecError(
            f"A spec is YAML text of at most {limits.SPEC_BYTES // 1024} kB. For data, use --data.",
            (),
        )
    try:
        node = YAML(typ="safe", pure=True).compose(raw.decode(encoding))
    except RecursionError:
        raise _too_deep(()) from None
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        problem = getattr(error, "problem", None) or "it holds characters that YAML does not allow"
        raise SpecError(
            f"{place}: This is not valid YAML: {problem}. Indent with spaces, and put quotes around "
            "text that holds a colon or starts with a symbol."
        ) from None
    if node is None:
        raise SpecError("The spec is empty. It needs 'data', 'response' and 'predictors'.", ())
    return node


def _too_deep(key: Key) -> SpecError:
    return SpecError(f"The spec nests more than {limits.SPEC_DEPTH} levels deep. Flatten it.", key)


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
            raise SpecError(f"With its aliases, the spec holds over {limits.SPEC_VALUES:,} values.", key)
        if isinstance(node, MappingNode):
            return self._mapping(node, key, depth + 1)
        if isinstance(node, SequenceNode):
            self._lines.update({(*key, i): item.start_mark.line + 1 for i, item in enumerate(node.value)})
            return [self.build(item, (*key, i), depth + 1) for i, item in enumerate(node.value)]
        # A level may be called "null" or "NULL"; only an empty value is no value.
        return None if node.value == "" and not node.style else node.value

    def _mapping(self, node: MappingNode, key: Key, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for name_node, value in node.value:
            name = name_node.value
            if not isinstance(name, str):
                raise SpecError("A key must be a name, not a list or a mapping.", key)
            if name == "<<" and isinstance(value, MappingNode):
                merged |= self.build(value, key, depth)
                continue
            earlier = self._lines.get((*key, name))
            self._lines[*key, name] = name_node.start_mark.line + 1
            if name in own:
                raise SpecError(f"'{name}' is already given on line {earlier}. Keep one.", (*key, name))
            own[name] = self.build(value, (*key, name), depth)
        return merged | own
