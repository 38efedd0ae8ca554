"""`reportgen suggest`: one spec, with its remedies applied."""

import textwrap

from msgspec.structs import replace

from reportgen.data.table import Table
from reportgen.document.narrator import voice_for
from reportgen.document.suggested_spec import comment, suggested_yaml
from reportgen.run import pipeline
from reportgen.run.batch.events import Failed
from reportgen.run.batch.request import BatchRequest
from reportgen.run.batch.specs import LoadedSpec, load_specs
from reportgen.run.reading import GroupTables
from reportgen.spec.record import as_plain_data
from reportgen.spec.schema import AUTHORS_KEYS, DataSource
from reportgen.spec.write import as_yaml

_KEYS_OF_AN_INDEX = ("title", *AUTHORS_KEYS, "language", "output")


def suggest_spec(request: BatchRequest) -> str:
    """With `each`, the remedies are those of its largest group. A question is written out whole."""
    (loaded,) = load_specs(request)
    if isinstance(loaded, Failed):
        raise loaded.error
    has_mail = any(one.spec.send for one in (loaded, *loaded.questions))
    note = comment(loaded.words("suggest.send")) if has_mail else []
    if not loaded.questions:
        return "\n".join([*note, _suggested(loaded)])
    above = as_plain_data(loaded.spec)
    lines = [f"{key}: {as_yaml(above[key])}" for key in _KEYS_OF_AN_INDEX if key in above]
    questions = (f"  -\n{textwrap.indent(_suggested(question), '    ')}" for question in loaded.questions)
    return "\n".join([*note, *lines, "questions:", *questions])


def _suggested(loaded: LoadedSpec) -> str:
    with loaded.origin.locating_errors():
        table = _largest(loaded.groups()) if loaded.spec.each else loaded.table()
        result = pipeline.analyse(table, None, pipeline.run_date())
        whole = replace(table.plan.spec, data=_data_read(loaded))
        return suggested_yaml(voice_for(result, loaded.words), result, replace(whole, send=None))


def _data_read(loaded: LoadedSpec) -> str | DataSource | None:
    """--data takes the place of a path, or of a database. The other keys of a file still apply."""
    data = loaded.spec.data
    if not loaded.data:
        return data
    is_file = isinstance(data, DataSource) and not data.url
    return replace(loaded.spec.source, path=str(loaded.data)) if is_file else str(loaded.data)


def _largest(groups: GroupTables) -> Table:
    return max(map(groups.table, groups.names), key=lambda table: len(table.dataset))
