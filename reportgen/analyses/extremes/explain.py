"""The rows that stand out, as tables that name them, a line of page one that does not, and JSON."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from reportgen.analyses.extremes.compute import MOST_LISTED, Extremes, Listing, largest, listed_count, rows_at
from reportgen.data.dataset import ROW, Dataset
from reportgen.data.store import Array
from reportgen.design.traits import is_fixed
from reportgen.document.blocks import Block, Grid, Paragraph
from reportgen.document.explanations.analysis import Presentation
from reportgen.document.sections.predictions import prediction_doubt
from reportgen.document.sentences.row_names import row_name
from reportgen.inference.scoring import CaseFigures
from reportgen.language.quantity import Quantity
from reportgen.language.symbols import NOTHING
from reportgen.language.words import capitalised, needed_places, sentences
from reportgen.results.exports import source_of_figures, told_by
from reportgen.results.figures import Json
from reportgen.results.result import Result

_MOST_PREDICTORS_SHOWN = 3


class ExtremesPresentation(Presentation[Extremes]):
    json_key, section = "extremes", "extremes"

    def lines(self) -> Iterator[Paragraph]:
        listing = self.figures.below
        if self.result.is_unreliable or not len(listing.rows):
            return
        if self._is_yes_or_no:
            new = _likeliest_new(self.result)
            key, lead, listing = (
                f"extremes.line.{'new' if new else 'open'}",
                "extremes.lead.chance",
                new or listing,
            )
            low, high = (self._chance(listing.figures.estimate[end]) for end in (-1, 0))
        else:
            key, lead = "extremes.line", "extremes.lead"
            low, high = (self._gap_size(listing, end) for end in (-1, 0))
        section = self.voice.words("level", name=self.say("section.extremes"))
        # With no range to give, it speaks of the first alone.
        text = self.say(key, 1 if low == high else len(listing.rows), low=low, high=high, section=section)
        yield Paragraph(sentences(text, self._ignoring("extremes.line.ignoring")), self.say(lead))

    def blocks(self) -> Iterator[Block]:
        figures, asked = self.figures, self.voice.spec.output.extremes or 0
        lagless = sum(one.count for one in self.result.table.dropped if one.reason == "no_earlier")
        if not self.voice.name_rows:
            return
        doubt = prediction_doubt(self.voice, self.result)
        yield Paragraph(sentences(*self._basis(), doubt and self.say("extremes.estimates"), doubt))
        if self._is_yes_or_no:
            listings = {"new": _likeliest_new(self.result), "open": figures.below, "unlikely": figures.above}
            yield from (self._chances(kind, one) for kind, one in listings.items() if one and len(one.rows))
        else:
            sides = {"below": figures.below, "above": figures.above}
            yield from (self._gaps(side, listing) for side, listing in sides.items() if len(listing.rows))
        yield Paragraph(
            sentences(
                self.say("extremes.note.chance" if self._is_yes_or_no else "extremes.note"),
                self.say("extremes.unranked", figures.unranked) if figures.unranked else None,
                self.say("extremes.no_earlier", lagless) if lagless else None,
                self.say("extremes.cut_short", MOST_LISTED) if asked > MOST_LISTED else None,
            ),
            small=True,
        )

    def json(self) -> Json:
        """Of the model that the report lists them by."""
        told = told_by(self.result, "extremes")
        figures, formula, label = (
            told.analyses["extremes"],
            told.table.plan.formula,
            self.voice.spec.rows.label,
        )
        assert isinstance(figures, Extremes)

        def described(listing: Listing) -> list[Json]:
            rows, expected = listing.rows, listing.figures.estimate
            observed = rows[formula.response.variable]
            return [
                {
                    "row": int(rows[ROW][i]),
                    "label": self._cells(rows, label)[i] if label else None,
                    "observed": float(observed[i]),
                    "expected": float(expected[i]),
                    "gap": float(observed[i] - expected[i]),
                }
                for i in range(len(rows))
            ]

        return {
            "source": source_of_figures(self.result, told),
            "allows_for": [
                name for name in (*formula.predictors, *formula.units) if name != figures.ignoring
            ],
            "below": described(figures.below),
            "above": described(figures.above),
        }

    def answer(self) -> None:
        return None

    @property
    def _is_yes_or_no(self) -> bool:
        return bool(self.result.model.events and self.result.model.events.totals.is_yes_or_no)

    @cached_property
    def _response(self) -> Quantity:
        return self.voice.quantity(self.voice.formula.response.variable)

    def _basis(self) -> Iterator[str | None]:
        """What is expected of a row allows for these columns, and so hides any gap that goes with them."""
        voice, formula = self.voice, self.voice.formula
        names = [
            n for n in (*formula.predictors, *formula.units, formula.size) if n and n != self.figures.ignoring
        ]
        labels = voice.labels(names, most=len(names)) if names else ""
        if self._is_yes_or_no:
            yield self.say("extremes.basis.chance", names=labels)
            return
        yield self.say("extremes.basis", names=labels) if names else self.say("extremes.basis.average")
        yield self._ignoring("extremes.ignoring")
        if traits := [
            name for name in names if name in voice.vocabulary.columns and is_fixed(voice.spec, name)
        ]:
            yield self.say("extremes.excused.traits", names=voice.labels(traits))
        elif names:
            yield self.say("extremes.excused")

    def _ignoring(self, key: str) -> str | None:
        return self.figures.ignoring and self.say(key, name=self.voice.label(self.figures.ignoring))

    def _gaps(self, side: str, listing: Listing) -> Grid:
        words, quantity, figures = self.voice.words, self._response, listing.figures
        observed = listing.rows[quantity.column.name]
        places = max(quantity.places(float(np.median(observed))), 0)
        gaps = [self._gap(listing, i, places) for i in range(len(observed))]
        # A count is whole, though what is expected of it is not.
        whole = max(needed_places(value, places) for value in observed.tolist())
        columns = [
            (capitalised(quantity.axis_label), [words.fixed(value, whole) for value in observed]),
            (self.say("extremes.head.expected"), [words.fixed(value, places) for value in figures.estimate]),
            (self.say("extremes.head.gap"), gaps),
        ]
        if not np.isnan(figures.pi_low).any():
            ends = 0 if self.result.model.events else places
            ranges = [
                words("range", low=words.fixed(low, ends), high=words.fixed(high, ends))
                for low, high in zip(figures.pi_low, figures.pi_high, strict=True)
            ]
            columns.append((self.say("extremes.head.range"), ranges))
        return self._grid(self.say(f"extremes.table.{side}", len(observed)), listing.rows, columns, False)

    def _gap(self, listing: Listing, i: int, places: int) -> str:
        words, size = self.voice.words, self._gap_value(listing, i)
        text = words.percent(size / 100) if self.voice.scale.is_ratio else words.fixed(size, places)
        return f"+{text}" if size > 0 else text

    def _gap_value(self, listing: Listing, i: int) -> float:
        """In percent where differences are."""
        observed, expected = listing.rows[self._response.column.name][i], listing.figures.estimate[i]
        gap = np.log(observed / expected) if self.result.model.scale.is_ratio else observed - expected
        return float(self.voice.scale.difference(gap) if self.voice.scale.is_ratio else gap)

    def _gap_size(self, listing: Listing, i: int) -> str:
        size = abs(self._gap_value(listing, i))
        return (
            self.voice.words.percent(size / 100)
            if self.voice.scale.is_ratio
            else self._response.rough_amount(size)
        )

    def _chances(self, kind: str, listing: Listing) -> Grid:
        figures, words = listing.figures, self.voice.words
        ranges = [
            words("range", low=self._chance(low), high=self._chance(high))
            for low, high in zip(figures.ci_low, figures.ci_high, strict=True)
        ]
        columns = [
            (capitalised(self.voice.response.label), [self._chance(value) for value in figures.estimate]),
            (self.say("extremes.head.likely"), ranges),
        ]
        return self._grid(
            self.say(f"extremes.table.{kind}", len(listing.rows)), listing.rows, columns, kind == "new"
        )

    def _chance(self, chance: float) -> str:
        return self.voice.words.percent(float(chance))

    def _grid(self, caption: str, rows: Dataset, figures: list[tuple[str, list[str]]], is_new: bool) -> Grid:
        voice, label = self.voice, self.voice.spec.rows.label
        # A column that only a remedy brought in keeps its values.
        plan = self.specified.table.plan
        predictors = dict.fromkeys([plan.focus, *plan.formula.predictors])
        shown = [name for name in predictors if name in rows.columns and name != label]
        del shown[_MOST_PREDICTORS_SHOWN:]
        shown.sort(key=lambda name: rows.columns[name].kind == "number")
        names = (
            self._new_names(rows)
            if is_new
            else [row_name(voice, self.result, row) for row in rows[ROW].tolist()]
        )
        head = [
            voice.quantity(label).label if label else (voice.spec.rows.one or self.say("row")),
            *(voice.quantity(name).axis_label for name in shown),
        ]
        columns: Sequence[Sequence[str]] = [
            names,
            *(self._cells(rows, name) for name in shown),
            *(cells for _, cells in figures),
        ]
        return Grid(
            caption,
            (*map(capitalised, head), *(title for title, _ in figures)),
            tuple(zip(*columns, strict=True)),
            1 + sum(rows.columns[name].kind != "number" for name in shown),
        )

    def _new_names(self, rows: Dataset) -> list[str]:
        new, label = self.result.table.new_rows, self.voice.spec.rows.label
        assert new is not None
        labels = self._cells(rows, label) if label and label in rows.columns else [NOTHING] * len(rows)
        return [
            self.voice.words(f"place.{new.places.kind}", number=str(new.places.of(row)))
            if text == NOTHING
            else text
            for row, text in zip(rows[ROW].tolist(), labels, strict=True)
        ]

    def _cells(self, rows: Dataset, name: str) -> list[str]:
        """By the rows' own levels, which for new rows are not the model's."""
        voice, column = self.voice, rows.columns[name]
        summary, values = voice.vocabulary.summaries.get(name), rows[name]
        quantity = Quantity(voice.words, column, voice.spec.variable(name), summary)
        is_missing: Array = column.is_missing(values)
        if column.kind != "number" or quantity.is_year:
            return [
                NOTHING if gap else quantity.value(value)
                for value, gap in zip(values, is_missing, strict=True)
            ]
        known = values[~is_missing].tolist()
        places = max((needed_places(value, max(quantity.places(value), 0)) for value in known), default=0)
        return [voice.words.fixed(value, places) for value in values.tolist()]


def _likeliest_new(result: Result) -> Listing | None:
    """Among the rows of a `predict` file."""
    new = result.table.new_rows
    if result.scores is None or new is None or (result.scores["withheld"] >= 0).all():
        return None
    positions = largest(result.scores["estimate"], listed_count(result.table))
    scores = rows_at(result.scores, positions)
    return Listing(
        rows_at(new.dataset, positions), CaseFigures(*(scores[name] for name in CaseFigures._fields))
    )


PRESENTATION = ExtremesPresentation
