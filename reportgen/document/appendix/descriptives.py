"""The table of descriptive statistics."""

from reportgen.document.appendix.figures import column, side_by_side
from reportgen.document.blocks import Grid
from reportgen.language.voice import Voice
from reportgen.language.words import capitalised, sentences
from reportgen.results.result import Result

_LEVELS_LISTED = 8
_MOST_DESCRIBED_IN_WORDS = 6


def descriptives(voice: Voice, result: Result, most: int | None = None) -> Grid:
    """A line for each number. Dates and categories, which have no such figures, are in the note."""
    model, say, words = result.model, voice.say, voice.words
    names = [n for n in model.formula.variables if n in model.numbers and not _is_date(voice, n)]
    shown = [model.numbers[name] for name in names[:most]]
    rows = side_by_side(
        [capitalised(voice.quantity(name).axis_label) for name in names[:most]],
        column(words, [summary.mean for summary in shown], least=3),
        column(words, [summary.sd for summary in shown], least=3),
        column(words, [summary.sd**2 for summary in shown], least=3),
        column(words, [summary.low for summary in shown], 6),
        column(words, [summary.high for summary in shown], 6),
    )
    others = [name for name in model.formula.variables if name not in names]
    described = others[:_MOST_DESCRIBED_IN_WORDS] if most else others
    left_out = len(names) - len(shown) + len(others) - len(described)
    note = sentences(
        say("descriptives.note.weighted" if model.formula.weights else "descriptives.note"),
        *(_in_words(voice, result, name) for name in described),
        say("descriptives.more", left_out) if left_out else None,
    )
    keys = ("variable", "mean", "sd", "variance", "min", "max")
    head = tuple(say(f"descriptives.{key}") for key in keys)
    return Grid(say("table.descriptives", used=voice.rows(model.n)), head, rows, note=note)


def _is_date(voice: Voice, name: str) -> bool:
    return voice.quantity(name).column.kind == "date"


def _in_words(voice: Voice, result: Result, name: str) -> str:
    quantity, words = voice.quantity(name), voice.words
    if levels := result.model.categories.get(name):
        counts = zip(levels.codes.tolist(), levels.counts.tolist(), strict=True)
        text = words.listed(
            (f"{quantity.value(code)} ({words.integer(n)})" for code, n in counts), _LEVELS_LISTED
        )
    else:
        text = quantity.span(result.model.numbers[name].low, result.model.numbers[name].high)
    return f"{capitalised(quantity.label)}: {text}."
