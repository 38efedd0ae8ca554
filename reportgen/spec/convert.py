"""From plain mappings, lists and text to a typed `Spec`, with the place of whatever is wrong."""

import math
import re
from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from reportgen import limits
from reportgen.errors import Key, SpecError, suggest
from reportgen.messages import Message, from_library
from reportgen.spec.mail import check_mail
from reportgen.spec.schema import Output, Percentage, Spec, SpecSection, fields_of

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_HINTS: Mapping[str | int, str] = {
    "negligible": Message("Write an amount above zero, or a percentage such as 2% or 0.5%"),
    "language": Message("Write its code, such as en or it"),
    "colour": Message('Write it as in "#1f5fa8"'),
    "confidence": Message("Write a share from 0.5 to under 1 with a decimal point, such as 0.95"),
    **dict.fromkeys(("max_missing", "min_r_squared", "low", "high"), Message("Write a share: 0.1 for 10%")),
}


def to_spec(tree: object) -> Spec:
    spec = to_sections(tree)
    _check_combinations(spec)
    check_mail(spec)
    return spec


def to_sections(tree: object) -> Spec:
    """With each key checked alone."""
    spec: Spec = _convert(_with_case_listed(_mapping(tree, ())), Spec, ())
    return spec


def questions_in(tree: object) -> tuple[dict[str, object], list[dict[str, object]]]:
    """The keys above the questions, and each question's own."""
    top = _mapping(tree, ())
    if "questions" not in top:
        return top, []
    given = top.pop("questions")
    if not isinstance(given, list | tuple) or not given:
        message = Message("'questions' must be a list, with a line such as `- title: …` for each question.")
        raise SpecError(message, ("questions",))
    questions = [_mapping(question, ("questions", i)) for i, question in enumerate(given)]
    for i, question in enumerate(questions):
        output = question.get("output")
        if "questions" in question or (isinstance(output, Mapping) and "folder" in output):
            key = ("questions",) if "questions" in question else ("output", "folder")
            message = Message("{key} belongs above the questions. Move it there.", key=_name(key))
            raise SpecError(message, ("questions", i, *key))
    return top, questions


def _with_case_listed(keys: dict[str, object]) -> dict[str, object]:
    """A mapping under `predict` is one case, unless it has a `path` and that is no predictor."""
    given = keys.get("predict")
    if not isinstance(given, Mapping):
        return keys
    is_file = "path" in given and not re.search(r"\bpath\b", str(keys.get("predictors")))
    return keys if is_file else keys | {"predict": [given]}


def to_output(tree: object) -> Output:
    """The `output` section alone, whatever is wrong with the rest."""
    output: Output = _convert(_mapping(tree, ()).get("output", {}), Output, ("output",))
    return output


def _convert(value: object, annotation: Any, key: Key) -> Any:
    kind = get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation
    origin = get_origin(kind)
    if value is None:
        hint = Message(" A value that starts with # needs quotes.") if key[-1:] == ("colour",) else ""
        if "columns" in key[-2:-1]:
            hint = Message(" Inside braces, an expression that holds a comma needs quotes.")
        elif key and str(key[-1]).isdigit():
            hint = Message(" If it is the end of a number, write that with a decimal point and no commas.")
        raise SpecError(
            Message("{key} has no value. Give it one, or remove it.{hint}", key=_name(key), hint=hint), key
        )
    if origin in (Union, UnionType):
        options = [option for option in get_args(kind) if option is not NoneType]
        fitting = [
            option
            for option in options
            if (_is_section(option) or get_origin(option) is dict) == isinstance(value, Mapping)
        ]
        if str in options and not isinstance(value, Mapping | list | tuple):
            fitting = [str]
        if Percentage in options and str(value).endswith("%"):
            fitting = [Percentage]
        return _convert(value, (fitting or options)[0], key)
    if _is_section(kind):
        return _section(_mapping(value, key), kind, key)
    if origin is dict:
        names, values = get_args(kind)
        return {
            _convert(name, names, (*key, name)): _convert(item, values, (*key, name))
            for name, item in _mapping(value, key).items()
        }
    if origin is tuple:
        # One item may stand without brackets.
        items = value if isinstance(value, list | tuple) else [value]
        value = [_convert(item, get_args(kind)[0], (*key, i)) for i, item in enumerate(items)]
    else:
        value = _scalar(value, kind, key)
    try:
        return msgspec.convert(value, annotation)
    except msgspec.ValidationError as error:
        problem = _HINTS.get(key[-1]) or from_library(str(error).replace("`", ""))
        raise SpecError(
            Message(
                "{key} cannot be {value}. {problem}.", key=_name(key), value=repr(value), problem=problem
            ),
            key,
        ) from None


def _is_section(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, SpecSection)


def _mapping(value: object, key: Key) -> dict[str, object]:
    if not isinstance(value, Mapping):
        raise SpecError(
            Message("{key} must be a mapping, written as `key: value` lines.", key=_name(key)), key
        )
    return {_as_typed(name): item for name, item in value.items()}


def _section(mapping: dict[str, object], kind: type[SpecSection], key: Key) -> SpecSection:
    fields = {field.encode_name: field for field in fields_of(kind)}
    for name in mapping:
        if name not in fields:
            raise SpecError(
                Message(
                    "{key} has no key '{name}'. {hint}", key=_name(key), name=name, hint=suggest(name, fields)
                ),
                (*key, name),
            )
    for name, field in fields.items():
        if field.required and name not in mapping:
            raise SpecError(Message("{key} needs the key '{name}'. Add it.", key=_name(key), name=name), key)
    return kind(**{fields[n].name: _convert(v, fields[n].type, (*key, n)) for n, v in mapping.items()})


def _as_typed(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _scalar(value: object, kind: Any, key: Key) -> object:
    if isinstance(value, Mapping | list | tuple):
        raise SpecError(
            Message("{key} must be a single value, not a list or a mapping.", key=_name(key)), key
        )
    text = _as_typed(value)
    most = limits.COMMENTARY_CHARACTERS if key == ("commentary",) else limits.TEXT_CHARACTERS
    if len(text) > most and key[-1] not in ("query", "url"):
        raise SpecError(
            Message(
                "{key} has {count:,} characters, and the limit is {most:,}. Shorten it.",
                key=_name(key)[:80],
                count=len(text),
                most=most,
            ),
            key,
        )
    if get_origin(kind) is Literal:
        choices = {choice.casefold(): choice for choice in get_args(kind)}
        if text.casefold() not in choices:
            raise SpecError(
                Message(
                    "{key} cannot be '{text}'. {hint}",
                    key=_name(key),
                    text=text,
                    hint=suggest(text, choices.values()),
                ),
                key,
            )
        return choices[text.casefold()]
    if kind is bool:
        if text.casefold() not in _BOOLEANS:
            raise SpecError(
                Message("{key} must be true or false, not '{text}'.", key=_name(key), text=text), key
            )
        return _BOOLEANS[text.casefold()]
    if kind in (int, float):
        number = to_number(text, key)
        return int(number) if kind is int and number.is_integer() else number
    return text


def to_number(text: str, key: Key) -> float:
    """A number written in the spec."""
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        hint = _HINTS.get(key[-1]) if len(key) == 2 else None
        usual = Message("Write it with a decimal point and no thousands marks, as in 1250.5")
        raise SpecError(
            Message(
                "{key} must be a number, not '{text}'. {hint}.", key=_name(key), text=text, hint=hint or usual
            ),
            key,
        )
    return number


def _name(key: Key) -> str:
    return f"'{'.'.join(part for part in key if isinstance(part, str))}'" if key else Message("The spec")


def _check_combinations(spec: Spec) -> None:
    """Refuse keys that are each valid but cannot hold together."""

    def require(holds: bool, message: Message, *key: str | int) -> None:
        if not holds:
            raise SpecError(message, key)

    model, study, source = spec.model, spec.study, spec.source
    kind = model.standard_errors
    require(
        model.lags is None or kind == "hac", Message("'lags' needs `standard_errors: hac`."), "model", "lags"
    )
    require(
        kind in ("auto", "cluster") or model.cluster is None,
        Message("'cluster' needs `standard_errors: cluster`."),
        *("model", "cluster"),
    )
    require(
        kind != "cluster" or model.cluster is not None,
        Message("Clustered errors need the column that groups the rows. Add `cluster: COLUMN`."),
        *("model", "standard_errors"),
    )
    require(not (source.path and source.url), Message("'data' takes a 'path' or a 'url', not both."), "data")
    require(bool(source.query or not source.url), Message("A database needs both 'url' and 'query'."), "data")
    require(
        bool(source.query and not source.url) or not source.tables,
        Message("'tables' are files for a 'query' to read. They need one, and cannot go with a 'url'."),
        *("data", "tables"),
    )
    taken = ["data"]
    for name, file in source.tables.items():
        message = Message("Each table needs a `path`, and a name of its own that is not `data`.")
        has_path = bool(file if isinstance(file, str) else file.path)
        require(has_path and name.strip().lower() not in ("", *taken), message, "data", "tables", name)
        taken.append(name.lower())
    require(not (study.field and study.r_squared), Message("Give 'field' or 'r_squared', not both."), "study")
    if yardstick := study.r_squared:
        require(yardstick.low < yardstick.high, Message("'low' must be below 'high'."), "study", "r_squared")
    for name, variable in spec.variables.items():
        if bounds := variable.plausible:
            message = Message("'plausible' must be [lowest, highest].")
            require(bounds[0] < bounds[1], message, "variables", name, "plausible")
    for i, exclusion in enumerate(spec.rows.exclude):
        message = Message("An exclusion needs either 'where' or 'row'.")
        require(bool(exclusion.where) != bool(exclusion.row), message, "rows", "exclude", i)
