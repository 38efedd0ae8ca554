"""The periods that are forecast, and how earlier forecasts turned out, as tables."""

import numpy as np

from reportgen.analyses.forecast.sentences import ForecastWords
from reportgen.document.blocks import Grid
from reportgen.language.words import sentences

_MOST_ROWS, _MOST_OUTTURNS = 36, 8


def forecast_table(told: ForecastWords) -> Grid:
    say, forecast = told.voice.say, told.forecast
    count = len(forecast.times)
    listed = min(count, _MOST_ROWS) if count > 1.5 * _MOST_ROWS else count
    before, periods, overall = forecast.year_before, forecast.periods, told.overall
    has_before = not np.isnan(before[:listed]).all()
    figures = np.column_stack([periods.estimate, periods.low, periods.high, before])[
        :listed, : 3 + has_before
    ]
    rows = [(told.when(time), *told.cells(row)) for time, row in zip(forecast.times, figures, strict=False)]
    if count > 1:
        name = say(f"forecast.row.{told.kind}", length=told.length(count))
        whole = [
            *overall.estimate,
            *overall.low,
            *overall.high,
            before.sum() if forecast.is_summed else before.mean(),
        ]
        rows.append((name, *told.cells(whole[: 3 + has_before], told.overall_reach)))
    head = ("estimate", "low", "high", *["before"] * has_before)
    note = sentences(
        say("forecast.table.note") if count > 1 else None,
        say("forecast.table.rest", count - listed) if count > listed else None,
    )
    return Grid(
        say("forecast.table", name=told.voice.response.axis_label),
        (say("forecast.column.period"), *(say(f"forecast.column.{name}") for name in head)),
        tuple(rows),
        note=note or None,
        marks={listed: "total"} if count > 1 else {},
    )


def outturn_table(told: ForecastWords) -> Grid:
    say, outturns = told.voice.say, told.forecast.outturns
    recent = outturns[::-1][:_MOST_OUTTURNS]
    rows = tuple(
        (
            told.when(one.time),
            say(f"forecast.side.{one.side}"),
            *told.cells([one.estimate, one.low, one.high, one.actual]),
        )
        for one in recent
    )
    head = ("period", "side", "estimate", "low", "high", "actual")
    held = told.voice.words.integer(sum(one.side == "within" for one in outturns))
    return Grid(
        say("forecast.outturns"),
        tuple(say(f"forecast.column.{name}") for name in head),
        rows,
        text_columns=2,
        note=say("forecast.outturns.note", len(outturns), held=held),
        marks={i: "doubtful" for i, one in enumerate(recent) if one.side != "within"},
    )
