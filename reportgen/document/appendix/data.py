"""Every row accounted for, how the file was read, and what a rerun needs."""

from collections.abc import Callable, Iterator, Sequence

from reportgen.data.provenance import Reading
from reportgen.data.table import Dropped
from reportgen.document.appendix.derivation import files_grid, remarks
from reportgen.document.blocks import Block, Code, Grid, Paragraph
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.provenance import versions
from reportgen.results.result import Result
from reportgen.spec.record import recorded
from reportgen.spec.schema import AUTHORS_KEYS
from reportgen.spec.write import as_yaml

_PLACES_LISTED = 10
_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", " ": "spaces"}


def blocks(voice: Voice, result: Result) -> Iterator[Block]:
    table, say, integer = result.table, voice.say, voice.words.integer
    derivation = table.reading.derivation
    if derivation and derivation.files and table.group is None:
        yield files_grid(voice, result, derivation)
    if not (table.dropped or table.filled):
        yield Paragraph(sentences(say("ledger.all_used", table.rows_read), *_reading(voice, result)))
        return
    rows = (
        (
            say("query.result" if derivation and derivation.files else "ledger.read"),
            "",
            integer(table.rows_read),
        ),
        *(
            (_reason(voice, dropped), _places(result, dropped), integer(dropped.count))
            for dropped in table.dropped
        ),
        (say("ledger.used"), "", integer(result.model.n)),
    )
    if table.filled:
        filled = Dropped("missing", table.rows_filled, table.first_filled, columns=table.filled)
        rows += ((_reason(voice, filled, "filled"), _places(result, filled), integer(filled.count)),)
    head = (say("head.what"), say(f"head.where.{table.places.kind}"), say("head.rows"))
    yield Grid(say("ledger.table"), head, rows, text_columns=2)
    yield Paragraph(sentences(*_reading(voice, result)))


def _reason(voice: Voice, dropped: Dropped, key: str | None = None) -> str:
    gaps = (
        f"{voice.label(name).bare} ({voice.words.integer(count)})"
        for name, count in dropped.columns.items()
        if count
    )
    return voice.say(f"ledger.{key or dropped.reason}", why=dropped.why or "", names=voice.words.listed(gaps))


def _places(result: Result, dropped: Dropped) -> str:
    places = [str(result.table.places.of(row)) for row in dropped.rows[:_PLACES_LISTED]]
    return ", ".join(places + ["…"] * (dropped.count > len(places)))


def _reading(voice: Voice, result: Result) -> Iterator[str]:
    reading, derivation = result.table.reading, result.table.reading.derivation
    for file in derivation.files if derivation else ():
        yield from _source(voice, file.reading, voice.words.listed)
    if not (derivation and derivation.files):
        yield from _source(voice, reading, voice.labels)
    if derivation:
        yield from remarks(voice, result, derivation)
    yield from _times(voice)


def _source(voice: Voice, reading: Reading, listed: Callable[[Sequence[str]], str]) -> Iterator[str]:
    say = voice.say
    separator = _SEPARATORS.get(reading.separator or "")
    details = (
        reading.sheet and say("reading.sheet", name=reading.sheet),
        reading.encoding and say("reading.encoding", name=reading.encoding),
        reading.separator and say(f"reading.separator.{separator or 'other'}", mark=reading.separator),
        reading.decimal and say(f"reading.decimal.{'comma' if reading.decimal == ',' else 'point'}"),
        reading.dates and say(f"reading.{reading.dates}"),
        reading.header_line and say("reading.header", number=str(reading.header_line)),
    )
    how = ", ".join([reading.format, *(detail for detail in details if detail)])
    yield say("reading.file", name=reading.name, how=how) if reading.name else say("reading.source", how=how)
    if reading.second_header:
        yield say("reading.second_header")
    for key in ("metadata_lines", "hidden_rows"):
        if count := getattr(reading, key):
            yield say(f"reading.{key}", count)
    if reading.note_lines:
        yield say("reading.notes", reading.note_lines)
    for key in ("flags_removed", "multiplied", "digits_as_dates", "dashes_as_zero", "levels_merged"):
        if columns := getattr(reading, key):
            yield say(f"reading.{key}", names=listed(columns))


def _times(voice: Voice) -> Iterator[str]:
    say = voice.say
    for name in voice.plan.required:
        if timing := voice.vocabulary.columns[name].timing:
            unit = timing.unit and say(f"time_unit.{timing.unit}", 2)
            yield say(
                f"reading.times.{'unit' if unit else 'no_unit'}", name=voice.label(name), unit=unit or ""
            )
            if timing.first_part:
                yield say(f"reading.times.{timing.first_part}_first")
            if timing.day_starts:
                yield say("reading.times.past_midnight")


def reproduction(voice: Voice, result: Result) -> Iterator[Block]:
    software = ", ".join(f"{name} {version}" for name, version in versions().items())
    when = voice.words.date(result.date, "minute")
    reading = result.table.reading
    has_query = reading.derivation and reading.derivation.files
    yield Paragraph(
        sentences(
            voice.say("query.withheld", engine=reading.format) if has_query else None,
            voice.say("reproduce", when=when, software=software, hash=result.table.sha256),
        ),
        small=True,
    )
    spec = {key: value for key, value in recorded(result.table.shown_spec).items() if key not in AUTHORS_KEYS}
    yield Code("\n".join(f"{key}: {as_yaml(value)}" for key, value in spec.items()))
