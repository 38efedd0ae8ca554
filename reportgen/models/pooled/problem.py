"""A table with gaps, laid out for the chains: the incomplete rows in memory, and the rest as sums."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.dataset import Block, Column, Dataset
from reportgen.data.gaps import completed, gap_mask, gappy, observed
from reportgen.data.store import Array
from reportgen.design.matrix import Design, build_design
from reportgen.models.least_squares import BLOCK_CELLS
from reportgen.models.pooled import refusals
from reportgen.models.pooled.regression import Moments, summed
from reportgen.models.pooled.responses import NormalResponse, ResponseLaw, ResponseRows, response_law
from reportgen.models.pooled.supports import ValueGrid, ValueSupport, support_of
from reportgen.spec.schema import Family
from reportgen.spec.terms import Factor, Formula, term_name

UNIT, _WEIGHT = "\0unit", "\0weight"
_SPARE_ROWS = 20  # beyond one for each unit and column, for there to be anything to learn within units


class GappyColumn(Struct, frozen=True, eq=False):
    name: str
    rows: Array  # its gaps, among the incomplete rows
    seen: Array  # some of its observed values, to start from
    # For a column that never varies within a unit: each unit's value, NaN where it has none.
    by_unit: Array | None


class ImputationProblem(Struct, frozen=True, eq=False, dict=True):
    dataset: Dataset  # with each row's unit and weight
    design: Design  # the user's terms with an intercept, and any further units as categories
    law: ResponseLaw
    supports: Mapping[str, ValueSupport]  # of every predictor
    columns: tuple[GappyColumn, ...]
    positions: Array  # of the incomplete rows, in an order that does not depend on the file's
    unit_count: int
    is_weight_precision: bool

    @cached_property
    def incomplete(self) -> Block:
        return {name: self.dataset[name][self.positions] for name in self._names}

    @cached_property
    def spans(self) -> Mapping[str, slice]:
        """Each predictor's columns among the features."""
        stops = np.cumsum([support.width for support in self.supports.values()]).tolist()
        return dict(zip(self.supports, map(slice, [0, *stops], stops), strict=False))

    def features(self, block: Block) -> Array:
        """The block's columns go by chain and row."""
        return np.concatenate([one.features(block[name]) for name, one in self.supports.items()], axis=2)

    def response(self, block: Block) -> ResponseRows:
        formula, ones = self.design.formula, np.ones(len(block[UNIT]))
        name = formula.response
        scaling = self.design.standardisations[name]
        values = name.transform.apply(block[name.variable])
        return ResponseRows(
            scaling.apply(values) if self.is_linear else values,
            block[formula.size] if formula.size else ones,
            block[_WEIGHT] if self.is_weight_precision else ones,
            block[_WEIGHT],
        )

    @property
    def has_warm_start(self) -> bool:
        """Whether the complete rows are enough to give the model a first fit."""
        return len(self.dataset) - len(self.positions) >= 3 * self.design.width + _SPARE_ROWS

    @property
    def is_linear(self) -> bool:
        return isinstance(self.law, NormalResponse)

    def population_weights(self, block: Block) -> Array:
        """The weights of rows in the regressions among the predictors."""
        return np.ones(len(block[UNIT])) if self.is_weight_precision else block[_WEIGHT]

    def complete_blocks(self) -> Iterator[Block]:
        is_complete, start = np.ones(len(self.dataset), bool), 0
        is_complete[self.positions] = False
        for block in self.dataset.blocks(self._names, max(BLOCK_CELLS // self.design.width, 1024)):
            kept = np.flatnonzero(is_complete[start : start + len(block[UNIT])])
            start += len(block[UNIT])
            if len(kept):
                yield {name: values[kept] for name, values in block.items()}

    @cached_property
    def complete_moments(self) -> list[Moments]:
        """Of the features; empty with no complete row."""
        return summed(
            self.moments(block, self.features({name: values[None] for name, values in block.items()}))
            for block in self.complete_blocks()
        )

    def moments(self, block: Block, features: Array) -> Moments:
        return Moments.of(features, self.population_weights(block), block[UNIT], self.unit_count)

    @cached_property
    def observed_counts(self) -> Mapping[str, Array]:
        counts, weights = {}, self.population_weights({name: self.dataset[name] for name in (UNIT, _WEIGHT)})
        for name in (column.name for column in self.columns):
            if isinstance(support := self.supports[name], ValueGrid):
                is_seen = ~gap_mask(self.dataset, [name])
                counts[name] = support.count(self.dataset[name][None, is_seen], weights[is_seen])
        return counts

    @cached_property
    def unit_totals(self) -> tuple[Array, Array]:
        """Of each unit's responses, and of its rows, trials or exposure."""
        rows = self.response({name: self.dataset[name] for name in self._response_names})
        units = self.dataset[UNIT]
        return np.bincount(units, rows.values), np.bincount(units, rows.sizes)

    @property
    def _response_names(self) -> list[str]:
        formula = self.design.formula
        return [formula.response.variable, *filter(None, [formula.size]), UNIT, _WEIGHT]

    @property
    def _names(self) -> list[str]:
        return [*self.supports, *self._response_names]


def lay_out(dataset: Dataset, formula: Formula, family: Family, unit: str | None) -> ImputationProblem:
    formula = _in_name_order(formula)
    names = gappy(dataset, formula.predictors)
    seen = {name: observed(dataset, name)[name] for name in formula.predictors}
    refusals.check_observed(dataset, formula, seen)
    # Any observed value will do: a design learns only from what was observed.
    masks = {name: gap_mask(dataset, [name]) for name in names}
    stopgaps = {n: (np.flatnonzero(mask), np.full(mask.sum(), seen[n].max())) for n, mask in masks.items()}
    dataset, plain = _with_units(completed(dataset, stopgaps), formula, unit)
    dataset = dataset.with_column(Column(_WEIGHT, "number"), _weights(dataset, formula))
    design = build_design(dataset, plain)
    refusals.check_overlap(dataset, design)
    supports = {
        name: support_of(dataset.columns[name], seen.get(name, dataset[name]), plain.factors_of(name))
        for name in plain.predictors
    }
    positions = np.flatnonzero(gap_mask(dataset, names))
    keys = [dataset[name][positions] for name in (*formula.variables, UNIT)]
    positions = positions[np.lexsort([*keys, *(masks[name][positions] for name in names)])]
    units = dataset[UNIT]
    columns = tuple(
        GappyColumn(
            name,
            np.flatnonzero(masks[name][positions]),
            np.sort(seen[name])[len(seen[name]) // 2000 :: len(seen[name]) // 1000 + 1],
            _value_by_unit(seen[name], units[~masks[name]], int(units.max()) + 1),
        )
        for name in names
    )
    law = response_law(family, dataset[formula.response.variable])
    is_precision = formula.weights_are == "precision"
    return ImputationProblem(
        dataset, design, law, supports, columns, positions, int(units.max()) + 1, is_precision
    )


def _in_name_order(formula: Formula) -> Formula:
    """So that the draws do not depend on how the spec lists its predictors."""
    terms = (tuple(sorted(term, key=lambda factor: factor.name)) for term in formula.terms)
    return replace(formula, terms=tuple(sorted(terms, key=lambda term: (len(term), term_name(term)))))


def _with_units(dataset: Dataset, formula: Formula, unit: str | None) -> tuple[Dataset, Formula]:
    """The column with most levels gives the units. Any others of `within` enter as categories."""
    names = [name for name in formula.units or filter(None, [unit]) if name not in formula.predictors]
    codes = sorted(
        ((np.unique(dataset[name], return_inverse=True)[1], name) for name in names),
        key=lambda pair: -pair[0].max(),
    )
    plain = replace(formula, intercept=True, weights=None, within=(), random=None)
    for levels, name in codes[1:]:
        refusals.check_further_levels(name, int(levels.max()) + 1)
        column = Column(f"{UNIT} {name}", "category", [str(code) for code in range(levels.max() + 1)])
        dataset, plain = dataset.with_column(column, levels), plain.adding(Factor(column.name))
    units = codes[0][0] if codes else np.zeros(len(dataset), np.int8)
    if len(dataset) - int(units.max()) < len(plain.terms) + _SPARE_ROWS and not formula.within:
        units = np.zeros(len(dataset), np.int8)
    return dataset.with_column(Column(UNIT, "number"), units), plain


def _weights(dataset: Dataset, formula: Formula) -> Array:
    if not formula.weights:
        return np.broadcast_to(1.0, len(dataset))
    weights = dataset[formula.weights]
    # Sampling weights add up to the effective number of rows, so that the draws are as unsure as they are.
    unit = weights.mean() if formula.weights_are == "precision" else (weights @ weights) / weights.sum()
    return np.asarray(weights / unit)


def _value_by_unit(seen: Array, units: Array, unit_count: int) -> Array | None:
    values = np.full(unit_count, np.nan)
    values[units] = seen
    has_repeats = unit_count > 1 and len(seen) >= 1.2 * np.count_nonzero(~np.isnan(values))
    return values if has_repeats and np.array_equal(values[units], seen) else None
