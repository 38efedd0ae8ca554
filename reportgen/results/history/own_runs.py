"""Which of the runs in a history folder are one spec's, since several specs may share the folder."""

from collections.abc import Sequence

from reportgen.results.history.snapshot import Snapshot


def own_runs(runs: Sequence[Snapshot], now: Snapshot) -> list[Snapshot]:
    """The runs made from today's spec file, and those of no known file that fit its contents."""
    file = now.spec_file or next((run.spec_file for run in reversed(runs) if run.spec == now.spec), None)
    ours = {_contents(run) for run in (*runs, now) if run is now or (file and run.spec_file == file)}
    taken = {_contents(run) for run in runs if run.spec_file not in (None, file)}
    unclaimed = [run for run in runs if run.spec_file is None]
    first = next((i for i, run in enumerate(unclaimed) if _contents(run) in ours), len(unclaimed))
    # An earlier version of this spec stopped running when this one began. Another spec went on.
    taken |= set(map(_contents, unclaimed[first:]))
    ours |= {_contents(run) for run in unclaimed if _response(run) == _response(now)} - taken
    return [run for run in runs if (run.spec_file == file if run.spec_file else _contents(run) in ours)]


def _contents(run: Snapshot) -> frozenset[tuple[str, str]]:
    return frozenset(run.spec.items())


def _response(run: Snapshot) -> str | None:
    return run.spec.get("response")
