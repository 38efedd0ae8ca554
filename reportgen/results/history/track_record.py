"""Setting what earlier runs foretold beside what came."""

from msgspec.structs import replace

from reportgen.analyses.registry import ANALYSES
from reportgen.results.history.own_runs import own_runs
from reportgen.results.history.snapshot import History
from reportgen.results.result import Result


def with_track_record(result: Result, history: History | None) -> Result:
    """Today's forecast is stored with the run, for a later one to check."""
    for one in ANALYSES:
        figures = result.analyses[one.name]
        if one.track_record and figures is not None and history and result.snapshot:
            runs = own_runs(history.runs, result.snapshot)
            earlier = [(run.date, run.forecast) for run in runs if run.forecast]
            checked, stored = one.track_record(figures, result.table, earlier)
            snapshot = replace(result.snapshot, forecast=stored)
            return replace(result, analyses={**result.analyses, one.name: checked}, snapshot=snapshot)
    return result
