"""The figures of a validation, as the report's tables and as JSON."""

from collections.abc import Iterator

from reportgen.analyses.validation.compute import Validation
from reportgen.document.blocks import Grid
from reportgen.document.sentences.stakes import amount_text, is_told_as_share, response_quantity
from reportgen.language.voice import Voice
from reportgen.language.words import places_for, sentences
from reportgen.results.figures import Json
from reportgen.results.result import Result


def comparison_table(voice: Voice, result: Result, found: Validation) -> Grid:
    """The test beside the fit, which flatters, and beside the guess."""
    say, words, accuracy = voice.say, voice.words, found.accuracy

    def rows() -> Iterator[tuple[str, ...]]:
        errors, logs = accuracy.in_unit, accuracy.in_logs
        sizes = errors.held_out, errors.fitted, errors.baseline
        if "outcome" in voice.scale.wordings:
            yield say("validation.row.brier"), *(words.fixed(size**2, 3) for size in sizes)
        elif is_told_as_share(voice):
            yield say("head.miss"), *(words.figure(size, 3) for size in sizes)
        else:
            yield say("head.miss"), *(amount_text(voice, size) for size in sizes)
        if logs:
            sizes = logs.held_out, logs.fitted, logs.baseline
            yield say("validation.row.proportion"), *map(voice.amounts.rough, sizes)
        shares = accuracy.judged.explained, accuracy.judged.explained_in_fit, 0
        yield say("validation.row.explained"), *(words.percent(max(share, 0)) for share in shares)
        own = result.model.calibration.auc if result.model.calibration else None
        if found.discrimination and found.discrimination.auc is not None and own is not None:
            yield (
                say("validation.row.auc"),
                *(words.fixed(auc, 2) for auc in (found.discrimination.auc, own, 0.5)),
            )

    head = (
        "head.measure",
        "validation.head.unseen",
        "validation.head.fitted",
        f"validation.head.{accuracy.guess}",
    )
    note = sentences(
        say("validation.table.note"), say("validation.table.note.logs") if accuracy.in_logs else None
    )
    return Grid(say("validation.table"), tuple(map(say, head)), tuple(rows()), note=note)


def bands_table(voice: Voice, found: Validation) -> Grid:
    """Whether low and high predictions are equally good."""
    say, words, bands = voice.say, voice.words, found.bands
    quantity, per = (
        (voice.response, voice.scale.per) if voice.scale.is_averaged else (response_quantity(voice), 1)
    )
    expected, observed = bands.expected * per, bands.observed * per
    places = max(places_for(float(expected.max() - expected.min()) or float(expected[0]), 3), -9)
    columns = {
        "head.rows": [words.integer(count) for count in bands.rows.tolist()],
        "validation.head.predicted": [words.fixed(value, places) for value in expected.tolist()],
        "axis.observed": [words.fixed(value, places) for value in observed.tolist()],
    }
    if not is_told_as_share(voice) and not voice.formula.size:
        errors = (bands.rmse * per).tolist()
        columns["head.miss"] = [words.fixed(error, places_for(min(errors), 2)) for error in errors]
    if found.coverage is not None:
        columns["validation.head.held"] = [words.percent(share) for share in bands.coverage.tolist()]
    names = [words.integer(i + 1) for i in range(len(expected))]
    names[0], names[-1] = (
        say(f"validation.band.{end}", number=names[i]) for i, end in ((0, "lowest"), (-1, "highest"))
    )
    return Grid(
        say("validation.bands", name=quantity.axis_label),
        (say("validation.head.band"), *map(say, columns)),
        tuple(zip(names, *columns.values(), strict=True)),
    )


def validation_json(found: Validation, confidence: float) -> Json:
    accuracy, sorting, bands = found.accuracy, found.discrimination, found.bands
    errors, logs = accuracy.in_unit, accuracy.in_logs
    return {
        "method": accuracy.scheme.method,
        "folds": found.folds,
        "rows_tested": accuracy.tested,
        "rows_untested": accuracy.untested,
        "rmse": errors.held_out,
        "rmse_ci": errors.limits(confidence),
        "baseline": accuracy.guess,
        "baseline_rmse": errors.baseline,
        "fitted_rmse": errors.fitted,
        "log_rmse": logs and logs.held_out,
        "log_baseline_rmse": logs and logs.baseline,
        "mae": found.mean_absolute_error,
        "bias": found.bias,
        "range_coverage": found.coverage,
        "auc": sorting and sorting.auc,
        "auc_ci": sorting and sorting.auc_range,
        "top_tenth_share": sorting and sorting.caught,
        "calibration": [
            {"rows": rows, "expected": expected, "observed": observed}
            for rows, expected, observed in zip(bands.rows, bands.expected, bands.observed, strict=True)
        ],
    }
