"""A proposed spec as YAML, with its reasons as comments."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from reportgen.data.column_names import is_treatment_name
from reportgen.data.survey import Survey, survey
from reportgen.document.suggested_spec import comment
from reportgen.language.words import Words
from reportgen.messages import redact, translate
from reportgen.run.starter.columns import Doubt
from reportgen.run.starter.proposal import Proposal, propose
from reportgen.spec.header import Header
from reportgen.spec.term_grammar import parse_entry
from reportgen.spec.transforms import IDENTITY, LINE
from reportgen.spec.write import quoted

_MOST_COLUMNS_LISTED = 20
_ROLES: Mapping[Doubt, str] = {
    "id": "id",
    "counter": "id",
    "echo": "outcome",
    "sibling": "outcome",
    "sparse": "ignore",
    "constant": "ignore",
}


def starter_spec(
    path: Path, response: str | None, predictors: Sequence[str], folder: Path, language: str | None = None
) -> str:
    """A spec to be saved in `folder`. A response or predictors not given are chosen from the data."""
    words = Words(language or "en")
    found = survey(path, [*filter(None, [response]), *predictors])
    proposal = propose(found, path, response, predictors)
    writer = _StarterWriter(words, found, proposal)
    problem = proposal.problem and redact(translate(proposal.problem.message, language))
    lines = [
        *comment(words("init.lead")),
        *(comment(words("init.problem", problem=problem)) if problem else ()),
        "",
        f"# title: {words('init.title')}",
        f"language: {language}" if language else "# language: it",
        "data:",
        f"  path: {quoted(_relative(path, folder))}",
        *([f"  sheet: {quoted(found.reading.sheet)}"] if found.reading.sheet else ()),
        "",
        *writer.model(guessed_response=not response, guessed_predictors=not predictors),
        "",
        *writer.options(),
        *writer.time_and_unit(),
        *writer.variables(),
        "",
        *writer.rows(),
    ]
    return "\n".join(lines) + "\n"


class _StarterWriter:
    def __init__(self, words: Words, found: Survey, proposal: Proposal) -> None:
        self._words, self._found, self._proposal, self._spec = words, found, proposal, proposal.spec
        header, spec = Header(found.names), proposal.spec
        self._factors = {entry: parse_entry(entry, header, ()) for entry in (spec.response, *spec.predictors)}
        self._response = self._factors[spec.response][0].variable
        modelled = (factor.variable for factors in self._factors.values() for factor in factors)
        model = spec.model
        self._used = {*modelled, spec.time, spec.study.unit, *model.within, model.trials, model.exposure}
        self._roles = {
            name: doubt
            for name, doubt in proposal.doubts.items()
            if doubt in _ROLES and name not in self._used
        }

    def model(self, guessed_response: bool, guessed_predictors: bool) -> Iterator[str]:
        spec, words = self._spec, self._words
        guess = [words("init.response")] * guessed_response
        yield _line(f"response: {quoted(spec.response)}", *guess, *self._reasons(spec.response))
        yield _line(
            "predictors:", words("init.predictors.guessed" if guessed_predictors else "init.predictors")
        )
        yield from (_line(f"  - {quoted(entry)}", *self._reasons(entry)) for entry in spec.predictors)
        if others := [quoted(n) for n in self._found.kinds if n not in self._used and n not in self._roles]:
            yield from comment(words("init.others", names=words.listed(others, _MOST_COLUMNS_LISTED)))

    def _reasons(self, entry: str) -> Iterator[str]:
        factor = self._factors[entry][0]
        if (doubt := self._proposal.doubts.get(factor.variable)) in ("echo", "sibling"):
            yield self._words(f"init.role.{doubt}")
        if self._proposal.reshaped and factor.variable not in self._found.names:
            yield self._words("init.season")
        if self._proposal.reshaped and factor.transform != IDENTITY:
            yield self._words(f"init.form.{factor.transform.name}")
        if self._proposal.reshaped and factor.basis != LINE:
            yield self._words("init.form.curve")

    def options(self) -> Iterator[str]:
        if lines := list(self._options()):
            yield from ("model:", *lines, "")

    def _options(self) -> Iterator[str]:
        model, words = self._spec.model, self._words
        if model.family != "auto":
            yield _line(f"  family: {model.family}", words(f"init.family.{model.family}"))
        if model.trials:
            yield _line(f"  trials: {quoted(model.trials)}", words("init.trials"))
        if model.exposure:
            yield _line(f"  exposure: {quoted(model.exposure)}", words("init.exposure"))
        if model.within:
            yield _line(f"  within: [{', '.join(map(quoted, model.within))}]", words("init.within"))
        if model.missing == "impute":
            yield _line("  missing: impute", words("init.impute"))

    def time_and_unit(self) -> Iterator[str]:
        spec, words = self._spec, self._words
        dates = self._found.of_kind("date")
        if spec.time:
            yield _line(f"time: {quoted(spec.time)}", words("init.time"))
        elif dates:
            yield _line(f"# time: {quoted(dates[0])}", words("init.time.possible"))
        may_be_assigned = is_treatment_name(self._factors[spec.predictors[0]][0].variable)
        if spec.study.unit:
            yield from ("study:", _line(f"  unit: {quoted(spec.study.unit)}", words("init.unit")))
        elif may_be_assigned:
            yield "# study:"
        if may_be_assigned:  # only the user knows, and it allows causal words
            yield _line("#   design: experiment", words("init.experiment"))
        if spec.time or dates or spec.study.unit or may_be_assigned:
            yield ""

    def variables(self) -> Iterator[str]:
        words = self._words
        yield (
            "variables:"
            if self._spec.variables or set(self._roles.values()) - {"sibling"}
            else "# variables:"
        )
        yield _line(
            f"#   {quoted(self._response)}: {{label: {words('init.label')}, unit: kg}}", words("init.names")
        )
        for name, variable in self._spec.variables.items():
            if variable.event:
                yield _line(f"  {quoted(name)}: {{event: {quoted(variable.event[0])}}}", words("init.event"))
            else:
                yield _line(f"  {quoted(name)}: {{type: category}}", words("init.category"))
        for name, doubt in self._roles.items():
            # A look-alike may be a real rival explanation, which a role would hide.
            start = "#   " if doubt == "sibling" else "  "
            yield _line(f"{start}{quoted(name)}: {{role: {_ROLES[doubt]}}}", words(f"init.role.{doubt}"))

    def rows(self) -> Iterator[str]:
        words = self._words
        names = [name for name in self._found.of_kind("category") if name not in self._used]
        ids = [name for name, doubt in self._roles.items() if doubt == "id"]
        label = next(iter([*(name for name in ids if name in names), *ids, *names]), None)
        yield "# rows:"
        yield _line(f"#   one: {words('init.one')}", words("init.row"))
        yield f"#   many: {words('init.many')}"
        if label:
            yield _line(f"#   label: {quoted(label)}", words("init.row_label"))


def _line(text: str, *reasons: str) -> str:
    return f"{text}  # {'; '.join(reasons)}" if reasons else text


def _relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return path.resolve().as_posix()
