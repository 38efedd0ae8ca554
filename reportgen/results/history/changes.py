"""What is new since the earlier runs, and whether it is more than noise."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace
from scipy import special

from reportgen.checks.engine.latest import has_unusual_latest
from reportgen.inference.estimates import Estimate
from reportgen.inference.inference import Inference
from reportgen.results.history.own_runs import own_runs
from reportgen.results.history.snapshot import Figure, History, Question, Snapshot, Status, ask_again
from reportgen.results.history.tally import rows_gone

# The chance of a false alarm in one run: for the headline's figure, and for all the others together.
_NEW_ROWS_ALARM = (0.014, 0.002)
_DRIFT_ALARM = (0.003, 0.001)
_RECENT_RUNS = 12  # a warning on the edge comes and goes; a verdict seen this lately is not news
_LEAST_NEW_ROWS = 5  # fewer point to no figure of their own
_ROUNDING = 1e-9
# The parts of a spec that can alter the answer. The others only alter how it is told or sent.
_SUBSTANTIVE_KEYS = (
    "response",
    "predictors",
    "time",
    "model.",
    "rows.keep",
    "rows.exclude",
    "study.focus",
    "columns",
    "data.query",
)


class Move(Struct, frozen=True):
    """One figure, then and now."""

    before: Figure
    after: Figure
    since: datetime
    p_value: float
    is_headline: bool
    beyond_noise: bool
    new_rows: Estimate | None  # the figure that the added rows point to, if rows were only added


class TrailPoint(Struct, frozen=True):
    """Today's headline figure as one run saw it."""

    run: Snapshot
    value: float
    low: float
    high: float


class Changes(Struct, frozen=True):
    status: Status
    previous: Snapshot
    since: datetime  # the previous run; for the same data, the first run that saw it
    rows_added: int
    rows_gone: int  # removed or edited. When neither count is zero, both are estimates
    moves: tuple[Move, ...]  # against the previous run; empty if none can be compared
    drift: tuple[Move, ...]  # beyond noise since the last change, though not since the previous run
    warnings_added: tuple[str, ...]
    warnings_gone: tuple[str, ...]
    spec_keys: tuple[str, ...]  # those that differ
    spec_matters: bool
    trail: tuple[TrailPoint, ...]  # oldest first, today's last
    damaged: tuple[str, ...]
    repeated: "Changes | None" = None  # for the same data: the news of the last run that had any

    @property
    def is_forecast(self) -> bool:
        return self.trail[-1].run.is_forecast

    @property
    def has_accident(self) -> bool:
        """Whether the newest period is unusual, and so is the likely cause of any move."""
        return has_unusual_latest(self.trail[-1].run.warnings)

    @property
    def moved(self) -> tuple[Move, ...]:
        """The figures that moved by more than noise, the plainest first."""
        moved = [move for move in self.moves if move.beyond_noise] or self.drift
        return tuple(sorted(moved, key=lambda move: move.p_value))


def compare(now: Snapshot, inference: Inference, history: History) -> Changes | None:
    """Today's run against the same spec's earlier ones. None if there are none."""
    runs = own_runs(history.runs, now)
    if not runs:
        return None
    changes = _against(runs, now, inference, history.damaged)
    if changes.status != "same_data":
        return changes
    # A retried job replaces the report, so it must not lose the news that the report held.
    last = len(runs) - 1
    while last and _is_rerun(runs[last], runs[last - 1]):
        last -= 1
    repeated = _against(runs[:last], runs[last], inference, ()) if last else None
    return replace(changes, repeated=repeated if repeated and repeated.status != "same_data" else None)


def _is_rerun(run: Snapshot, previous: Snapshot) -> bool:
    is_alike = (run.spec, run.verdict) == (previous.spec, previous.verdict)
    return _same_data(run, previous) and (run.status == "same_data" or is_alike)


def _against(
    runs: Sequence[Snapshot], now: Snapshot, inference: Inference, damaged: tuple[str, ...]
) -> Changes:
    previous = runs[-1]
    # Another model may read other columns, and then only the counts can be compared.
    is_same_model = previous.model == now.model
    gone = rows_gone(previous.tally, now.tally) if is_same_model else max(previous.rows - now.rows, 0)
    spec_keys = tuple(sorted({key for key, _ in previous.spec.items() ^ now.spec.items()}))
    spec_matters = not is_same_model or any(key.startswith(_SUBSTANTIVE_KEYS) for key in spec_keys)
    same_data = _same_data(previous, now)
    moves = _moves(previous, now, inference, _NEW_ROWS_ALARM)
    moved = any(move.beyond_noise for move in moves)
    anchor = next((run for run in reversed(runs) if run.status == "changed"), runs[0])
    could_drift = not (moved or same_data or spec_matters or _same_data(anchor, previous))
    since_anchor = _moves(anchor, now, inference, _DRIFT_ALARM) if could_drift else ()
    drift = tuple(move for move in since_anchor if move.beyond_noise)
    verdict_is_news = now.verdict != previous.verdict and (
        "unreliable" in (now.verdict, previous.verdict)
        or all(run.verdict != now.verdict for run in runs[-_RECENT_RUNS:])
    )
    # With no moves, nothing could be compared, as when a column has become a category.
    is_news = moved or bool(drift) or verdict_is_news or spec_matters or not (moves or now.is_forecast)
    status: Status = "changed" if is_news else "same_data" if same_data else "steady"
    return Changes(
        status=status,
        previous=previous,
        since=_first_with_same_data(runs).date if status == "same_data" else previous.date,
        rows_added=max(now.rows - previous.rows + gone, 0),
        rows_gone=gone,
        moves=moves,
        drift=drift,
        warnings_added=tuple(code for code in now.warnings if code not in previous.warnings),
        warnings_gone=tuple(code for code in previous.warnings if code not in now.warnings),
        spec_keys=spec_keys,
        spec_matters=spec_matters,
        trail=tuple(_trail([*runs, replace(now, status=status)])),
        damaged=damaged,
    )


def _same_data(one: Snapshot, other: Snapshot) -> bool:
    return one.sha256 == other.sha256


def _first_with_same_data(runs: Sequence[Snapshot]) -> Snapshot:
    first = len(runs) - 1
    while first and _same_data(runs[first - 1], runs[-1]):
        first -= 1
    return runs[first]


def _moves(
    earlier: Snapshot, now: Snapshot, inference: Inference, alarm: tuple[float, float]
) -> tuple[Move, ...]:
    if earlier.model != now.model or now.is_forecast:
        return ()
    gone = rows_gone(earlier.tally, now.tally)
    shared, is_appended = (
        (earlier.rows - gone) / min(earlier.rows, now.rows),
        gone == 0 and now.rows >= earlier.rows + _LEAST_NEW_ROWS,
    )
    pairs = _tracked_pairs(earlier, now) if now.tracked else list(ask_again(earlier, inference))
    moves = []
    for before, after in pairs:
        noise = _noise(before, after, min(shared, 1.0))
        noise = max(
            noise, _ROUNDING * (abs(before.value) + (1 if before.name else inference.working.baseline_sd))
        )
        p_value = 2 * float(special.stdtr(earlier.df, -abs(after.value - before.value) / noise))
        is_headline = after is now.tracked[0] if now.tracked else before is earlier.figures[0]
        threshold = alarm[0] if is_headline else alarm[1] / max(len(pairs) - 1, 1)
        new_rows = (
            _implied(before, after, noise * inference.critical) if is_appended and not before.name else None
        )
        moves.append(Move(before, after, earlier.date, p_value, is_headline, p_value < threshold, new_rows))
    return _without_wild_figures(moves, has_unusual_latest(now.warnings))


def _without_wild_figures(moves: Sequence[Move], has_accident: bool) -> tuple[Move, ...]:
    """New rows that are all too high or too low tilt every slope, and would point to an absurd one."""
    level = min((move.p_value for move in moves if move.after.question is None), default=1.0)
    return tuple(
        replace(move, new_rows=None)
        if has_accident or (move.after.question and level <= move.p_value)
        else move
        for move in moves
    )


def _tracked_pairs(earlier: Snapshot, now: Snapshot) -> list[tuple[Figure, Figure]]:
    then = {figure.name: figure for figure in earlier.tracked}
    return [(then[figure.name], figure) for figure in now.tracked if figure.name in then]


def _noise(before: Figure, after: Figure, shared: float) -> float:
    """The standard error of the move, when the smaller run shares this part of its rows with the other.

    Shared rows cancel out. If rows were only added, the variance is the earlier less the later one
    (Hausman), and the move is a test of the new rows against the earlier fit. If none are shared, it is
    their sum.
    """
    smaller, larger = sorted([before.unit_variance, after.unit_variance])
    unit_variance = larger - smaller + 2 * smaller * (1 - shared)
    # The scatter and the kind of errors are the earlier fit's, since a real change widens today's.
    return before.std_error * math.sqrt(unit_variance / before.unit_variance)


def _implied(before: Figure, after: Figure, reach: float) -> Estimate | None:
    """Today's figure is the mean of the earlier one and the new rows', weighted by their precision."""
    weight = 1 - after.unit_variance / before.unit_variance
    if weight < _ROUNDING:
        return None
    value = before.value + (after.value - before.value) / weight
    return Estimate(value, math.nan, value - reach / weight, value + reach / weight, math.nan)


def _trail(runs: Sequence[Snapshot]) -> Iterator[TrailPoint]:
    today = runs[-1]
    if today.tracked:
        for run in (run for run in runs if run.model == today.model):
            own = (figure for figure in run.tracked if figure.name == today.tracked[0].name)
            yield from (TrailPoint(run, figure.value, figure.low, figure.high) for figure in own)
        return
    wanted = today.figures[0].question
    assert wanted is not None
    for run in runs:
        for figure in run.figures if run.model == today.model else ():
            if figure.question and (scale := rescaling(figure.question, wanted)):
                yield TrailPoint(run, scale * figure.value, scale * figure.low, scale * figure.high)
                break


def rescaling(asked: Question, wanted: Question) -> float | None:
    """What turns the answer to one question into the answer to another, as when the step has changed."""
    if (asked.variable, asked.shape) != (wanted.variable, wanted.shape):
        return None
    if wanted.shape in ("curve", "category"):
        return 1.0 if asked == wanted else None
    scale = math.log if wanted.shape == "ratio" else float
    wanted_step, asked_step = (scale(float(q.end)) - scale(float(q.start)) for q in (wanted, asked))
    return wanted_step / asked_step if asked_step else None
