"""The table of descriptive statistics."""

from reportgen.document.appendix.figures import column
from reportgen.document.blocks import Grid
from reportgen.language.voice import Voice
from reportgen.language.words import capitalised, sentences
from reportgen.results.result import Result

_LEVELS_LISTED = 8
_MOST_DESCRIBED_IN_WORDS = 6


def descriptives(voice: Voice, result: Result, most: int | None = None) -> Grid:
    """A line for each number. Dates and categories, which have no such figures, are in the note."""
    model, say, words = result.model, voice.say, voice.words
    variables = model.formula.described
    names = [n for n in variables if n in model.numbers and not _is_date(voice, n)]
    shown = [model.numbers[name] for name in names[:most]]
    # Each variable has a scale of its own, so the decimals go by row.
    rows = tuple(
        (
            capitalised(voice.quantity(name).axis_label),
            *column(words, [summary.mean, summary.sd], least=3, finest=summary.sd),
            *column(words, [summary.sd**2]),
            *column(words, [summary.low, summary.high], 6),
        )
        for name, summary in zip(names, shown, strict=False)
    )
    others = [name for name in variables if name not in names]
    described = others[:_MOST_DESCRIBED_IN_WORDS] if most else others
    left_out = len(names) - len(shown) + len(others) - len(described)
    note = sentences(
        say("descriptives.note.weighted" if model.formula.weights else "descriptives.note"),
        say("descriptives.observed") if result.table.filled else None,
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
        counts = dict(zip(levels.codes.tolist(), levels.counts.tolist(), strict=True))
        codes = sorted(counts, key=quantity.rank)
        text = words.listed(
            (f"{quantity.value(code)} ({words.integer(counts[code])})" for code in codes), _LEVELS_LISTED
        )
    else:
        text = quantity.span(result.model.numbers[name].low, result.model.numbers[name].high)
    return f"{capitalised(quantity.label)}: {text}."
