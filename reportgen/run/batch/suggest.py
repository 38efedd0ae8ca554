"""`reportgen suggest`: one spec, with its remedies applied."""

from msgspec.structs import replace

from reportgen.data.bind.groups import Groups
from reportgen.data.load import load, load_groups
from reportgen.data.table import Table
from reportgen.document.narrator import voice_for
from reportgen.document.suggested_spec import suggested_yaml
from reportgen.run import pipeline
from reportgen.run.batch.events import Failed
from reportgen.run.batch.request import BatchRequest
from reportgen.run.batch.specs import load_specs


def suggest_spec(request: BatchRequest) -> str:
    """For a spec with `each`, the remedies are those of its largest group."""
    (loaded,) = load_specs(request)
    if isinstance(loaded, Failed):
        raise loaded.error
    spec, folder = loaded.spec, loaded.origin.folder
    with loaded.origin.locating_errors():
        table = (
            _largest(load_groups(spec, folder, loaded.data)) if spec.each else load(spec, folder, loaded.data)
        )
        result = pipeline.analyse(table, None, pipeline.run_date())
        whole = replace(table.plan.spec, data=str(loaded.data) if loaded.data else spec.data)
        return suggested_yaml(voice_for(result, loaded.words), result, whole)


def _largest(groups: Groups) -> Table:
    return max(map(groups.table, groups.names), key=lambda table: len(table.dataset))
