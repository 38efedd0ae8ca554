"""What the appendix gives for a model of events, in place of sums of squares."""

import math
from collections.abc import Iterator

from reportgen.document.appendix.figures import column, side_by_side
from reportgen.document.blocks import Grid
from reportgen.inference.tables import Coefficient
from reportgen.language.symbols import NOTHING
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result
from reportgen.spec.transforms import LOG

_LARGEST_RATIO = 1e6


def ratio_text(voice: Voice, coefficient: Coefficient) -> str:
    """The odds ratio or the rate ratio."""
    if not coefficient.term:
        return ""
    ratio = float(LOG.invert(coefficient.estimate.value))
    return voice.words.figure(ratio, 3) if 1 / _LARGEST_RATIO < ratio < _LARGEST_RATIO else NOTHING


def dispersion_sentence(voice: Voice, result: Result) -> str:
    model = result.model
    if math.isinf(model.df):
        return voice.say("errors.likelihood")
    dispersion, df = voice.words.figure(model.dispersion, 3), voice.words.integer(model.df_residual)
    return voice.say("errors.quasi", dispersion=dispersion, df=df)


def fitting_notes(voice: Voice, result: Result) -> Iterator[str]:
    if events := result.model.events:
        if voice.formula.exposure:
            yield voice.say("fitting.offset", other=voice.label(voice.formula.exposure))
        yield voice.say("fitting.firth" if events.is_penalised else "fitting.likelihood")


def tests_of_terms(voice: Voice, result: Result) -> Grid:
    say, words, has_several = voice.say, voice.words, len(result.terms) > 1
    terms = result.terms if has_several else ()
    tests = [*(term.test for term in terms), result.test]
    inflations = [*(term.inflation.per_column if term.inflation else None for term in terms), None]
    rows = side_by_side(
        [*(voice.term_label(term.term) for term in terms), say("ss.all_terms")],
        [words.integer(test.df) for test in tests],
        column(words, [test.f * test.df for test in tests], finest=0.1),
        [words.p_value(test.p_value) for test in tests],
        *[column(words, inflations, 3)] * has_several,
    )
    head = tuple(say(f"head.{key}") for key in ("source", "df", "chi_squared", "p", *["vif"] * has_several))
    note = sentences(say("ss.type_two") if has_several else None, likelihood_measures(voice, result))
    return Grid(say("table.term_tests"), head, rows, note=note)


def likelihood_measures(voice: Voice, result: Result) -> str:
    model, words = result.model, voice.words
    assert model.events and model.calibration
    auc = model.calibration.auc
    measures = voice.say(
        "likelihood.measures",
        deviance=words.fixed(round(model.deviance, 1), 1),
        df=words.integer(model.df_residual),
        null=words.fixed(model.events.totals.null_deviance, 1),
        dispersion=words.figure(model.events.pearson_dispersion, 3),
        r2=words.fixed(model.r_squared, 4),
    )
    return sentences(measures, None if auc is None else voice.say("likelihood.auc", auc=words.fixed(auc, 3)))
